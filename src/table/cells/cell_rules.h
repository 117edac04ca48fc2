#ifndef GRAMIAN_TABLE_CELLS_CELL_RULES_H
#define GRAMIAN_TABLE_CELLS_CELL_RULES_H

#include <string>
#include <string_view>
#include <vector>

#include "gramian/table.h"
#include "table/cells/table.h"

namespace gramian {

enum class CellForm {
  usual,
  literal,        ///< Each spelling is a value of its own, and NA is one too.
  without_units,  ///< A cell stands for the number in it, whatever text is around that.
  time_of_day,    ///< 13:30 stands for the number 13.5.
  version_1       ///< As the models of format version 1 read their cells.
};

/// How the cells of one column are read. A model keeps the rules that it was trained with.
struct CellRules {
  CellForm form = CellForm::usual;
  std::vector<std::string> missing = {};  ///< Values that the user has said to mean missing.
  std::string unit = {};                  ///< What the numbers had in training, such as "$".

  /// Whether the cell is one of `missing`, in any spelling of the same number or date.
  [[nodiscard]] bool is_named_missing(std::string_view cell) const;
  /// Whether the cell is missing as a category, a class or a text.
  [[nodiscard]] bool lacks_label(std::string_view cell) const;
  /// Whether the cell is missing as a number or a date, which "none" and a dash are too.
  [[nodiscard]] bool lacks_number(std::string_view cell) const;
};

/// Throws InputError if the request names a column that is not there.
CellRules rules_for(const CellRequest& request, const Table& table, const TableColumn& column);

/// The rows whose cells must be read as text, rising. Each of the other cells is a number without a
/// unit, is not missing, and has the value that TextCells::decimals() gives.
std::vector<Index> rows_to_read_as_text(const TableColumn& column, const CellRules& rules);

/// The request's missing values that match no cell.
std::vector<std::string> unmatched_values(const CellRequest& request, const Table& table);

}  // namespace gramian

#endif
