#include "model/cell_sums.h"

#include <algorithm>
#include <functional>
#include <memory>
#include <utility>

#include "data/arrays.h"
#include "data/concatenate.h"
#include "gramian/error.h"
#include "gramian/front/cells.h"
#include "kernel/kernel_node.h"
#include "model/combinations.h"

namespace gramian {
namespace {

struct RowsInCell {
  std::size_t cell;
  std::vector<Index> rows;
};

/// Only the cells that have rows are listed, so that one row costs little however many there are.
std::vector<RowsInCell> group_by_cell(const CellTree& tree, const Rows& rows,
                                      const Runtime& runtime) {
  std::vector<std::pair<Index, Index>> placed(rows.size());
  runtime.for_ranges(rows.size(), 4096, [&](std::size_t begin, std::size_t end) {
    runtime.check_stop();
    for (std::size_t row = begin; row < end; ++row) {
      placed[row] = {static_cast<Index>(tree.cell_of(rows, row)), static_cast<Index>(row)};
    }
  });
  std::ranges::sort(placed);
  std::vector<RowsInCell> groups;
  for (const auto& [cell, row] : placed) {
    if (groups.empty() || std::cmp_not_equal(groups.back().cell, cell)) {
      groups.push_back({static_cast<std::size_t>(cell), {}});
    }
    groups.back().rows.push_back(row);
  }
  return groups;
}

}  // namespace

Expansion join_cells(CellSums sums, std::vector<double> offsets) {
  check_shape(sums.tree);
  std::vector<Rows> centres;
  bool agree = sums.cells.size() == sums.tree.cells() && all_finite(offsets);
  for (const Expansion& cell : sums.cells) {
    centres.push_back(cell.centres());
    agree &= cell.offsets().size() == offsets.size() && !cell.centres().is_text() &&
             can_concatenate(centres.front(), centres.back()) && !is_precomputed(cell.kernel());
  }
  if (!agree) throw InputError("the model's cells do not agree with each other");
  KernelSums joined = {sums.cells[0].kernel(), concatenate(centres), {}, std::move(offsets)};
  joined.approximation = ApproximateMethod::cells;
  if (sums.cells.size() == 1) {
    // The whole takes over its one cell's offsets and shows its runs, so it reads as plain sums.
    Expansion& cell = sums.cells[0];
    std::vector<double> own = cell.offsets();
    std::ranges::transform(joined.offsets, own, joined.offsets.begin(), std::plus());
    std::ranges::transform(own, own.begin(), std::negate());
    cell = shift_functions(cell, own);
    joined.runs = cell.evaluator().sums().runs;
  }
  joined.cells = std::make_shared<const CellSums>(std::move(sums));
  return {std::move(joined), nullptr};
}

bool has_several_cells(const Expansion& functions) {
  const auto& sums = functions.evaluator().sums().cells;
  return sums && sums->cells.size() > 1;
}

void evaluate_cells(const KernelSums& sums, const Rows& rows, const Accuracy& accuracy,
                    const Evaluator::Receiver& receive, const Runtime& runtime) {
  const auto with_offsets = [&sums](std::span<const double> values) {
    std::vector<double> shifted(values.size());
    std::ranges::transform(values, sums.offsets, shifted.begin(), std::plus());
    return shifted;
  };
  Accuracy in_cell = {accuracy.useful_error};
  if (accuracy.accepts) {
    in_cell.accepts = [&](std::span<const double> values, std::span<const double> errors) {
      return accuracy.accepts(with_offsets(values), errors);
    };
  }
  const Evaluator::Receiver pass_on = [&](std::size_t row, std::span<const double> values) {
    receive(row, with_offsets(values));
  };
  const std::vector<RowsInCell> groups = group_by_cell(sums.cells->tree, rows, runtime);
  const std::size_t width = runtime.context().device == Device::cpu ? groups.size() : 1;
  runtime.for_each_job(groups.size(), width, [&](std::size_t job) {
    const Evaluator& cell = sums.cells->cells[groups[job].cell].evaluator();
    cell.evaluate_some(rows, groups[job].rows, in_cell, pass_on, runtime);
  });
}

}  // namespace gramian
