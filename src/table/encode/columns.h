#ifndef GRAMIAN_TABLE_ENCODE_COLUMNS_H
#define GRAMIAN_TABLE_ENCODE_COLUMNS_H

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "gramian/model.h"
#include "table/cells/cell_rules.h"

namespace gramian {

/// A column with at most this many different values could be categories, however few its rows.
constexpr std::size_t few_values = 12;

struct ColumnSpec {
  std::string name;
  ColumnType type = ColumnType::number;
  std::string reason = {};  ///< For the user, such as "an identifier: every value differs".
  std::size_t missing = 0;
  DateOrder date_order = DateOrder::unknown;
  CellRules rules = {};
  /// If there are any, a date is encoded by these cycles alone. They are in days, and not stored.
  std::vector<double> only_cycles = {};
};

std::vector<ColumnSummary> summaries_of(const std::vector<ColumnSpec>& columns);

/// A type for every column but the target, and a warning for each guess that loses something.
/// Throws InputError for a given name that is not there, and for a column that is ambiguous.
std::vector<ColumnSpec> infer_columns(const Table& table, std::string_view target,
                                      const std::map<std::string, ColumnType>& types,
                                      const CellRequest& cells, std::vector<Warning>& warnings);

}  // namespace gramian

#endif
