#ifndef GRAMIAN_KERNEL_KERNEL_NODE_H
#define GRAMIAN_KERNEL_KERNEL_NODE_H

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "gramian/kernel.h"

namespace gramian {

enum class KernelOp { linear, poly, rbf, sigmoid, precomputed, sum, product, scale };

/// The values a parameter may take. All are finite.
enum class Domain { any, non_negative, whole };

struct ParameterSpec {
  std::string_view name;
  Domain domain;
  double fallback;  ///< The value when it is left out.
};

struct KernelSpec {
  KernelOp op;
  std::string_view name;
  std::vector<ParameterSpec> parameters;
};

const KernelSpec& spec_of(KernelOp op);

struct KernelNode {
  KernelOp op = KernelOp::linear;
  /// In the order of the spec; empty where left out.
  std::vector<std::optional<double>> parameters = {};
  std::vector<Kernel> operands = {};

  /// Requires a parameter of this name.
  [[nodiscard]] double value(std::string_view name) const;
};

inline bool is_precomputed(const Kernel& kernel) {
  return kernel.node().op == KernelOp::precomputed;
}

}  // namespace gramian

#endif
