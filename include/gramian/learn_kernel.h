#ifndef GRAMIAN_LEARN_KERNEL_H
#define GRAMIAN_LEARN_KERNEL_H

#include <cstdint>
#include <vector>

#include "gramian/kernel.h"

namespace gramian {

struct KernelLearningOptions {
  bool classifies = false;  ///< Whether the targets are class labels rather than numbers.
  /// Empty, or a number for each row. Rows with the same number, such as those of one patient, are
  /// never used to predict each other.
  std::vector<Index> groups = {};
  std::uint64_t seed = 0;  ///< Draws the batches.
};

/// Learns a weight for each feature, and gives a * laplacian(gamma=1, weights=[...]). The weights
/// are in the features' own units, and a is such that alpha = 1 suits ridge regression. The work is
/// done on the CPU, and the result does not depend on the number of threads.
///
/// Throws InputError for strings, over 10,000 features, over 200 classes, or targets that are all
/// the same.
Kernel learn_kernel(const Dataset& data, const KernelLearningOptions& options = {},
                    const Context& context = {});

}  // namespace gramian

#endif
