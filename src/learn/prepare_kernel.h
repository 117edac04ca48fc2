#ifndef GRAMIAN_LEARN_PREPARE_KERNEL_H
#define GRAMIAN_LEARN_PREPARE_KERNEL_H

#include <vector>

#include "base/runtime.h"
#include "gramian/model.h"

namespace gramian {

/// What a data set's targets are to the learner.
enum class TargetKind { none, classes, numbers };

constexpr TargetKind targets_of(Formulation formulation) {
  if (is_classifier(formulation)) return TargetKind::classes;
  return is_regression(formulation) ? TargetKind::numbers : TargetKind::none;
}

/// The kernel that a learner trains with and its model stores: bound to the rows, and with numbers
/// for its ? weights. Warns if a small sample refutes Mercer's condition. Rows of weight zero take
/// no part in the last two. Requires finite targets and valid weights.
Kernel prepare_kernel(const Kernel& kernel, const Dataset& data, TargetKind targets,
                      std::vector<Warning>& warnings, const Runtime& runtime);

}  // namespace gramian

#endif
