#ifndef GRAMIAN_TABLE_FIT_TARGET_SCALE_H
#define GRAMIAN_TABLE_FIT_TARGET_SCALE_H

namespace gramian {

/// How a regression machine's values turn into the target's units.
struct TargetScale {
  double centre = 0;
  double scale = 1;

  [[nodiscard]] double restore(double value) const { return centre + scale * value; }
};

}  // namespace gramian

#endif
