#ifndef GRAMIAN_MODEL_CELL_TREE_H
#define GRAMIAN_MODEL_CELL_TREE_H

#include <cstddef>
#include <vector>

#include "gramian/data.h"

namespace gramian {

/// Cuts the space of rows into cells, by planes. Its nodes are numbered from 0: first the splits,
/// of which 0 is the root, and then the cells. A tree without splits has one cell.
struct CellTree {
  Rows normals = {};  ///< A sparse row for each split.
  /// A row goes to a split's second child if its product with the normal is above this.
  std::vector<double> thresholds = {};
  /// Two nodes for each split, with higher numbers than its own.
  std::vector<Index> children = {};

  [[nodiscard]] std::size_t splits() const { return thresholds.size(); }
  [[nodiscard]] std::size_t cells() const { return splits() + 1; }

  [[nodiscard]] std::size_t cell_of(const Rows& rows, std::size_t row) const;
};

/// The product of a row with one of some sparse normals. It is the same for dense and sparse rows.
/// Absent columns are zero, and so is a product that overflows to no definite sign.
double normal_product(const Rows& normals, std::size_t normal, const Rows& rows, std::size_t row);

/// Throws InputError unless the parts make a tree.
void check_shape(const CellTree& tree);

}  // namespace gramian

#endif
