#include "table/read/csv_records.h"

#include <csv.h>
#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <new>
#include <utility>

#include "table/cells/cells.h"
#include "table/read/decoded_lines.h"

namespace gramian {
namespace {

struct Cells {
  std::vector<std::string> cells;
  bool ended = false;
  bool failed = false;
  bool skip_empty = false;
  std::exception_ptr exception;  ///< It must not pass through libcsv.
};

void on_cell(void* text, std::size_t size, void* state) {
  auto& out = *static_cast<Cells*>(state);
  if ((out.skip_empty && size == 0) || out.cells.size() > max_table_columns) return;
  try {
    out.cells.emplace_back(trim({static_cast<const char*>(text), size}));
  } catch (...) {
    out.exception = std::current_exception();
  }
}

void on_end(int /*terminator*/, void* state) { static_cast<Cells*>(state)->ended = true; }

/// Parses the text and a line end. Unless strict, a quote within an unquoted cell, as in 5'10", is
/// text.
Cells split(std::string_view text, const Dialect& dialect, bool strict) {
  // Bytes that UTF-8 never has.
  constexpr unsigned char no_separator = 0xFE;
  constexpr unsigned char no_quote = 0xFF;
  csv_parser parser;
  csv_init(&parser, strict ? CSV_STRICT : 0);
  csv_set_delim(&parser,
                dialect.separator ? static_cast<unsigned char>(*dialect.separator) : no_separator);
  if (!dialect.quoted) csv_set_quote(&parser, no_quote);
  csv_set_blk_size(&parser, text.size() + 2);
  Cells out;
  out.skip_empty = dialect.separator == ' ';
  for (const std::string_view part : {text, std::string_view("\n")}) {
    out.failed = out.failed ||
                 csv_parse(&parser, part.data(), part.size(), on_cell, on_end, &out) != part.size();
  }
  const bool out_of_memory = csv_error(&parser) == CSV_ENOMEM;
  csv_free(&parser);
  if (out_of_memory) throw std::bad_alloc();
  if (out.exception) std::rethrow_exception(out.exception);
  return out;
}

/// What split() gives for a line without quotes, in a third of the time.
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
    parsed = is_simple ? split_unquoted(text, separator) : split(text, dialect_, false);
    if (!parsed.ended) {
      // A record of several lines must quote strictly, or a stray quote could swallow rows.
      if (split(text, dialect_, true).failed) refuse_quotes();
      in_quotes_ = true;
      open_text_ = text;
      return std::nullopt;
    }
  } else {
    open_text_.append("\n").append(text);
    if (open_text_.size() > DecodedLines::max_line_bytes) refuse_quotes();
    if (!has_odd_quotes(text)) return std::nullopt;
    in_quotes_ = false;
    parsed = split(open_text_, dialect_, true);
    if (parsed.failed || !parsed.ended) refuse_quotes();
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
