#ifndef GRAMIAN_CLI_TERMINAL_H
#define GRAMIAN_CLI_TERMINAL_H

#include <atomic>
#include <chrono>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gramian/model.h"

namespace gramian::cli {

/// With control characters spelled out, so that a user's text cannot steer the terminal.
std::string printable(std::string_view text);

void print_error(std::string_view message);
void print_warnings(const std::vector<Warning>& warnings);

/// One line on the standard error, if that is a terminal: drawn once half a second has passed,
/// redrawn in place, and erased by the destructor. The note on a long exact fit is written once,
/// to a terminal or not.
class ProgressBar {
 public:
  explicit ProgressBar(std::string_view stage);
  ~ProgressBar() { erase(); }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  /// `context`, reporting to this bar, which must outlive its use.
  Context watch(Context context);
  void start_stage(std::string_view stage);
  /// Leaves the bar out of what is drawn next, since the work that it measured is over.
  void forget();
  /// Makes room for other text. The next progress draws the bar again.
  void erase();

 private:
  void suggest(double seconds_left);
  /// Without new progress, the last is drawn again.
  void draw(const std::optional<Progress>& latest);

  bool on_terminal_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::mutex mutex_;
  std::string stage_;
  Progress progress_;
  bool drawn_ = false;
  std::atomic<bool> has_suggested_ = false;
};

}  // namespace gramian::cli

#endif
