#include "model/cell_tree.h"

#include <algorithm>
#include <cmath>

#include "data/arrays.h"
#include "data/row_storage.h"
#include "gramian/error.h"

namespace gramian {

double normal_product(const Rows& normals, std::size_t normal, const Rows& rows, std::size_t row) {
  const RowStorage& values = rows.storage();
  double sum = 0;
  normals.storage().for_each_stored(normal, [&](std::size_t column, double factor) {
    if (column < values.columns) sum += factor * values.at(row, column);
  });
  return std::isnan(sum) ? 0 : sum;
}

std::size_t CellTree::cell_of(const Rows& rows, std::size_t row) const {
  std::size_t node = 0;
  while (node < splits()) {
    const bool is_above = normal_product(normals, node, rows, row) > thresholds[node];
    node = static_cast<std::size_t>(children[2 * node + (is_above ? 1 : 0)]);
  }
  return node - splits();
}

void check_shape(const CellTree& tree) {
  const std::size_t splits = tree.splits();
  bool is_tree = tree.normals.size() == splits && (splits == 0 || tree.normals.is_sparse()) &&
                 tree.children.size() == 2 * splits && all_finite(tree.thresholds);
  std::vector<bool> has_parent(2 * splits + 1);
  for (std::size_t k = 0; is_tree && k < tree.children.size(); ++k) {
    const auto child = static_cast<std::size_t>(tree.children[k]);
    is_tree = child > k / 2 && child < has_parent.size() && !has_parent[child];
    if (is_tree) has_parent[child] = true;
  }
  if (!is_tree) throw InputError("the splits of the model's cells do not make a tree");
}

}  // namespace gramian
