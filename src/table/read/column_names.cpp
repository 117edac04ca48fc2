#include "table/read/column_names.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "table/cells/cells.h"
#include "table/cells/unicode_text.h"

namespace gramian {
namespace {

/// NumPy's savetxt writes the header as a comment, after "# ". Before several words, as in
/// "# of rooms", the sign stays a part of the name.
void drop_comment_mark(std::span<const Record> rows, TableLayout& layout) {
  std::vector<std::string>& names = layout.names;
  if (layout.dialect.separator == ' ' && names.size() > 1 && names[0] == "#") {
    layout.had_comment_mark = rows.empty() || rows[0].cells.size() < names.size();
    if (layout.had_comment_mark) names.erase(names.begin());
    return;
  }
  std::string bare(without_comment_mark(names[0]));
  const auto is_alike = [key = name_key(bare)](const std::string& name) {
    return name_key(name) == key;
  };
  if (bare.find(' ') != std::string::npos || std::ranges::any_of(names, is_alike)) return;
  names[0] = std::move(bare);
  layout.had_comment_mark = true;
}

bool has_value(std::span<const Record> rows, std::size_t column) {
  return std::ranges::any_of(rows, [column](const Record& row) {
    return column < row.cells.size() && !row.cells[column].empty();
  });
}

/// R writes a different name before each row, and no cell for those in the header.
bool start_with_row_names(std::span<const Record> rows, std::size_t names) {
  std::unordered_set<std::string_view> seen;
  const auto is_named = [&](const Record& row) {
    return row.cells.size() == names + 1 && !row.cells[0].empty() &&
           seen.insert(row.cells[0]).second;
  };
  return has_value(rows, names) && std::ranges::all_of(rows, is_named);
}

/// The second column of a name becomes NAME.1, and so on. Gives the new names, in quotes.
std::vector<std::string> number_repeats(std::vector<std::string>& names) {
  std::unordered_set<std::string> taken(names.begin(), names.end());
  std::unordered_map<std::string, std::size_t> repeats;
  std::vector<std::string> numbered;
  for (std::string& name : names) {
    const auto [entry, is_first] = repeats.try_emplace(name, 0);
    if (is_first || name.empty()) continue;
    do {
      name = fmt::format("{}.{}", entry->first, ++entry->second);
    } while (!taken.insert(name).second);
    numbered.push_back(quote_cell(name));
  }
  return numbered;
}

}  // namespace

void name_columns(std::span<const Record> rows, const Record* header, const std::string& source,
                  bool row_names, TableLayout& layout) {
  std::vector<std::string>& names = layout.names;
  if (header == nullptr) {
    names.resize(rows[0].cells.size());
    for (std::size_t k = 0; k < names.size(); ++k) {
      if (k + 1 < names.size() || has_value(rows, k)) names[k] = std::to_string(k + 1);
    }
    return;
  }
  const auto warn = [&](std::string_view message) {
    layout.warnings.push_back(
        {Warning::Kind::data, fmt::format("{}, line {}: {}", source, header->line, message)});
  };
  names = header->cells;
  drop_comment_mark(rows, layout);
  if (!row_names) {
    if (has_value(rows, names.size())) names.emplace_back();
  } else if (start_with_row_names(rows, names.size())) {
    layout.had_comment_mark = false;
    names.emplace(names.begin());
    warn(fmt::format(
        "the header has one cell fewer than the rows, so their first cells, such as {}, are taken "
        "for row names, as R writes them; give --no-row-names if it is the last column that has "
        "no name",
        quote_cell(rows[0].cells[0])));
  }
  for (std::size_t k = 0; k < names.size(); ++k) {
    if (names[k].empty() && has_value(rows, k)) names[k] = fmt::format("Unnamed: {}", k);
  }
  if (const std::vector<std::string> numbered = number_repeats(names); !numbered.empty()) {
    warn(
        fmt::format("repeated names are numbered, as {}; such a column is used like any other, "
                    "even beside a target of its name, unless it is given to --ignore",
                    fmt::join(numbered, ", ")));
  }
}

}  // namespace gramian
