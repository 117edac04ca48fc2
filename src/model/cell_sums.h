#ifndef GRAMIAN_MODEL_CELL_SUMS_H
#define GRAMIAN_MODEL_CELL_SUMS_H

#include <vector>

#include "gramian/expansion.h"
#include "model/cell_tree.h"
#include "model/evaluator.h"

namespace gramian {

/// The functions of a model of cells. A row takes those of the one cell that it lies in.
struct CellSums {
  CellTree tree;
  std::vector<Expansion> cells;  ///< They have the same kernel, and equally many functions.
};

/// One expansion for them all. Throws InputError unless the parts agree.
/// With just one cell, its runs and offsets alone give the functions, as in any other expansion.
Expansion join_cells(CellSums sums, std::vector<double> offsets);

/// Evaluator::evaluate() for sums that have cells, on rows that were checked.
void evaluate_cells(const KernelSums& sums, const Rows& rows, const Accuracy& accuracy,
                    const Evaluator::Receiver& receive, const Runtime& runtime);

}  // namespace gramian

#endif
