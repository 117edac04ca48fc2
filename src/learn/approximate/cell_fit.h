#ifndef GRAMIAN_LEARN_APPROXIMATE_CELL_FIT_H
#define GRAMIAN_LEARN_APPROXIMATE_CELL_FIT_H

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "learn/approximate/cell_rows.h"

namespace gramian {

struct CellJob {
  CellSelection selection = {};
  /// For a one-class machine of several cells: the decision function of an exact model of a
  /// sample. Each cell flags as large a share of its rows as this does.
  std::optional<Expansion> guide = {};
};

/// Some fitted cells.
struct CellFits {
  /// For each cell, all of the model's functions, also if the cell lacks some classes. A one-class
  /// function is scaled so that its boundary is at 1 in every cell.
  std::vector<Expansion> functions = {};
  std::int64_t iterations = 0;
  std::vector<Warning> warnings = {};  ///< The first of each kind.

  void add(CellFits more);
};

/// Trains the exact machine on each of `count` cells. `rows_of` gives a cell's rows as
/// DataPart::copy() does, and is called from several threads at once.
CellFits fit_each_cell(const ApproximateProblem& problem, const CellJob& job, std::size_t count,
                       const std::function<Dataset(std::size_t)>& rows_of, const Runtime& runtime);

/// The options for an exact fit to some of the problem's rows, whose weights include those of their
/// classes. A ν that is too large for these rows is lowered.
Options options_for_some_rows(const ApproximateProblem& problem, const Dataset& rows);

}  // namespace gramian

#endif
