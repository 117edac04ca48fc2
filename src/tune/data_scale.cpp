#include "tune/data_scale.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>
#include <vector>

#include "analysis/kernel_sample.h"
#include "base/from_chars.h"
#include "data/arrays.h"
#include "evaluate/metrics.h"
#include "gramian/error.h"
#include "kernel/feature_weights.h"

namespace gramian {
namespace {

using Entries = std::vector<Rows::Entry>;

constexpr std::size_t sample_size = 64;

/// The median of the positive, finite values, which neither outliers nor equal rows can sway. It is
/// 1 if there are none.
double typical_of(std::vector<double> values) {
  std::erase_if(values, [](double value) { return !(value > 1e-290 && value < 1e290); });
  return values.empty() ? 1 : median_of(std::move(values));
}

/// One column's share in what a leaf multiplies by gamma, for the values x and z.
double term_of(KernelOp op, double x, double z) {
  if (op == KernelOp::rbf) return (x - z) * (x - z);
  if (op == KernelOp::laplacian) return std::abs(x - z);
  if (op == KernelOp::chi2) return x + z > 0 ? (x - z) * (x - z) / (x + z) : 0;
  return x * x + z * z;
}

double measure_of(KernelOp op, const Entries& left, const Entries& right) {
  double sum = 0;
  for (auto x = left.begin(), z = right.begin(); x != left.end() || z != right.end();) {
    const bool in_left = z == right.end() || (x != left.end() && x->column <= z->column);
    const bool in_right = x == left.end() || (z != right.end() && z->column <= x->column);
    sum += term_of(op, in_left ? x->value : 0, in_right ? z->value : 0);
    x += in_left ? 1 : 0;
    z += in_right ? 1 : 0;
  }
  return sum;
}

double leaf_gamma(KernelOp op, WeightedScope seen, std::vector<Entries> sample) {
  if (ColumnScope& scope = seen.columns) {
    std::vector<Index>& columns = *scope;
    std::ranges::sort(columns);
    for (Entries& row : sample) {
      std::erase_if(
          row, [&](Rows::Entry at) { return !std::ranges::binary_search(columns, at.column); });
      for (Rows::Entry& at : row) {
        const auto place = std::ranges::lower_bound(columns, at.column) - columns.begin();
        const double weight = seen.weight(static_cast<std::size_t>(place));
        at.value *= op == KernelOp::rbf ? std::sqrt(weight) : weight;
      }
    }
  }
  std::vector<double> measures;
  for (std::size_t i = 0; i < sample.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) measures.push_back(measure_of(op, sample[i], sample[j]));
  }
  return 2 / typical_of(std::move(measures));
}

void add_log_gammas(const Kernel& kernel, const ColumnScope& scope,
                    const std::vector<Entries>& sample, std::vector<double>& logs) {
  const KernelNode& node = kernel.node();
  if (lacks_gamma(node))
    logs.push_back(std::log(leaf_gamma(node.op, weighted_scope(node, scope), sample)));
  for (const Kernel& operand : node.operands) {
    add_log_gammas(operand, node.op == KernelOp::columns ? narrowed(scope, node) : scope, sample,
                   logs);
  }
}

}  // namespace

double to_two_digits(double value) {
  const std::string text = fmt::format("{:.1e}", value);
  from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

double typical_gamma(const Kernel& kernel, const CheckedData& data) {
  if (data.data.rows.is_text()) return 1;
  std::vector<Entries> sample;
  for (const Index row : sample_of(data.counted_rows, sample_size, 0)) {
    sample.push_back(data.data.rows.entries(row));
  }
  std::vector<double> logs;
  add_log_gammas(kernel, std::nullopt, sample, logs);
  if (logs.empty()) return 1;
  return std::exp(std::accumulate(logs.begin(), logs.end(), 0.0) /
                  static_cast<double>(logs.size()));
}

double typical_spread(const Kernel& kernel, const CheckedData& data, const Runtime& runtime) {
  if (contains(kernel, KernelOp::learned)) return 1;
  const Rows& rows = data.data.rows;
  Matrix gram;
  try {
    gram = gram_of(bind_checked(kernel, rows), rows, sample_of(data.counted_rows, sample_size, 0),
                   runtime);
  } catch (const InputError&) {
    return 1;  // Its candidates will report the cause.
  }
  std::vector<double> spreads;
  for (std::size_t i = 0; i < gram.rows; ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      const double own = (gram(i, i) + gram(j, j)) / 2;
      // Anything less is the rounding error of two equal rows.
      if (own - gram(i, j) > 1e-13 * std::abs(own)) spreads.push_back(own - gram(i, j));
    }
  }
  return typical_of(std::move(spreads));
}

TargetSpread::TargetSpread(const CheckedData& data) {
  const std::vector<Index>& rows = data.counted_rows;
  const std::vector<double>& targets = data.data.targets;
  double total = 0;
  for (const Index row : rows) total += data.weight(row);
  mean_weight = total / static_cast<double>(rows.size());
  if (!data.classes.empty()) {
    std::vector<double> weights(data.classes.size());
    for (const Index row : rows) weights[data.class_of[row]] += data.weight(row);
    const auto [lightest, heaviest] = std::ranges::minmax(weights);
    largest_nu = largest_feasible_nu(lightest, heaviest);
    return;
  }
  const auto [least, greatest] = std::ranges::minmax(gather(targets, rows));
  if (least == greatest) return;
  range = greatest - least;
  deviation = moments_of(gather(targets, rows), gather(data.data.weights, rows)).deviation;
}

}  // namespace gramian
