#include "progress_line.h"

#include <fmt/format.h>

#include <string>
#include <utility>

#include "gramian/front/process.h"
#include "gramian/front/progress_text.h"

namespace gramian::tools {

ProgressLine::~ProgressLine() {
  if (drawn_) write_standard_error("\r\033[K");
}

Context ProgressLine::watch(Context context) {
  if (is_terminal(StandardStream::error)) {
    context.on_progress = [this](const Progress& progress) { draw(progress); };
  }
  return context;
}

void ProgressLine::draw(const Progress& progress) {
  if (progress.seconds < 1) return;
  if (progress.suggests_approximation && !std::exchange(has_suggested_, true)) {
    write_standard_error(
        "\r\033[Knote: this looks like taking over ten minutes; gramian fit --approximate is "
        "usually much faster\n");
  }
  std::string line = fmt::format("training: {:.0f} s, ", progress.seconds);
  if (progress.seconds_left) line += rough_duration(*progress.seconds_left) + " left, ";
  if (progress.problems > 1) {
    line += fmt::format("{}/{} problems, ", progress.problems_done, progress.problems);
  }
  line += fmt::format("{} iterations, gap {:.2g}", progress.iterations, progress.gap);
  redraw_status_line(line);
  drawn_ = true;
}

}  // namespace gramian::tools
