#include "learn/approximate/principal_direction.h"

#include <Eigen/SparseCore>
#include <algorithm>
#include <cmath>
#include <functional>
#include <random>
#include <unordered_map>

#include "data/row_storage.h"
#include "gram/gram.h"
#include "kernel/feature_weights.h"

namespace gramian {
namespace {

/// Any direction of large spread makes a good cut, so it need not be found closely.
constexpr std::size_t rows_for_direction = 512;
constexpr int power_steps = 12;
/// Every row is multiplied by a normal on each level of the tree.
constexpr std::size_t most_normal_entries = 1024;

using LeafVisitor = std::function<void(const KernelNode& leaf, const ColumnScope& scope)>;

void for_each_leaf(const Kernel& kernel, const ColumnScope& scope, const LeafVisitor& visit) {
  const KernelNode& node = kernel.node();
  if (node.operands.empty() && node.op != KernelOp::constant) visit(node, scope);
  const ColumnScope inner = node.op == KernelOp::columns ? narrowed(scope, node) : scope;
  for (const Kernel& operand : node.operands) for_each_leaf(operand, inner, visit);
}

/// The inverse of the length at which the leaf falls off along a column of this weight.
double inverse_length(const KernelNode& leaf, double weight) {
  if (leaf.op == KernelOp::rbf) return std::sqrt(leaf.value("gamma") * weight);
  return leaf.op == KernelOp::laplacian ? leaf.value("gamma") * weight : 1;
}

/// Some scaled rows, with only the columns that occur in them. The largest entry is 1, so that no
/// product overflows.
struct CompactRows {
  CompactRows(const Rows& rows, std::span<const Index> ids, const ColumnScales& scales) {
    std::unordered_map<std::size_t, int> place_of;
    std::vector<Eigen::Triplet<double>> entries;
    double largest = 0;
    const std::vector<Index> chosen = evenly_spaced(rows_for_direction, ids.size());
    for (std::size_t k = 0; k < chosen.size(); ++k) {
      rows.storage().for_each_nonzero(ids[chosen[k]], [&](std::size_t column, double value) {
        const auto [found, is_new] = place_of.try_emplace(column, place_of.size());
        if (is_new)
          columns.push_back({static_cast<Index>(column), scales(static_cast<Index>(column))});
        entries.emplace_back(k, found->second, value * columns[found->second].value);
        largest = std::max(largest, std::abs(entries.back().value()));
      });
    }
    matrix.resize(std::ssize(chosen), std::ssize(columns));
    matrix.setFromTriplets(entries.begin(), entries.end());
    if (largest > 0) matrix /= largest;
  }

  std::vector<Rows::Entry> columns;  ///< The number and the scale of each.
  Eigen::SparseMatrix<double, Eigen::RowMajor> matrix;
};

/// The leading eigenvector of the covariance, by the power method.
Eigen::VectorXd leading_direction(const Eigen::SparseMatrix<double, Eigen::RowMajor>& matrix) {
  // A start among the rows is the same however the columns are numbered.
  std::mt19937_64 random(0);
  Eigen::VectorXd by_row(matrix.rows());
  for (double& value : by_row) value = static_cast<double>(random() % 1024);
  Eigen::VectorXd direction;
  for (int step = 0; step < power_steps; ++step) {
    by_row.array() -= by_row.mean();
    direction = matrix.transpose() * by_row;
    direction.stableNormalize();
    by_row = matrix * direction;
  }
  return direction;
}

}  // namespace

ColumnScales::ColumnScales(const Kernel& kernel) {
  for_each_leaf(kernel, std::nullopt, [this](const KernelNode& leaf, const ColumnScope& scope) {
    const WeightedScope seen = weighted_scope(leaf, scope);
    if (!seen.columns) {
      of_all_ = std::max(of_all_, inverse_length(leaf, 1));
      return;
    }
    for (std::size_t k = 0; k < seen.columns->size(); ++k) {
      double& scale = of_some_[(*seen.columns)[k]];
      scale = std::max(scale, inverse_length(leaf, seen.weight(k)));
    }
  });
}

double ColumnScales::operator()(Index column) const {
  const auto found = of_some_.find(column);
  return found == of_some_.end() ? of_all_ : std::max(of_all_, found->second);
}

std::vector<Rows::Entry> principal_direction(const Rows& rows, std::span<const Index> ids,
                                             const ColumnScales& scales) {
  const CompactRows compact(rows, ids, scales);
  if (compact.columns.empty()) return {};
  const Eigen::VectorXd direction = leading_direction(compact.matrix);
  if (!direction.allFinite()) return {};
  std::vector<Index> places = all_indices(compact.columns.size());
  std::ranges::stable_sort(places, {}, [&](Index place) { return -std::abs(direction[place]); });
  places.resize(std::min(places.size(), most_normal_entries));
  std::vector<Rows::Entry> normal;
  for (const Index place : places) {
    const auto [column, scale] = compact.columns[place];
    if (direction[place] != 0) normal.push_back({column, direction[place] * scale});
  }
  std::ranges::sort(normal, {}, &Rows::Entry::column);
  return normal;
}

}  // namespace gramian
