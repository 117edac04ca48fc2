#include "terminal.h"

#include <fmt/format.h>

#include <algorithm>

#include "gramian/front/process.h"
#include "gramian/front/progress_text.h"

namespace gramian::cli {
namespace {

constexpr std::size_t bar_width = 24;
constexpr std::chrono::milliseconds quiet_time(500);

/// A message may have several lines, as one that points into a kernel expression has.
void print_message(std::string_view prefix, std::string_view message) {
  std::string text(prefix);
  for (std::size_t start = 0; start <= message.size();) {
    const std::size_t end = std::min(message.find('\n', start), message.size());
    text += printable(message.substr(start, end - start)) + '\n';
    start = end + 1;
  }
  write_standard_error(text);
}

}  // namespace

std::string printable(std::string_view text) {
  const auto byte = [text](std::size_t i) {
    return i < text.size() ? static_cast<unsigned char>(text[i]) : 0;
  };
  std::string shown;
  for (std::size_t i = 0; i < text.size(); ++i) {
    // In UTF-8 the controls U+0080 to U+009F take two bytes.
    const bool is_wide_control = byte(i) == 0xc2 && byte(i + 1) >= 0x80 && byte(i + 1) < 0xa0;
    if (is_wide_control) ++i;
    if (is_wide_control || byte(i) < ' ' || byte(i) == 0x7f) {
      shown += fmt::format("\\x{:02x}", byte(i));
    } else {
      shown += text[i];
    }
  }
  return shown;
}

void print_error(std::string_view message) { print_message("gramian: ", message); }

void print_warnings(const std::vector<Warning>& warnings) {
  for (const Warning& warning : warnings) print_message("warning: ", warning.message);
}

ProgressBar::ProgressBar(std::string_view stage)
    : on_terminal_(is_terminal(StandardStream::error)), stage_(stage) {}

Context ProgressBar::watch(Context context) {
  context.on_progress = [this](const Progress& progress) {
    if (progress.suggests_approximation && progress.seconds_left) suggest(*progress.seconds_left);
    if (on_terminal_) draw(progress);
  };
  return context;
}

void ProgressBar::start_stage(std::string_view stage) {
  {
    const std::lock_guard lock(mutex_);
    stage_ = stage;
    progress_.seconds_left.reset();
  }
  if (on_terminal_) draw(std::nullopt);
}

void ProgressBar::forget() {
  const std::lock_guard lock(mutex_);
  progress_ = {};
}

void ProgressBar::erase() {
  const std::lock_guard lock(mutex_);
  if (drawn_) write_standard_error("\r\033[K");
  drawn_ = false;
}

void ProgressBar::suggest(double seconds_left) {
  if (has_suggested_.exchange(true)) return;
  erase();
  print_message("note: ", fmt::format("this exact fit looks like taking {} more; --approximate is "
                                      "usually much faster, and nearly as accurate",
                                      rough_duration(seconds_left)));
}

void ProgressBar::draw(const std::optional<Progress>& latest) {
  const std::lock_guard lock(mutex_);
  if (latest) progress_ = *latest;
  using Seconds = std::chrono::duration<double>;
  const Seconds elapsed =
      std::max<Seconds>(std::chrono::steady_clock::now() - start_, Seconds(progress_.seconds));
  if (elapsed < quiet_time) return;
  std::string line = fmt::format("{:3.0f} s  {}", elapsed.count(), stage_);
  // This comes before the bar, since a narrow terminal loses the end of the line.
  if (progress_.seconds_left)
    line += fmt::format(", {} left", rough_duration(*progress_.seconds_left));
  if (progress_.problems > 0) {
    const std::size_t percent = 100 * progress_.problems_done / progress_.problems;
    line += fmt::format("  [{:-<{}}] {}%", std::string(bar_width * percent / 100, '#'), bar_width,
                        percent);
  }
  if (progress_.iterations > 0) line += fmt::format("  {} steps", progress_.iterations);
  redraw_status_line(line);
  drawn_ = true;
}

}  // namespace gramian::cli
