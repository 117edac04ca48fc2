#include "kernel/feature_weights.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "gramian/error.h"

namespace gramian {

WeightedScope weighted_scope(const KernelNode& leaf, const ColumnScope& scope) {
  if (leaf.weights.empty()) return {scope, {}};
  if (scope) check_weight_count(leaf, scope->size());
  std::vector<std::pair<Index, double>> kept;
  for (std::size_t k = 0; k < leaf.weights.size(); ++k) {
    if (leaf.weights[k] == 0) continue;
    kept.emplace_back(scope ? (*scope)[k] : static_cast<Index>(k), leaf.weights[k]);
  }
  std::ranges::sort(kept);
  std::vector<Index> columns;
  std::vector<double> weights;
  for (const auto& [column, weight] : kept) {
    columns.push_back(column);
    weights.push_back(weight);
  }
  return {std::move(columns), std::move(weights)};
}

void check_weight_count(const KernelNode& leaf, std::size_t features) {
  if (leaf.weights.empty() || leaf.weights.size() == features) return;
  throw InputError(fmt::format("{} needs one weight for each feature, but has {} for {}",
                               spec_of(leaf.op).name, leaf.weights.size(), features));
}

void check_weight_counts(const Kernel& kernel, std::size_t features) {
  const KernelNode& node = kernel.node();
  check_weight_count(node, features);
  for (const Kernel& operand : node.operands) {
    check_weight_counts(operand, node.op == KernelOp::columns ? node.columns.size() : features);
  }
}

}  // namespace gramian
