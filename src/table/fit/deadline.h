#ifndef GRAMIAN_TABLE_FIT_DEADLINE_H
#define GRAMIAN_TABLE_FIT_DEADLINE_H

#include <chrono>
#include <functional>
#include <optional>

#include "gramian/context.h"

namespace gramian {

/// The time by which some work must end. By default there is none.
class Deadline {
 public:
  using Clock = std::chrono::steady_clock;

  static Deadline after(std::optional<double> seconds);

  [[nodiscard]] std::optional<Clock::time_point> time() const { return time_; }
  /// Infinite if there is no deadline.
  [[nodiscard]] double seconds_left() const;
  [[nodiscard]] bool has_passed() const { return seconds_left() <= 0; }
  /// The deadline for work that may take this share of the time that is left.
  [[nodiscard]] Deadline share(double fraction) const;

  /// Runs `work` with a context that also stops at the deadline, and says whether it finished. A
  /// stop that the caller's own context asks for still throws Cancelled.
  bool attempt(const Context& context, const std::function<void(const Context&)>& work) const;

 private:
  std::optional<Clock::time_point> time_;
};

}  // namespace gramian

#endif
