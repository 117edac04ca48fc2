#include "base/pass_meter.h"

#include <algorithm>

namespace gramian {
namespace {

/// The first passes say little. So the pace is averaged with so many passes of a usual one, in each
/// of which the logarithm of the error falls by this much.
constexpr double assumed_passes = 4;
constexpr double usual_fall = 0.4;

}  // namespace

PassMeter::PassMeter(TimeEstimate* estimate, double tolerance, double most_passes)
    : meter_(estimate), tolerance_(std::max(tolerance, 1e-16)), most_passes_(most_passes) {}

WorkPart PassMeter::begin_pass() {
  if (meter_.is_idle()) return {meter_, 0};
  const double all = std::max(passes_ + 1, std::min(expected_passes(), most_passes_));
  meter_.report(passes_++ / all);
  return {meter_, 1 / all};
}

void PassMeter::note_error(double error) {
  if (error > 0) least_error_ = std::min(least_error_, error);
  passes_at_error_ = passes_;
}

// The last pass checks the result.
double PassMeter::expected_passes() const {
  const double fall =
      (assumed_passes * usual_fall - std::log(least_error_)) / (assumed_passes + passes_at_error_);
  return passes_at_error_ + std::log(std::max(least_error_ / tolerance_, 1.0)) / fall + 1;
}

}  // namespace gramian
