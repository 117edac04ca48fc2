#include "learn/approximate/row_summary.h"

#include <fmt/format.h>

#include <algorithm>

#include "gramian/error.h"

namespace gramian {

void check_class_count(std::size_t classes) {
  if (classes <= most_approximate_classes) return;
  throw InputError(
      fmt::format("there are more than {} distinct labels, the limit for an approximate "
                  "classifier; for a numeric target, use regression",
                  most_approximate_classes));
}

void RowSummary::add(const RowSummary& other) {
  for (const auto& [label, group] : other.groups) {
    groups[label].rows += group.rows;
    groups[label].weight += group.weight;
  }
  check_class_count(groups.size());
  weightless_labels.insert(other.weightless_labels.begin(), other.weightless_labels.end());
  target_sums.resize(std::max(target_sums.size(), other.target_sums.size()));
  target_squares.resize(target_sums.size());
  for (std::size_t t = 0; t < other.target_sums.size(); ++t) {
    target_sums[t] += other.target_sums[t];
    target_squares[t] += other.target_squares[t];
  }
}

double RowSummary::rows() const {
  double total = 0;
  for (const auto& [label, group] : groups) total += static_cast<double>(group.rows);
  return total;
}

double RowSummary::weight() const {
  double total = 0;
  for (const auto& [label, group] : groups) total += group.weight;
  return total;
}

std::vector<double> RowSummary::group_weights() const {
  std::vector<double> weights;
  weights.reserve(groups.size());
  for (const auto& [label, group] : groups) weights.push_back(group.weight);
  return weights;
}

RowFilter RowSummary::sample(double size, double least_per_group, double most_share) const {
  const double usual_share = size / rows();
  RowFilter filter;
  for (const auto& [label, group] : groups) {
    const double least_share = least_per_group / static_cast<double>(group.rows);
    filter.windows.push_back({0, std::min(most_share, std::max(usual_share, least_share))});
  }
  return filter;
}

}  // namespace gramian
