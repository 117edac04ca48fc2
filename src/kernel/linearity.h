#ifndef GRAMIAN_KERNEL_LINEARITY_H
#define GRAMIAN_KERNEL_LINEARITY_H

#include <algorithm>

#include "kernel/kernel_node.h"

namespace gramian {

/// Whether every model with this kernel is a linear function of the features, plus a constant.
/// Requires that the kernel's parameters are all filled in.
inline bool gives_linear_models(const Kernel& kernel) {
  const KernelNode& node = kernel.node();
  switch (node.op) {
    case KernelOp::linear:
    case KernelOp::constant:
      return true;
    case KernelOp::poly:
      return node.value("degree") == 1;
    case KernelOp::sum:
    case KernelOp::scale:
    case KernelOp::learned:
    case KernelOp::columns:
      return std::ranges::all_of(node.operands, gives_linear_models);
    default:
      return false;
  }
}

}  // namespace gramian

#endif
