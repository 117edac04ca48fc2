#include "learn/approximate/cell_layout.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include "data/row_storage.h"
#include "learn/approximate/principal_direction.h"

namespace gramian {
namespace {

/// Each side of a split also trains on this share of the rows, from just across it. Without them a
/// cell knows nothing of what lies beyond its walls, and errs near them.
constexpr double overlap_share = 0.02;
/// A cut that takes off less than this share of a full cell is not made.
constexpr double least_share_of_cell = 0.1;

struct Cut {
  std::vector<Rows::Entry> normal;
  double threshold = 0;
  double lower_end = 0;
  double upper_end = 0;
  std::vector<Index> first;  ///< The rows that the first child trains on.
  std::vector<Index> second;
};

Rows rows_of_normals(std::span<const std::vector<Rows::Entry>> normals, std::size_t columns) {
  std::vector<std::int64_t> offsets = {0};
  std::vector<Index> indices;
  std::vector<double> values;
  for (const std::vector<Rows::Entry>& normal : normals) {
    for (const auto& [column, value] : normal) {
      indices.push_back(column);
      values.push_back(value);
    }
    offsets.push_back(std::ssize(values));
  }
  return Rows::sparse(std::move(offsets), std::move(indices), std::move(values), columns);
}

/// How many of the sorted values lie before the gap that is nearest to their middle.
std::size_t gap_near_middle(const std::vector<double>& sorted) {
  const auto [first, last] =
      std::equal_range(sorted.begin(), sorted.end(), sorted[sorted.size() / 2]);
  const bool is_first_nearer = first - sorted.begin() >= sorted.end() - last;
  return static_cast<std::size_t>((is_first_nearer ? first : last) - sorted.begin());
}

std::optional<Cut> cut_in_two(const Rows& sample, const std::vector<Index>& ids, double most_rows,
                              const ColumnScales& scales) {
  if (static_cast<double>(ids.size()) <= most_rows) return std::nullopt;
  Cut cut;
  cut.normal = principal_direction(sample, ids, scales);
  const Rows normal = rows_of_normals({&cut.normal, 1}, sample.columns());
  std::vector<double> products;
  products.reserve(ids.size());
  for (const Index row : ids) products.push_back(normal_product(normal, 0, sample, row));
  std::vector<double> sorted = products;
  std::ranges::sort(sorted);
  const std::size_t before = gap_near_middle(sorted);
  const std::size_t smaller = std::min(before, sorted.size() - before);
  if (smaller == 0 || static_cast<double>(smaller) < least_share_of_cell * most_rows) {
    return std::nullopt;
  }
  cut.threshold = std::midpoint(sorted[before - 1], sorted[before]);
  if (cut.threshold == sorted[before]) cut.threshold = sorted[before - 1];
  if (!std::isfinite(cut.threshold)) return std::nullopt;
  // Each child must have fewer rows than its parent, however uneven the cut.
  const std::size_t across = std::min(
      smaller / 2, static_cast<std::size_t>(overlap_share * static_cast<double>(sorted.size())));
  cut.upper_end = sorted[before + across];
  cut.lower_end = sorted[before - 1 - across];
  for (std::size_t k = 0; k < ids.size(); ++k) {
    if (products[k] < cut.upper_end) cut.first.push_back(ids[k]);
    if (products[k] > cut.lower_end) cut.second.push_back(ids[k]);
  }
  return cut;
}

}  // namespace

CellLayout lay_out_cells(const Rows& sample, double most_rows, const Kernel& kernel,
                         const Runtime& runtime) {
  const ColumnScales scales(kernel);
  CellLayout layout;
  std::vector<std::vector<Rows::Entry>> normals;
  // Nodes are found level by level, so the children of the splits are all nodes but the root.
  std::vector<bool> is_split;
  for (std::vector<std::vector<Index>> level = {all_indices(sample.size())}; !level.empty();) {
    std::vector<std::optional<Cut>> cuts(level.size());
    runtime.for_each_job(level.size(), runtime.threads(), [&](std::size_t node) {
      cuts[node] = cut_in_two(sample, level[node], most_rows, scales);
    });
    level.clear();
    for (std::optional<Cut>& cut : cuts) {
      is_split.push_back(cut.has_value());
      if (!cut) continue;
      normals.push_back(std::move(cut->normal));
      layout.tree.thresholds.push_back(cut->threshold);
      layout.upper_ends.push_back(cut->upper_end);
      layout.lower_ends.push_back(cut->lower_end);
      level.push_back(std::move(cut->first));
      level.push_back(std::move(cut->second));
    }
  }
  layout.tree.normals = rows_of_normals(normals, sample.columns());
  Index next_split = 1;
  auto next_cell = static_cast<Index>(normals.size());
  for (std::size_t node = 1; node < is_split.size(); ++node) {
    layout.tree.children.push_back(is_split[node] ? next_split++ : next_cell++);
  }
  return layout;
}

}  // namespace gramian
