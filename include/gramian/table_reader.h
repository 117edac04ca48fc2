#ifndef GRAMIAN_TABLE_READER_H
#define GRAMIAN_TABLE_READER_H

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gramian/model.h"
#include "gramian/text_cells.h"

namespace gramian {

class InputFile;

/// How to read 01/02/2024.
enum class DateOrder { unknown, day_first, month_first };

/// A column has either trimmed UTF-8 cells or numbers, one for each row. An empty cell or NaN is
/// missing.
struct TableColumn {
  std::string name;
  TextCells cells = {};
  std::vector<double> numbers = {};
  char decimal_mark = '.';
  /// Whether to warn of a number such as 1.234, which the other mark would fit too.
  bool mark_is_doubtful = false;

  /// The cell, or the number as a file would spell it.
  [[nodiscard]] std::string text(std::size_t row) const;
};

/// Rows as a user gives them, before any column has a type.
struct Table {
  std::string source = "the table";  ///< What messages call it.
  std::vector<TableColumn> columns = {};
  /// The features of LIBSVM text, whose only named column is "label".
  std::optional<Rows> features = {};
  /// For each row, the line on which it starts. Empty if the table is not from a file.
  std::vector<std::size_t> lines = {};
  DateOrder date_order = DateOrder::unknown;  ///< As the user gave it, for all the columns.
  bool had_comment_mark = false;  ///< Whether "# " was taken off the first column's name.

  [[nodiscard]] std::size_t size() const;
  /// Such as "my.csv, line 7".
  [[nodiscard]] std::string locate(std::size_t row) const;
  /// The column of this name or, failing that, of one that differs only in case, spaces and
  /// underscores, or else by the "# " before a header. Null if there is none; throws InputError if
  /// there are two.
  [[nodiscard]] const TableColumn* find(std::string_view name) const;
  /// As find(), but throws InputError, naming the columns that there are, if there is none.
  [[nodiscard]] const TableColumn& column(std::string_view name) const;
  /// The result shares the memory of the text cells.
  [[nodiscard]] Table select(std::span<const Index> rows) const;
};

/// What to do about a line that has the shape of a row but seems to be none, such as totals.
enum class DoubtfulRows { refuse, warn, accept };

/// What the user says about a file. The rest is found from its content.
struct TableOptions {
  std::string encoding = "UTF-8";
  std::optional<char> separator = {};
  std::optional<char> decimal_mark = {};
  std::optional<bool> has_header = {};  ///< Without one, the columns are named 1, 2, ...
  bool quoted = true;                   ///< If not, a quote is ordinary text.
  /// Whether a header that is one cell short lacks the first name, as R's does, or the last.
  bool row_names = true;
  DateOrder date_order = DateOrder::unknown;
  DoubtfulRows doubtful_rows = DoubtfulRows::refuse;
  /// Columns that the header is known to have, which helps to find it.
  std::vector<std::string> expected_columns = {};
  /// Whether one decimal mark is found for the whole file, and not one for each column.
  bool one_decimal_mark = false;
};

/// Reads CSV, TSV or LIBSVM text in batches. Faults throw InputError, naming the file and the line.
class TableReader {
 public:
  /// The file may be compressed with gzip, bzip2 or xz. Throws FileError if it cannot be read.
  explicit TableReader(const std::filesystem::path& path, const TableOptions& options = {});
  /// For the other inputs of front/files.h.
  TableReader(InputFile file, const TableOptions& options);
  ~TableReader();

  /// Up to `rows` more rows; none at the end. Every batch has all the columns.
  Table read(std::size_t rows);
  Table read_all();

  /// For the user, such as "CSV, separated by ';', with decimal commas; header on line 3".
  [[nodiscard]] std::string description() const;

  /// What the user should know about the header and the rows so far.
  [[nodiscard]] std::vector<Warning> warnings() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

/// A table of numbers, with or without a header and a first column of row names.
Rows read_matrix(InputFile file, TableOptions options, std::vector<Warning>& warnings);

}  // namespace gramian

#endif
