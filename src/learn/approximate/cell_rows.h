#ifndef GRAMIAN_LEARN_APPROXIMATE_CELL_ROWS_H
#define GRAMIAN_LEARN_APPROXIMATE_CELL_ROWS_H

#include <vector>

#include "learn/approximate/cell_layout.h"
#include "learn/approximate/data_part.h"

namespace gramian {

/// Names some rows by the cells that they are in. The default is all rows, in the only cell.
struct CellSelection {
  RowFilter filter = {};
  CellLayout layout = {};
  std::vector<Index> cells = {0};  ///< Rising.
};

/// For each selected cell, the part's rows that it trains on. Those near a wall are in several.
std::vector<std::vector<Index>> training_rows_by_cell(const DataPart& part,
                                                      const CellSelection& selection,
                                                      const Runtime& runtime);

/// A copy of the part's rows that one of the selected cells would be asked to predict.
Dataset rows_within_cells(const DataPart& part, const CellSelection& selection,
                          const Runtime& runtime);

}  // namespace gramian

#endif
