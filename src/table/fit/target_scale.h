#ifndef GRAMIAN_TABLE_FIT_TARGET_SCALE_H
#define GRAMIAN_TABLE_FIT_TARGET_SCALE_H

#include <algorithm>
#include <optional>

#include "learn/learned/kernel_learning.h"

namespace gramian {

/// How a regression machine's values turn into the target's units.
struct TargetScale {
  double centre = 0;
  double scale = 1;
  /// Present if centre + scale × the machine's value predicts the square root of the target.
  std::optional<Squaring> squaring = {};

  [[nodiscard]] double restore(double value) const {
    const double unscaled = centre + scale * value;
    if (!squaring) return unscaled;
    const double root = std::max(unscaled, 0.0);
    // Only a target that is never negative has a root.
    return std::max(squaring->offset + squaring->factor * root * root, 0.0);
  }
};

}  // namespace gramian

#endif
