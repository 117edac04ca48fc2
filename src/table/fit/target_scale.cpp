#include "table/fit/target_scale.h"

#include <cmath>

#include "evaluate/metrics.h"
#include "gramian/error.h"

namespace gramian {

TargetScale standardise_targets(Dataset& data, std::optional<Squaring> squaring) {
  if (squaring) {
    for (double& target : data.targets) target = std::sqrt(target);
  }
  const auto [mean, deviation] = moments_of(data.targets, data.weights);
  if (!std::isfinite(deviation)) throw InputError("the target's values are too large to scale");
  const TargetScale scale = {mean, deviation > 0 ? deviation : 1, squaring};
  for (double& target : data.targets) target = (target - scale.centre) / scale.scale;
  return scale;
}

}  // namespace gramian
