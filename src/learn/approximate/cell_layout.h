#ifndef GRAMIAN_LEARN_APPROXIMATE_CELL_LAYOUT_H
#define GRAMIAN_LEARN_APPROXIMATE_CELL_LAYOUT_H

#include <cstddef>
#include <vector>

#include "base/runtime.h"
#include "gramian/kernel.h"
#include "model/cell_tree.h"

namespace gramian {

/// The cells of a model, and how far each reaches into its neighbours for rows to train on.
struct CellLayout {
  CellTree tree = {};
  /// For each split: the first child trains on rows whose product with the normal is under this.
  std::vector<double> upper_ends = {};
  /// For each split: the second child trains on rows whose product is over this.
  std::vector<double> lower_ends = {};
};

/// Halves a uniform sample again and again, across its direction of greatest spread, until each
/// cell has at most `most_rows` of the sample's rows. A cell of rows that are nearly all equal may
/// stay larger. Columns count as much as they do in the kernel.
CellLayout lay_out_cells(const Rows& sample, double most_rows, const Kernel& kernel,
                         const Runtime& runtime);

}  // namespace gramian

#endif
