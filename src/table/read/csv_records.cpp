#include "table/read/csv_records.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "table/cells/cells.h"
#include "table/read/decoded_lines.h"

namespace gramian {
namespace {

struct Cells {
  std::vector<std::string> cells;
  bool ended = false;  ///< False if the last cell opens a quote that it does not close.
  /// Whether a quote stands where the standard for CSV allows none, as in 5'10". It counts as text.
  bool has_stray_quote = false;
};

/// Takes cells from the start of a record's text.
class CellCutter {
 public:
  CellCutter(std::string_view text, const Dialect& dialect)
      : text_(text), separator_(dialect.separator.value_or('\n')), quoted_(dialect.quoted) {}

  Cells cut_all() && {
    while (const std::optional<std::string> cell = take_cell()) {
      const bool is_gap = separator_ == ' ' && cell->empty();
      if (!is_gap && out_.cells.size() <= max_table_columns) out_.cells.emplace_back(trim(*cell));
      out_.ended = text_.empty();
      if (out_.ended) break;
      text_.remove_prefix(1);
    }
    return std::move(out_);
  }

 private:
  std::string_view take(std::size_t size) {
    const std::string_view taken = text_.substr(0, size);
    text_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view take_blanks() {
    return take(text_.find_first_not_of(separator_ == ' '    ? "\t"
                                        : separator_ == '\t' ? " "
                                                             : " \t"));
  }

  /// Stops before the separator. Nothing if the text ends within quotes.
  std::optional<std::string> take_cell() {
    take_blanks();
    if (quoted_ && text_.starts_with('"')) return take_quoted_cell();
    const std::string_view cell = take(text_.find(separator_));
    if (quoted_ && cell.find('"') != std::string_view::npos) out_.has_stray_quote = true;
    return std::string(cell);
  }

  std::optional<std::string> take_quoted_cell() {
    take(1);
    std::string cell;
    while (true) {
      cell += take(text_.find('"'));
      if (take(1).empty()) return std::nullopt;
      const std::string_view blanks = take_blanks();
      if (text_.empty() || text_.starts_with(separator_)) return cell;
      cell.append("\"").append(blanks);
      if (blanks.empty() && text_.starts_with('"')) {
        take(1);  // Two quotes stand for one.
      } else {
        out_.has_stray_quote = true;
      }
    }
  }

  std::string_view text_;
  char separator_;
  bool quoted_;
  Cells out_;
};

Cells split(std::string_view text, const Dialect& dialect) {
  return CellCutter(text, dialect).cut_all();
}

/// What split() gives for a line without quotes, in less time.
Cells split_unquoted(std::string_view text, char separator) {
  Cells out;
  out.ended = true;
  const auto separators = static_cast<std::size_t>(std::ranges::count(text, separator));
  out.cells.resize(std::min(separators, max_table_columns) + 1);
  for (std::string& cell : out.cells) {
    const std::size_t end = std::min(text.find(separator), text.size());
    cell = trim(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return out;
}

bool has_odd_quotes(std::string_view text) {
  return std::count(text.begin(), text.end(), '"') % 2 == 1;
}

/// Whether each line of a record has as many separators as the whole record needs.
bool lines_could_be_rows(std::string_view text, const Dialect& dialect, std::size_t cells) {
  std::size_t lines = 0;
  for (std::size_t start = 0; start < text.size(); ++lines) {
    const std::string_view line = text.substr(start, text.find('\n', start) - start);
    const auto separators = std::ranges::count(line, dialect.separator.value_or('\n'));
    if (!line.empty() && static_cast<std::size_t>(separators) + 1 != cells) return false;
    start += line.size() + 1;
  }
  // Two lines of prose may have the right number of commas by chance, but hardly of tabs.
  return lines > 2 || dialect.separator == '\t';
}

}  // namespace

std::size_t Record::filled() const {
  return static_cast<std::size_t>(std::count_if(
      cells.begin(), cells.end(), [](const std::string& cell) { return !cell.empty(); }));
}

std::string_view Record::first_value() const {
  for (const std::string& cell : cells) {
    if (!cell.empty()) return cell;
  }
  return {};
}

RecordSplitter::RecordSplitter(std::string source, Dialect dialect)
    : source_(std::move(source)), dialect_(dialect) {}

std::optional<Record> RecordSplitter::add_line(std::string_view text, std::size_t line) {
  Cells parsed;
  std::size_t last_quoted_line = 0;
  if (!in_quotes_) {
    first_line_ = line;
    if (text.find_first_not_of(dialect_.separator == '\t' ? " " : " \t") ==
        std::string_view::npos) {
      return Record{.line = line};
    }
    const char separator = dialect_.separator.value_or(' ');
    const bool is_simple = separator != ' ' && text.find('"') == std::string_view::npos;
    parsed = is_simple ? split_unquoted(text, separator) : split(text, dialect_);
    if (!parsed.ended) {
      // A record of several lines must quote strictly, or a stray quote could swallow rows.
      if (parsed.has_stray_quote) refuse_quotes();
      in_quotes_ = true;
      open_text_ = text;
      return std::nullopt;
    }
  } else {
    open_text_.append("\n").append(text);
    if (open_text_.size() > DecodedLines::max_line_bytes) refuse_quotes();
    if (!has_odd_quotes(text)) return std::nullopt;
    in_quotes_ = false;
    parsed = split(open_text_, dialect_);
    if (parsed.has_stray_quote || !parsed.ended) refuse_quotes();
    if (lines_could_be_rows(open_text_, dialect_, parsed.cells.size())) last_quoted_line = line;
  }
  if (parsed.cells.size() > max_table_columns) {
    refuse_line(
        source_, first_line_,
        fmt::format("there are more columns than the limit of {}; LIBSVM text can hold more",
                    max_table_columns));
  }
  return Record{std::move(parsed.cells), first_line_, last_quoted_line};
}

void RecordSplitter::finish() const {
  if (in_quotes_) refuse_quotes();
}

void RecordSplitter::refuse_quotes() const {
  refuse_line(
      source_, first_line_,
      R"(a cell starts with a quote (") but does not end with one; close it, and write a quote within a quoted cell as "", or give --no-quotes if quotes are ordinary text)");
}

}  // namespace gramian
