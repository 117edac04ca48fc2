#ifndef GRAMIAN_KERNEL_KERNEL_NODE_H
#define GRAMIAN_KERNEL_KERNEL_NODE_H

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "gramian/kernel.h"

namespace gramian {

constexpr std::size_t max_kernel_depth = 32;
constexpr std::size_t max_kernel_nodes = 1024;

enum class KernelOp { linear, poly, rbf, sigmoid, precomputed, constant, sum, product, scale };

/// The values a parameter may take. All are finite.
enum class Domain { any, non_negative, weight, whole };

struct ParameterSpec {
  std::string_view name;
  Domain domain;
  double fallback;  ///< The value when it is left out.
};

/// How an operation is written.
enum class Syntax { leaf, symbol };

struct KernelSpec {
  KernelOp op;
  std::string_view name;
  Syntax syntax;
  std::vector<ParameterSpec> parameters;

  [[nodiscard]] std::optional<std::size_t> position_of(std::string_view parameter) const;
};

std::span<const KernelSpec> kernel_specs();
const KernelSpec& spec_of(KernelOp op);

struct KernelNode {
  KernelOp op = KernelOp::linear;
  /// In the order of the spec; empty where left out.
  std::vector<std::optional<double>> parameters = {};
  std::vector<Kernel> operands = {};
  /// Of the whole expression. Kernel's constructor sets them.
  std::size_t depth = 1;
  std::size_t size = 1;

  /// Requires a parameter of this name.
  [[nodiscard]] double value(std::string_view name) const;
};

inline bool is_precomputed(const Kernel& kernel) {
  return kernel.node().op == KernelOp::precomputed;
}

}  // namespace gramian

#endif
