#include "table/columns.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "gramian/error.h"
#include "table/cells.h"
#include "table/unicode_text.h"

namespace gramian {
namespace {

// A double holds every whole number up to here, so codes that are longer keep their text.
constexpr double largest_exact = 9007199254740991;

[[noreturn]] void refuse_cell(const Table& table, const TableColumn& column, std::size_t row,
                              std::string_view cause) {
  const std::string cell =
      column.cells.empty() ? fmt::format("{}", column.numbers[row]) : column.cells[row];
  throw InputError(fmt::format("{}: {} in the column {} {}", table.locate(row), quote_cell(cell),
                               quote_cell(column.name), cause));
}

void refuse_two_readings(const Table& table, const TableColumn& column, std::size_t row) {
  if (table.decimal_mark_is_known || !has_two_readings(column.cells[row])) return;
  refuse_cell(table, column, row,
              "could have a decimal mark or a thousands separator; say which the decimal mark is "
              "with --decimal . or --decimal ,");
}

[[noreturn]] void refuse_non_number(const Table& table, const TableColumn& column, std::size_t row,
                                    std::string_view cure) {
  const char other = other_mark(table.decimal_mark);
  if (parse_amount(column.cells[row], other)) {
    refuse_cell(table, column, row,
                fmt::format("is not a number where the decimal mark is '{}'; correct it, give "
                            "--decimal {}{}{}",
                            table.decimal_mark, other, cure.empty() ? "" : ", ", cure));
  }
  const bool under_header = row == 0 && !table.lines.empty();
  refuse_cell(table, column, row,
              fmt::format("is not a finite number; correct or empty the cell{}{}{}",
                          under_header ? ", remove the line if it belongs to the header" : "",
                          cure.empty() ? "" : ", ", cure));
}

std::string label_of(double value) {
  return std::isnan(value) ? "" : fmt::format("{}", value == 0 ? 0 : value);
}

/// What follows the number that a cell starts with, as "mm" in "39.1 mm".
std::string_view unit_of(std::string_view cell) {
  const std::size_t end = cell.find_first_not_of("+-0123456789., ");
  if (end == std::string_view::npos || !is_number(trim(cell.substr(0, end)))) return {};
  return cell.substr(end);
}

using Counts = std::unordered_map<std::string_view, std::size_t>;

}  // namespace

std::string_view name_of(ColumnType type) {
  switch (type) {
    case ColumnType::number:
      return "number";
    case ColumnType::category:
      return "category";
    case ColumnType::text:
      return "text";
    case ColumnType::sequence:
      return "sequence";
    case ColumnType::date:
      return "date";
    case ColumnType::ignored:
      break;
  }
  return "ignored";
}

std::vector<double> read_numbers(const Table& table, const TableColumn& column) {
  for (std::size_t row = 0; row < column.numbers.size(); ++row) {
    if (std::isinf(column.numbers[row])) refuse_cell(table, column, row, "is not a finite number");
  }
  if (column.cells.empty()) return column.numbers;
  std::vector<double> numbers(column.cells.size(), std::numeric_limits<double>::quiet_NaN());
  std::string_view symbol;
  for (std::size_t row = 0; row < numbers.size(); ++row) {
    const std::optional<Amount> amount = parse_amount(column.cells[row], table.decimal_mark);
    if (!amount) {
      if (!is_missing(column.cells[row])) refuse_non_number(table, column, row, "");
      continue;
    }
    refuse_two_readings(table, column, row);
    if (symbol.empty()) symbol = amount->symbol;
    if (!amount->symbol.empty() && amount->symbol != symbol) {
      refuse_cell(
          table, column, row,
          fmt::format("is not in {} as earlier cells are; convert them to one unit", symbol));
    }
    numbers[row] = amount->value;
  }
  return numbers;
}

bool holds_numbers(const Table& table, const TableColumn& column) {
  return std::all_of(column.cells.begin(), column.cells.end(), [&](const std::string& cell) {
    return parse_amount(cell, table.decimal_mark) || is_missing(cell);
  });
}

void refuse_spoilt_numbers(const Table& table, const TableColumn& column, std::string_view cure) {
  constexpr std::size_t few_values = 10;
  Counts numbers;
  Counts others;
  Counts units;
  std::size_t present = 0;
  std::size_t number_cells = 0;
  std::optional<std::size_t> first_stray;
  for (std::size_t row = 0; row < column.cells.size(); ++row) {
    const std::string& cell = column.cells[row];
    if (is_missing(cell)) continue;
    ++present;
    if (!first_stray && !parse_amount(cell, table.decimal_mark)) first_stray = row;
    if (is_number(cell)) {
      ++number_cells;
      ++numbers[cell];
    } else if (others[cell]++ == 0) {
      ++units[unit_of(cell)];
    }
  }
  if (!first_stray) return;

  for (const auto& [unit, values] : units) {
    if (unit.empty() || values <= few_values || 2 * values <= others.size()) continue;
    const auto has_unit = [&, unit = unit](const std::string& cell) {
      return unit_of(cell) == unit;
    };
    const auto cell = std::find_if(column.cells.begin(), column.cells.end(), has_unit);
    refuse_cell(table, column, static_cast<std::size_t>(cell - column.cells.begin()),
                fmt::format("is a number with a unit; remove the units, {}", cure));
  }

  // Few numbers beside words that recur, as in 0, 1, 2, 3+, are categories.
  const std::size_t strays = present - number_cells;
  const auto recurs = [&](const auto& other) {
    return other.second >= std::max<std::size_t>(2, present / 100);
  };
  const bool graded = numbers.size() <= few_values && !others.empty() &&
                      std::all_of(others.begin(), others.end(), recurs);
  const bool nearly_all = 10 * strays <= present || (strays == 1 && number_cells > 2);
  const bool few_words = others.size() <= 3 && numbers.size() > few_values;
  if (!graded && (nearly_all || few_words)) refuse_non_number(table, column, *first_stray, cure);
}

std::vector<std::string> read_labels_as_spelled(const Table& table, const TableColumn& column) {
  std::vector<std::string> labels;
  labels.reserve(table.size());
  for (const double value : column.numbers) labels.push_back(label_of(value));
  for (std::size_t row = 0; row < column.cells.size(); ++row) {
    const std::string& cell = column.cells[row];
    const std::optional<Amount> amount = parse_amount(cell, table.decimal_mark);
    if (amount && amount->symbol.empty() && std::abs(amount->value) <= largest_exact) {
      refuse_two_readings(table, column, row);
      labels.push_back(label_of(amount->value));
    } else {
      labels.push_back(is_missing_label(cell) ? "" : compose(cell));
    }
  }
  return labels;
}

std::vector<std::string> read_labels(const Table& table, const TableColumn& column) {
  std::vector<std::string> labels = read_labels_as_spelled(table, column);
  std::unordered_map<std::string, std::size_t> counts;
  for (const std::string& label : labels) ++counts[label];
  using Spelling = std::pair<std::string, std::size_t>;
  std::unordered_map<std::string, Spelling> commonest;
  for (const auto& [label, count] : counts) {
    Spelling& best = commonest[label_key(label)];
    if (count > best.second || (count == best.second && label < best.first)) best = {label, count};
  }
  std::unordered_map<std::string, std::string> respelled;
  for (const auto& [label, count] : counts) {
    const auto& [best, best_count] = commonest[label_key(label)];
    // In short codes, such as letters and genotypes, case has meaning unless it is a rare slip.
    const bool is_slip = count_characters(best) > 2 || 50 * count <= best_count;
    if (label != best && is_slip && !label.empty()) respelled[label] = best;
  }
  if (respelled.empty()) return labels;
  for (std::string& label : labels) {
    if (const auto found = respelled.find(label); found != respelled.end()) label = found->second;
  }
  return labels;
}

LabelIndex::LabelIndex(const std::vector<std::string>& labels) {
  for (std::size_t k = 0; k < labels.size(); ++k) {
    exact_.emplace(labels[k], k);
    loose_.emplace(label_key(labels[k]), k);
  }
}

std::optional<std::size_t> LabelIndex::find(const std::string& label) const {
  if (const auto found = exact_.find(label); found != exact_.end()) return found->second;
  const auto found = loose_.find(label_key(label));
  return found == loose_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace gramian
