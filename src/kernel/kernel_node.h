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

enum class KernelOp {
  linear,
  poly,
  rbf,
  sigmoid,
  laplacian,
  matern,
  cosine,
  chi2,
  intersection,
  spectrum,
  mismatch,
  weighted_degree,
  precomputed,
  function,
  constant,
  sum,
  product,
  scale,
  learned,
  power,
  exp,
  normalize,
  columns
};

/// The values a parameter may take. All are finite.
enum class Domain { any, non_negative, positive, weight, whole, length, flag, matern_order };

struct ParameterSpec {
  std::string_view name;
  Domain domain;
  double fallback;  ///< The value when it is left out.
};

/// How an operation is written.
enum class Syntax {
  leaf,     ///< name(parameters)
  wrapper,  ///< name(operand)
  symbol
};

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
  std::vector<Column> columns = {};
  std::string function_name = {};
  std::shared_ptr<const KernelFunction> function = {};
  /// One for each feature that the leaf sees, or none.
  std::vector<double> weights = {};
  /// Of the whole expression. Kernel's constructor sets them.
  std::size_t depth = 1;
  std::size_t size = 1;

  /// Requires a parameter of this name. An rbf's gamma follows from its sigma, if that was given.
  [[nodiscard]] double value(std::string_view name) const;
};

constexpr bool is_string_leaf(KernelOp op) {
  return op == KernelOp::spectrum || op == KernelOp::mismatch || op == KernelOp::weighted_degree;
}

constexpr bool takes_weights(KernelOp op) {
  return op == KernelOp::rbf || op == KernelOp::laplacian;
}

constexpr bool is_name_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

constexpr double binomial(int n, int k) {
  double ways = k < 0 || k > n ? 0 : 1;
  for (int i = 0; i < k && ways > 0; ++i) ways = ways * (n - i) / (i + 1);
  return ways;
}

/// Whether this node takes the gamma of Kernel::with_defaults().
bool lacks_gamma(const KernelNode& node);

/// Whether `op` occurs anywhere in the expression.
bool contains(const Kernel& kernel, KernelOp op);

/// A copy in which `change` has seen every node, operands first.
Kernel rewrite(const Kernel& kernel, const std::function<void(KernelNode&)>& change);

inline bool is_precomputed(const Kernel& kernel) {
  return kernel.node().op == KernelOp::precomputed;
}

}  // namespace gramian

#endif
