#ifndef GRAMIAN_TABLE_COLUMNS_H
#define GRAMIAN_TABLE_COLUMNS_H

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "table/dates.h"
#include "table/table.h"

namespace gramian {

enum class ColumnType { number, category, text, sequence, ignored, date };

std::string_view name_of(ColumnType type);

struct ColumnSpec {
  std::string name;
  ColumnType type = ColumnType::number;
  std::string reason = {};  ///< For the user, such as "an identifier: every value differs".
  std::size_t missing = 0;
  DateOrder date_order = DateOrder::unknown;
};

/// A type for every column but the target. Throws InputError for a name in `overrides` that is not
/// there, and for a column that is ambiguous.
std::vector<ColumnSpec> infer_columns(const Table& table, std::string_view target,
                                      const std::map<std::string, ColumnType>& overrides);

/// A column as numbers, NaN where a cell is missing. Throws InputError, naming the line, for a cell
/// that is neither.
std::vector<double> read_numbers(const Table& table, const TableColumn& column);

/// Whether every cell is a number or missing.
bool holds_numbers(const Table& table, const TableColumn& column);

/// A column as categories or classes, in a spelling that does not depend on how the table was
/// saved: 1, 1.0 and 1,0 are all "1". Empty where a cell is missing. Labels that differ only in
/// case take their commonest spelling, so match those of another table with a LabelIndex.
std::vector<std::string> read_labels(const Table& table, const TableColumn& column);

/// As read_labels(), but no row's spelling depends on the other rows.
std::vector<std::string> read_labels_as_spelled(const Table& table, const TableColumn& column);

/// Throws InputError, naming the line, if a column is numbers but for stray cells or units.
/// Requires a column that does not hold_numbers(). `cure` ends the message.
void refuse_spoilt_numbers(const Table& table, const TableColumn& column, std::string_view cure);

/// Finds a label as it is spelled or, failing that, whatever its case, spacing and final period.
class LabelIndex {
 public:
  explicit LabelIndex(const std::vector<std::string>& labels);
  [[nodiscard]] std::optional<std::size_t> find(const std::string& label) const;

 private:
  std::unordered_map<std::string, std::size_t> exact_;
  std::unordered_map<std::string, std::size_t> loose_;
};

}  // namespace gramian

#endif
