#ifndef GRAMIAN_BASE_PASS_METER_H
#define GRAMIAN_BASE_PASS_METER_H

#include <algorithm>
#include <cmath>

#include "base/time_estimate.h"

namespace gramian {

/// Measures a method that makes passes of equal cost until its error, which starts near 1, is
/// within a tolerance. The error is taken to fall by the same factor in each pass.
class PassMeter {
 public:
  PassMeter(TimeEstimate* estimate, double tolerance, double most_passes = HUGE_VAL)
      : meter_(estimate), tolerance_(std::max(tolerance, 1e-16)), most_passes_(most_passes) {}

  /// The result must live as long as the pass does.
  [[nodiscard]] WorkPart begin_pass() {
    const double all = std::max(passes_ + 1, std::min(expected_passes(), most_passes_));
    meter_.report(passes_++ / all);
    return {meter_, 1 / all};
  }

  /// Notes the error after the passes so far.
  void note_error(double error) {
    if (error > 0) least_error_ = std::min(least_error_, error);
    passes_at_error_ = passes_;
  }

 private:
  /// The first passes say little. So the pace is averaged with so many passes of a usual one, in
  /// which the logarithm of the error falls by this much.
  static constexpr double assumed_passes = 4;
  static constexpr double usual_fall = 0.4;

  [[nodiscard]] double expected_passes() const {
    const double fall = (assumed_passes * usual_fall - std::log(least_error_)) /
                        (assumed_passes + passes_at_error_);
    return passes_at_error_ + 1 + std::log(std::max(least_error_ / tolerance_, 1.0)) / fall;
  }

  WorkMeter meter_;
  double tolerance_;
  double most_passes_;
  double passes_ = 0;
  double passes_at_error_ = 0;
  double least_error_ = 1;
};

}  // namespace gramian

#endif
