#ifndef GRAMIAN_TABLE_FIT_TARGET_SCALE_H
#define GRAMIAN_TABLE_FIT_TARGET_SCALE_H

#include <algorithm>
#include <optional>

#include "gramian/data.h"
#include "learn/learned/feature_forms.h"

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

/// Gives the targets a mean of 0 and a deviation of 1. With a squaring, it first takes their roots.
/// Throws InputError if they are too large.
TargetScale standardise_targets(Dataset& data, std::optional<Squaring> squaring = {});

}  // namespace gramian

#endif
