#ifndef GRAMIAN_LEARN_ALIGNMENT_H
#define GRAMIAN_LEARN_ALIGNMENT_H

#include <optional>
#include <vector>

#include "learn/prepare_kernel.h"

namespace gramian {

/// The non-negative weights, summing to 1, that best align the terms' centred sum with the targets
/// on a sample of the rows. None if no term is aligned with them at all.
std::optional<std::vector<double>> aligned_weights(const std::vector<Kernel>& terms,
                                                   const Dataset& data, TargetKind targets,
                                                   const Runtime& runtime);

}  // namespace gramian

#endif
