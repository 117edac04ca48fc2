#ifndef GRAMIAN_TABLE_COLUMNS_H
#define GRAMIAN_TABLE_COLUMNS_H

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "table/table.h"

namespace gramian {

enum class ColumnType { number, category, text, sequence, ignored };

std::string_view name_of(ColumnType type);

struct ColumnSpec {
  std::string name;
  ColumnType type = ColumnType::number;
  std::string reason = {};  ///< For the user, such as "an identifier: every value differs".
  std::size_t missing = 0;
};

/// A type for every column but the target. Throws InputError for a name in `overrides` that is not
/// there, and for a column that is ambiguous.
std::vector<ColumnSpec> infer_columns(const Table& table, std::string_view target,
                                      const std::map<std::string, ColumnType>& overrides);

/// A column as numbers, NaN where a cell is missing. Throws InputError, naming the line, for a cell
/// that is neither.
std::vector<double> read_numbers(const Table& table, const TableColumn& column);

/// Whether read_numbers() would succeed.
bool holds_numbers(const Table& table, const TableColumn& column);

/// A column as categories or classes, in a spelling that does not depend on how the table was
/// saved: 1, 1.0 and 1,0 are all "1". Empty where a cell is missing.
std::vector<std::string> read_labels(const Table& table, const TableColumn& column);

}  // namespace gramian

#endif
