#ifndef GRAMIAN_BASE_PASS_METER_H
#define GRAMIAN_BASE_PASS_METER_H

#include <cmath>

#include "base/time_estimate.h"

namespace gramian {

/// Measures a method that makes passes of equal cost until its error, which starts near 1, is
/// within a tolerance. The error is taken to fall by the same factor in each pass.
class PassMeter {
 public:
  /// `estimate` may be null.
  PassMeter(TimeEstimate* estimate, double tolerance, double most_passes = HUGE_VAL);

  /// The result must live as long as the pass does.
  [[nodiscard]] WorkPart begin_pass();
  /// Notes the error after the passes so far.
  void note_error(double error);

 private:
  [[nodiscard]] double expected_passes() const;

  WorkMeter meter_;
  double tolerance_;
  double most_passes_;
  double passes_ = 0;
  double passes_at_error_ = 0;
  double least_error_ = 1;
};

}  // namespace gramian

#endif
