#include "table/cells/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "data/arrays.h"
#include "gramian/error.h"
#include "table/cells/cells.h"
#include "table/cells/unicode_text.h"

namespace gramian {
namespace {

template <class Matches>
const TableColumn* only_column(const Table& table, Matches matches) {
  const auto first = std::find_if(table.columns.begin(), table.columns.end(), matches);
  if (first == table.columns.end()) return nullptr;
  const auto second = std::find_if(first + 1, table.columns.end(), matches);
  if (second == table.columns.end()) return &*first;
  throw InputError(fmt::format("{} has two columns named {}; rename one", table.source,
                               quote_cell(first->name)));
}

}  // namespace

std::string TableColumn::text(std::size_t row) const {
  if (cells.empty()) return shortest_text(numbers[row]);
  return cells[row];
}

TextCells as_text(const TableColumn& column) {
  TextCells cells = column.cells;
  for (const double number : column.numbers) cells.push_back(shortest_text(number));
  return cells;
}

std::size_t Table::size() const {
  if (features) return features->size();
  return columns.empty() ? lines.size()
                         : std::max(columns[0].cells.size(), columns[0].numbers.size());
}

std::string Table::locate(std::size_t row) const {
  return lines.empty() ? fmt::format("{}, row {}", source, row)
                       : fmt::format("{}, line {}", source, lines[row]);
}

std::string describe_cell(const Table& table, const TableColumn& column, std::size_t row) {
  return fmt::format("{}: {} in the column {}", table.locate(row), quote_cell(column.text(row)),
                     quote_cell(column.name));
}

void check_lengths(const Table& table) {
  if (!table.lines.empty() && table.lines.size() != table.size())
    throw InputError(table.source + " must have a line number for every row, or for none");
  for (const auto& [name, cells, numbers, mark, doubt] : table.columns) {
    if (cells.size() + numbers.size() == table.size() && (cells.empty() || numbers.empty()))
      continue;
    throw InputError(fmt::format(
        "{} has {} rows by its first column, but its column {} has {} cells and {} numbers",
        table.source, table.size(), quote_cell(name), cells.size(), numbers.size()));
  }
}

const TableColumn* Table::find(std::string_view name) const {
  const auto* exact = only_column(*this, [&](const TableColumn& c) { return c.name == name; });
  if (exact != nullptr) return exact;
  const std::string key = name_key(name);
  const auto* alike =
      only_column(*this, [&](const TableColumn& c) { return name_key(c.name) == key; });
  return alike != nullptr ? alike : find_by_comment_mark(*this, name);
}

const TableColumn* find_by_comment_mark(const Table& table, std::string_view name) {
  if (table.columns.empty()) return nullptr;
  const std::string& first = table.columns[0].name;
  const std::string_view bare = without_comment_mark(first);
  if (!table.had_comment_mark && bare == first) return nullptr;
  return name_key(without_comment_mark(name)) == name_key(bare) ? table.columns.data() : nullptr;
}

const TableColumn& Table::column(std::string_view name) const {
  if (const TableColumn* found = find(name)) return *found;
  refuse_missing_column(*this, name);
}

void refuse_missing_column(const Table& table, std::string_view name) {
  constexpr std::size_t most_listed = 30;
  std::string names;
  for (std::size_t k = 0; k < std::min(table.columns.size(), most_listed); ++k) {
    names += (k == 0 ? "" : ", ") + quote_cell(table.columns[k].name);
  }
  if (table.columns.size() > most_listed)
    names += fmt::format(" and {} more", table.columns.size() - most_listed);
  const bool unsplit =
      !table.lines.empty() && table.columns.size() == 1 && names.find(' ') != std::string::npos;
  if (unsplit) names += ", as one column (--separator space cuts lines at spaces)";
  const bool numbered =
      !table.lines.empty() && !table.columns.empty() && table.columns[0].name == "1";
  throw InputError(fmt::format("{} has no column {}; it has {}{}", table.source, quote_cell(name),
                               names.empty() ? "none" : names,
                               table.features ? ", since it is LIBSVM text"
                               : numbered
                                   ? ", since no header was found (--header says that there is one)"
                                   : ""));
}

std::vector<Index> filled_rows(const Table& table) {
  std::vector<Index> rows;
  for (std::size_t row = 0; row < table.size(); ++row) {
    const auto is_empty = [row](const TableColumn& one) { return one.text(row).empty(); };
    if (table.features || !std::ranges::all_of(table.columns, is_empty))
      rows.push_back(static_cast<Index>(row));
  }
  return rows;
}

Table Table::select(std::span<const Index> rows) const {
  check_lengths(*this);
  for (const Index row : rows) {
    if (row < 0 || std::cmp_greater_equal(row, size()))
      throw InputError(fmt::format("{} has no row {}", source, row));
  }
  Table result = {.source = source,
                  .lines = gather(lines, rows),
                  .date_order = date_order,
                  .had_comment_mark = had_comment_mark};
  const auto shared_rows = std::make_shared<const std::vector<Index>>(rows.begin(), rows.end());
  for (const TableColumn& column : columns) {
    result.columns.push_back({column.name, column.cells.select(shared_rows),
                              gather(column.numbers, rows), column.decimal_mark,
                              column.mark_is_doubtful});
  }
  if (features) result.features = features->select(rows);
  return result;
}

}  // namespace gramian
