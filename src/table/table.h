#ifndef GRAMIAN_TABLE_TABLE_H
#define GRAMIAN_TABLE_TABLE_H

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gramian/data.h"

namespace gramian {

/// Trimmed UTF-8 cells from a file, or the numbers of a data frame, where NaN is missing.
struct TableColumn {
  std::string name;
  std::vector<std::string> cells = {};
  std::vector<double> numbers = {};
};

/// Rows as a user gives them, before any column has a type.
struct Table {
  std::string source;  ///< What messages call it.
  std::vector<TableColumn> columns = {};
  /// The features of LIBSVM text, whose only named column is "label".
  std::optional<Rows> features = {};
  /// For each row, the line on which it starts. Empty if the table is not from a file.
  std::vector<std::size_t> lines = {};
  char decimal_mark = '.';
  /// If not, a cell such as 1.234, which either mark would fit, is refused as a number.
  bool decimal_mark_is_known = true;

  [[nodiscard]] std::size_t size() const;
  /// Such as "my.csv, line 7".
  [[nodiscard]] std::string locate(std::size_t row) const;
  /// The column of this name or, failing that, of one that differs only in case, spaces and
  /// underscores. Null if there is none; throws InputError if there are two.
  [[nodiscard]] const TableColumn* find(std::string_view name) const;
  /// As find(), but throws InputError, naming the columns that there are, if there is none.
  [[nodiscard]] const TableColumn& column(std::string_view name) const;
  [[nodiscard]] Table select(std::span<const Index> rows) const;
};

}  // namespace gramian

#endif
