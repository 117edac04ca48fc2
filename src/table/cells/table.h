#ifndef GRAMIAN_TABLE_CELLS_TABLE_H
#define GRAMIAN_TABLE_CELLS_TABLE_H

#include <string>
#include <string_view>
#include <vector>

#include "gramian/table_reader.h"

namespace gramian {

/// Such as "my.csv, line 7: 'abc' in the column 'size'".
std::string describe_cell(const Table& table, const TableColumn& column, std::size_t row);

/// The column's cells, or its numbers as a file would spell them.
TextCells as_text(const TableColumn& column);

/// The first column, if `name` differs from its name only by the header's "# ". That may be NumPy's
/// comment mark or a part of the name, so the column answers to both.
const TableColumn* find_by_comment_mark(const Table& table, std::string_view name);

[[noreturn]] void refuse_missing_column(const Table& table, std::string_view name);

/// The rows that have more than empty cells.
std::vector<Index> filled_rows(const Table& table);

/// Throws InputError unless each column has a cell, or else a number, for every row.
void check_lengths(const Table& table);

}  // namespace gramian

#endif
