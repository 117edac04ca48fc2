#include "gramian/table_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <iterator>
#include <limits>
#include <map>
#include <utility>

#include "gramian/error.h"
#include "io/libsvm/sparse_lines.h"
#include "table/cells/cells.h"
#include "table/cells/numbers.h"
#include "table/cells/unicode_text.h"
#include "table/read/csv_records.h"
#include "table/read/decimal_marks.h"
#include "table/read/decoded_lines.h"
#include "table/read/non_data_rows.h"
#include "table/read/other_formats.h"
#include "table/read/table_layout.h"

namespace gramian {
namespace {

constexpr std::size_t sample_lines = 5000;
constexpr std::size_t sample_bytes = std::size_t{1} << 20;

void check(const TableOptions& options) {
  if (options.decimal_mark && options.decimal_mark != '.' && options.decimal_mark != ',') {
    throw InputError("--decimal is either . or ,");
  }
  const char separator = options.separator.value_or(',');
  if (separator == '"' || (separator != '\t' && (separator < ' ' || separator > '~'))) {
    throw InputError("--separator is a tab or a printable ASCII character other than a quote");
  }
}

std::string separator_name(char separator) {
  return separator == '\t' ? "tabs" : separator == ' ' ? "spaces" : fmt::format("'{}'", separator);
}

}  // namespace

class TableReader::State {
 public:
  State(InputFile file, const TableOptions& options)
      : lines_(std::move(file), options.encoding), options_(options) {
    check(options);
    for (std::size_t bytes = 0;
         sample_.size() < sample_lines && (bytes < sample_bytes || sample_.size() < 4);) {
      const std::optional<std::string_view> line = lines_.next();
      if (!line) break;
      bytes += sample_.emplace_back(*line).size();
    }
    refuse_arff(sample_, lines_.name());
    if (!options.separator && !options.has_header.value_or(false))
      libsvm_labels_ = find_libsvm_labels(sample_);
    if (libsvm_labels_) return;
    layout_ = find_layout(sample_, lines_.name(), options);
    splitter_ = RecordSplitter(lines_.name(), layout_.dialect);
    line_ = layout_.first_line - 1;
    if (layout_.header_line > 0) header_ = next_record().value_or(Record{}).cells;
    const std::optional<char> separator = layout_.dialect.separator;
    non_data_ = NonDataRows(header_, options.decimal_mark.value_or(separator == ';' ? ',' : '.'));
    decimal_marks_ = DecimalMarks(separator, options.decimal_mark, layout_.file_mark);
    warnings_ = layout_.warnings;
    needed_cells_ = layout_.names.size();
    while (needed_cells_ > 1 && layout_.names[needed_cells_ - 1].empty()) --needed_cells_;
  }

  Table read(std::size_t rows) { return libsvm_labels_ ? read_libsvm(rows) : read_delimited(rows); }

  [[nodiscard]] std::string description() const {
    if (libsvm_labels_) return *libsvm_labels_ ? "LIBSVM text" : "LIBSVM text without labels";
    const std::optional<char> separator = layout_.dialect.separator;
    std::string text = !separator          ? "CSV of one column"
                       : separator == '\t' ? "TSV"
                       : separator == ','  ? "CSV"
                                           : "CSV, separated by " + separator_name(*separator);
    if (decimal_marks_.are_commas()) text += ", with decimal commas";
    if (layout_.header_line == 0) return text + "; no header, so the columns are named 1, 2, ...";
    if (layout_.header_line > 1) text += fmt::format("; header on line {}", layout_.header_line);
    return text;
  }

  [[nodiscard]] const std::vector<Warning>& warnings() const { return warnings_; }

 private:
  std::optional<std::string_view> next_line() {
    if (line_ < sample_.size()) return sample_[line_++];
    const std::optional<std::string_view> line = lines_.next();
    if (line) ++line_;
    return line;
  }

  std::optional<Record> next_record() {
    while (const std::optional<std::string_view> line = next_line()) {
      if (std::optional<Record> record = splitter_.add_line(*line, line_)) return record;
    }
    splitter_.finish();
    return std::nullopt;
  }

  /// Reads on to the next row that has a value, so that the last one is known as such. Rows of
  /// empty cells are rows too, and in a table of one column so are the blank lines before a row.
  void read_ahead() {
    const bool one_column = layout_.names.size() == 1;
    std::vector<std::size_t> blank_lines;
    while (std::optional<Record> record = next_record()) {
      if (record->cells.empty()) {
        if (one_column) blank_lines.push_back(record->line);
        continue;
      }
      for (const std::size_t line : std::exchange(blank_lines, {})) ahead_.push_back({{""}, line});
      if (ahead_.emplace_back(std::move(*record)).filled() > 0) return;
    }
  }

  /// Of each cause, only the first few lines are named.
  void warn(std::size_t line, std::string_view cause, std::string_view rest) {
    constexpr std::size_t most_named = 3;
    const std::size_t count = ++doubts_[std::string(cause)];
    if (count > most_named) return;
    warnings_.push_back({Warning::Kind::data,
                         fmt::format("{}, line {}: {}{}{}", lines_.name(), line, cause, rest,
                                     count == most_named ? " (later cases are not named)" : "")});
  }

  void doubt_row(const Record& row, const NonDataRows::Suspicion& suspicion) {
    const DoubtfulRows policy = options_.doubtful_rows;
    if (policy == DoubtfulRows::refuse && suspicion.is_strong) {
      refuse_line(lines_.name(), row.line,
                  fmt::format("{}; remove the line, or give --all-rows to take it as a row",
                              suspicion.cause));
    }
    if (policy == DoubtfulRows::refuse || (policy == DoubtfulRows::warn && suspicion.is_strong)) {
      warn(row.line, suspicion.cause,
           ", but it is taken as a row; remove the line, or confirm it with --all-rows");
    }
  }

  void check_shape(const Record& row) {
    const std::vector<std::string>& names = layout_.names;
    const auto refuse_width = [&](std::string_view cure) {
      refuse_line(lines_.name(), row.line,
                  fmt::format("the row that starts with {} has {} cell{} where the {} has {}; {}",
                              quote_cell(row.first_value()), row.cells.size(),
                              row.cells.size() == 1 ? "" : "s",
                              header_.empty() ? "first row" : "header", needed_cells_, cure));
    };
    if (row.cells.size() < needed_cells_) refuse_width("complete it, or remove it if it is a note");
    for (std::size_t k = 0; k < row.cells.size(); ++k) {
      if (row.cells[k].empty() || (k < names.size() && !names[k].empty())) continue;
      if (k >= names.size())
        refuse_width("quote cells that hold the separator, or give --separator");
      if (options_.doubtful_rows == DoubtfulRows::accept) {
        warn(row.line, fmt::format("column {} has no name", k + 1),
             fmt::format(", so {} is left out; name the column to use it",
                         quote_cell(row.cells[k])));
        continue;
      }
      refuse_line(
          lines_.name(), row.line,
          fmt::format("{} is in column {}, which has no name and was empty until here; name "
                      "the column, remove the value, or give --all-rows to leave the value out",
                      quote_cell(row.cells[k]), k + 1));
    }
    if (row.last_quoted_line == 0) return;
    warn(row.line, "a quoted cell takes in lines that look like rows",
         fmt::format(", up to line {}; give --no-quotes if the quotes are ordinary text",
                     row.last_quoted_line));
  }

  Table read_delimited(std::size_t rows) {
    Table table = {.source = lines_.name(),
                   .date_order = options_.date_order,
                   .had_comment_mark = layout_.had_comment_mark};
    for (const std::string& name : layout_.names) {
      if (!name.empty()) table.columns.push_back({name});
    }
    if (ahead_.empty()) read_ahead();
    while (table.lines.size() < rows && !ahead_.empty()) {
      Record row = std::move(ahead_.front());
      ahead_.pop_front();
      const bool is_empty = row.filled() == 0;
      if (is_empty) row.cells.resize(needed_cells_);
      check_shape(row);
      if (ahead_.empty()) read_ahead();
      const bool is_last = ahead_.empty() || ahead_.back().filled() == 0;
      if (const auto suspicion = is_empty ? std::nullopt : non_data_.check(row, is_last)) {
        doubt_row(row, *suspicion);
      }
      auto column = table.columns.begin();
      for (std::size_t k = 0; k < needed_cells_; ++k) {
        if (!layout_.names[k].empty()) (column++)->cells.push_back(row.cells[k]);
      }
      table.lines.push_back(row.line);
    }
    decimal_marks_.assign(table);
    return table;
  }

  /// An index is its own column, so every batch and every file agrees, from whichever it counts.
  Table read_libsvm(std::size_t rows) {
    const LineFormat format = {.leading_numbers = libsvm_labels_ == true ? 1U : 0U};
    Table table = {.source = lines_.name(), .columns = {{"label"}}};
    SparseLines all;
    SparseLines one;
    std::string text;
    while (table.lines.size() < rows) {
      const std::optional<std::string_view> line = next_line();
      if (!line) break;
      try {
        parse_sparse_lines(text.assign(*line).append("\n"), format, one);
      } catch (const InputError& cause) {
        refuse_line(lines_.name(), line_,
                    fmt::format("{}; if the file is not LIBSVM text, give --header or --separator",
                                cause.what()));
      }
      if (one.rows() == 0) continue;
      all.indices.insert(all.indices.end(), one.indices.begin(), one.indices.end());
      all.values.insert(all.values.end(), one.values.begin(), one.values.end());
      all.offsets.push_back(static_cast<std::int64_t>(all.indices.size()));
      all.columns = std::max(all.columns, one.columns);
      table.columns[0].numbers.push_back(
          one.leading.empty() ? std::numeric_limits<double>::quiet_NaN() : one.leading[0]);
      table.lines.push_back(line_);
    }
    table.features = Rows::sparse(std::move(all.offsets), std::move(all.indices),
                                  std::move(all.values), all.columns);
    return table;
  }

  DecodedLines lines_;
  TableOptions options_;
  std::vector<std::string> sample_;
  std::size_t line_ = 0;  ///< The number of the last line that was taken.
  std::optional<bool> libsvm_labels_;
  TableLayout layout_;
  RecordSplitter splitter_ = {"", {}};
  std::vector<std::string> header_;
  std::size_t needed_cells_ = 0;
  std::deque<Record> ahead_;
  NonDataRows non_data_;
  DecimalMarks decimal_marks_ = {{}, {}};
  std::vector<Warning> warnings_;
  std::map<std::string, std::size_t, std::less<>> doubts_;  ///< How often each has come up.
};

TableReader::TableReader(InputFile file, const TableOptions& options)
    : state_(std::make_unique<State>(std::move(file), options)) {}

TableReader::TableReader(const std::filesystem::path& path, const TableOptions& options)
    : TableReader(InputFile(path), options) {}

TableReader::~TableReader() = default;

Table TableReader::read(std::size_t rows) { return state_->read(rows); }

Table TableReader::read_all() { return read(std::numeric_limits<std::size_t>::max()); }

std::string TableReader::description() const { return state_->description(); }

std::vector<Warning> TableReader::warnings() const { return state_->warnings(); }

Rows read_matrix(InputFile file, TableOptions options, std::vector<Warning>& warnings) {
  options.one_decimal_mark = true;  // All the entries are values of one quantity.
  TableReader reader(std::move(file), options);
  Table table = reader.read_all();
  std::ranges::copy(reader.warnings(), std::back_inserter(warnings));
  if (table.features) throw InputError(table.source + " is LIBSVM text, not a matrix");
  table = table.select(filled_rows(table));
  if (table.size() == 0) throw InputError(table.source + " has no rows");
  const TableColumn& first = table.columns[0];
  const bool has_row_names = table.columns.size() > 1 &&
                             (first.name == "Unnamed: 0" || holds_bracketed_labels(first, {}) ||
                              std::none_of(first.cells.begin(), first.cells.end(), is_number));
  const auto columns = std::span(table.columns).subspan(has_row_names ? 1 : 0);
  std::vector<double> values(table.size() * columns.size());
  std::vector<Warning> doubts;
  for (std::size_t k = 0; k < columns.size(); ++k) {
    const CellRules rules = {.unit = find_unit(columns[k], {})};
    const std::vector<double> numbers = read_numbers(table, columns[k], rules, doubts);
    for (std::size_t row = 0; row < numbers.size(); ++row) {
      if (std::isnan(numbers[row])) {
        throw InputError(fmt::format("{}: the column {} has no value, and a matrix needs all",
                                     table.locate(row), quote_cell(columns[k].name)));
      }
      values[row * columns.size() + k] = numbers[row];
    }
  }
  // Every column of a matrix would give the same warning.
  if (!doubts.empty()) warnings.push_back(doubts[0]);
  return Rows::dense(std::move(values), columns.size());
}

}  // namespace gramian
