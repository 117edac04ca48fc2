#include "table/encode/column_warnings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "table/cells/cells.h"
#include "table/cells/dates.h"
#include "table/cells/labels.h"
#include "table/cells/numbers.h"
#include "table/cells/unicode_text.h"
#include "table/encode/columns.h"
#include "table/encode/placeholders.h"

namespace gramian {
namespace {

constexpr std::size_t most_warnings_of_a_topic = 5;
constexpr std::size_t most_named_columns = 100;
/// A flag that is cut short could not be copied.
constexpr std::size_t longest_flag = 300;

bool is_common(std::size_t rows, const Table& table) {
  return rows > 1 && 50 * rows >= table.size();
}

/// The first row with a value or, if there is none, the first that is not empty.
std::size_t example_row(const Table& table, const TableColumn& column, const CellRules& rules) {
  std::optional<std::size_t> filled;
  for (std::size_t row = 0; row < table.size(); ++row) {
    const std::string cell = column.text(row);
    if (!rules.lacks_number(cell)) return row;
    if (!filled && !cell.empty()) filled = row;
  }
  return filled.value_or(0);
}

std::string missing_flag(const TableColumn& column, std::size_t row) {
  return "--missing " +
         quote_cell(fmt::format("{}={}", column.name, column.text(row)), longest_flag);
}

bool is_word(std::string_view cell) {
  return std::ranges::all_of(cell, [](char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; });
}

bool has_four_digits(std::string_view cell) {
  const auto is_digit = [](char c, char /*any*/) { return c >= '0' && c <= '9'; };
  return std::search_n(cell.begin(), cell.end(), 4, '0', is_digit) != cell.end();
}

}  // namespace

void ColumnWarnings::add(const std::string& topic, const TableColumn& column, std::string message) {
  Topic& state = topics_[topic];
  if (state.told++ < most_warnings_of_a_topic) {
    warnings_.push_back({Warning::Kind::data, std::move(message)});
  } else {
    state.other_columns.push_back(quote_cell(column.name));
  }
}

void ColumnWarnings::finish() {
  for (auto& [topic, state] : topics_) {
    std::vector<std::string>& names = state.other_columns;
    if (names.empty()) continue;
    const std::size_t count = names.size();
    names.resize(std::min(count, most_named_columns));
    warnings_.push_back({Warning::Kind::data,
                         fmt::format("{}: {} in {} more column{}, with the same cure: {}{}",
                                     table_.source, topic, count, count == 1 ? "" : "s",
                                     fmt::join(names, ", "), count > names.size() ? ", ..." : "")});
  }
  topics_.clear();
}

void ColumnWarnings::left_out(const TableColumn& column, const CellRules& rules,
                              std::string_view reason, std::string_view cure) {
  if (table_.size() == 0) return;
  const std::size_t row = example_row(table_, column, rules);
  add(fmt::format("the values are left out ({})", reason), column,
      fmt::format("{}: the column {}, which holds {}, is left out ({}); {}, and --ignore leaves it "
                  "out without a warning",
                  table_.locate(row), quote_cell(column.name), quote_cell(column.text(row)), reason,
                  cure));
}

void ColumnWarnings::may_be_identifier(const TableColumn& column, const CellRules& rules,
                                       std::string_view reason) {
  const std::size_t row = example_row(table_, column, rules);
  add("what may be an identifier is used", column,
      fmt::format("{}: the column {}, which holds {}, is used though it may be an identifier ({}); "
                  "--ignore leaves it out, and --number, --category or --text confirms it, "
                  "whichever suits its cells",
                  table_.locate(row), quote_cell(column.name), quote_cell(column.text(row)),
                  reason));
}

void ColumnWarnings::check_spellings(const TableColumn& column, const CellRules& rules,
                                     bool are_classes) {
  const TextCells labels = read_labels_as_spelled(column, rules);
  std::vector<Respelling> merged = find_respellings(labels, rules);
  std::erase_if(merged, [&](const Respelling& one) { return one.is_rare && !are_classes; });
  if (merged.empty()) return;
  constexpr std::size_t most_examples = 4;
  std::string others;
  for (std::size_t k = 1; k < std::min(merged.size(), most_examples); ++k) {
    others += fmt::format(", {} for {}", quote_cell(merged[k].from), quote_cell(merged[k].to));
  }
  if (merged.size() > most_examples) others += ", and so on";
  const auto row =
      static_cast<std::size_t>(std::ranges::find(labels, merged[0].from) - labels.begin());
  add("spellings are merged", column,
      fmt::format("{} is taken for {}{}; --literal {} keeps every spelling apart",
                  describe_cell(table_, column, row), quote_cell(merged[0].to), others,
                  quote_cell(column.name)));
}

void ColumnWarnings::check_missing_words(const TableColumn& column, const CellRules& rules,
                                         bool among_numbers) {
  std::map<std::string, std::size_t> counts;
  for (const Index row : rows_to_read_as_text(column, rules)) {
    const std::string cell = column.cells[row];
    if (among_numbers ? rules.lacks_number(cell) : rules.lacks_label(cell)) ++counts[cell];
  }
  for (const auto& [spelling, rows] : counts) {
    if (spelling.empty() || !is_common(rows, table_) || rules.is_named_missing(spelling)) continue;
    // Among numbers, "none" and a dash may mean 0, but NA cannot. Among categories, NA may be a
    // name, and any spelling may mean something else than another one beside it.
    const bool may_be_a_value =
        among_numbers ? !is_missing_label(spelling) : is_word(spelling) || counts.size() > 1;
    if (!may_be_a_value) continue;
    const auto row =
        static_cast<std::size_t>(std::ranges::find(column.cells, spelling) - column.cells.begin());
    add("a common value is taken for missing", column,
        fmt::format("{} is taken for missing, in {} rows; --literal {} makes it a category, and {} "
                    "confirms it",
                    describe_cell(table_, column, row), rows, quote_cell(column.name),
                    missing_flag(column, row)));
  }
}

void ColumnWarnings::check_categories(const TableColumn& column, const CellRules& rules,
                                      bool type_was_given) {
  check_spellings(column, rules, false);
  check_missing_words(column, rules, false);
  if (type_was_given || holds_bracketed_labels(column, rules)) return;
  const DistinctCells spellings = column.cells.distinct();
  std::size_t quantities = 0;
  std::size_t quantity_rows = 0;
  std::map<std::string, std::size_t> first_rows_by_unit;
  std::size_t with_unit = 0;
  std::size_t other_rows = 0;
  std::size_t first_other_row = 0;
  for (std::size_t k = 0; k < spellings.counts.size(); ++k) {
    const std::string cell = spellings.values[k];
    if (rules.lacks_number(cell)) continue;
    const auto rows = static_cast<std::size_t>(spellings.counts[k]);
    const auto first_row = static_cast<std::size_t>(spellings.first_rows[k]);
    if (is_number(cell) || is_date(cell) || is_time_of_day(cell)) {
      ++quantities;
      quantity_rows += rows;
    } else {
      if (other_rows == 0) first_other_row = first_row;
      other_rows += rows;
      const std::string_view unit = trailing_unit(cell, column.decimal_mark);
      if (unit.empty()) continue;
      first_rows_by_unit.emplace(unit, first_row);
      ++with_unit;
    }
  }
  // Labels such as 1st and 2nd, or 4A and 4B, have few numbers for each ending.
  if (first_rows_by_unit.size() > 1 && with_unit > 3 * first_rows_by_unit.size()) {
    add("numbers in mixed units are taken for categories", column,
        fmt::format("{} is one of numbers in mixed units, which are taken for categories; convert "
                    "them to one unit, or confirm it with --category",
                    describe_cell(table_, column, first_rows_by_unit.begin()->second)));
    return;
  }
  if (other_rows == 0 || quantities <= few_values || quantity_rows < other_rows) return;
  add("numbers or dates are taken for categories", column,
      fmt::format("{} makes categories of a column that is mostly numbers or dates; --missing "
                  "takes a value for missing, --number drops the text around numbers, and "
                  "--category confirms it",
                  describe_cell(table_, column, first_other_row)));
}

void ColumnWarnings::check_placeholders(const TableColumn& column,
                                        const std::vector<double>& values, bool are_dates) {
  for (const std::size_t row : find_placeholders(values, are_dates)) {
    const auto rows = std::ranges::count(values, values[row]);
    add("a value may be a placeholder", column,
        fmt::format("{} is an extreme value of all nines, in {} row{}, and may be a placeholder; "
                    "it is used as it is unless you give {}",
                    describe_cell(table_, column, row), rows, rows == 1 ? "" : "s",
                    missing_flag(column, row)));
  }
}

void ColumnWarnings::check_numbers(const TableColumn& column, const CellRules& rules,
                                   const std::vector<double>& numbers) {
  if (rules.form == CellForm::time_of_day) {
    const auto with_colons = [&column](std::ptrdiff_t colons) {
      return std::ranges::find_if(column.cells, [colons](const std::string& cell) {
        return std::ranges::count(cell, ':') == colons;
      });
    };
    if (with_colons(1) != column.cells.end() && with_colons(2) != column.cells.end()) {
      add("times may be durations", column,
          fmt::format("{} is read as hours and minutes, though other cells have seconds too; if it "
                      "is minutes and seconds, write 0: before it, or give the column to --ignore",
                      describe_cell(table_, column, with_colons(1) - column.cells.begin())));
    }
  }
  check_missing_words(column, rules, true);
  check_placeholders(column, numbers, false);
}

void ColumnWarnings::check_dates(const TableColumn& column, const CellRules& rules,
                                 const std::vector<double>& days) {
  check_missing_words(column, rules, true);
  check_placeholders(column, days, true);
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < column.cells.size(); ++row) {
    if (!std::isnan(days[row]) && !has_four_digits(column.cells[row])) rows.push_back(row);
  }
  if (rows.empty()) return;
  // Years that follow each other across 68 and 69 end up nearly a century apart.
  constexpr double half_a_century = 50 * 365.25;
  const auto [first, last] =
      std::ranges::minmax(rows, {}, [&](std::size_t row) { return days[row]; });
  if (days[last] - days[first] < half_a_century) return;
  add("years of two digits span over 50 years", column,
      fmt::format(
          "{} is read as {}, and {} as {}, since years of two digits run from 1969 to 2068; "
          "if that is wrong, write the years with four digits, or leave the column out with "
          "--ignore {}",
          describe_cell(table_, column, last), date_text(days[last]),
          quote_cell(column.cells[first]), date_text(days[first]), quote_cell(column.name)));
}

}  // namespace gramian
