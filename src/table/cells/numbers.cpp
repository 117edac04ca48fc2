#include "table/cells/numbers.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "data/row_storage.h"
#include "gramian/error.h"
#include "table/cells/cells.h"
#include "table/cells/dates.h"

namespace gramian {
namespace {

constexpr double no_number = std::numeric_limits<double>::quiet_NaN();

[[noreturn]] void refuse_cell(const Table& table, const TableColumn& column, std::size_t row,
                              std::string_view cause) {
  throw InputError(fmt::format("{} {}", describe_cell(table, column, row), cause));
}

[[noreturn]] void refuse_non_number(const Table& table, const TableColumn& column, std::size_t row,
                                    std::string_view cure) {
  const std::string more = cure.empty() ? "" : fmt::format(", {}", cure);
  const char other = other_mark(column.decimal_mark);
  if (is_time_of_day(column.cells[row])) {
    refuse_cell(table, column, row,
                "is a time of day; if every cell is one, --number reads them as hours" + more);
  }
  if (parse_amount(column.cells[row], other)) {
    const auto needs_this_mark = [&](const std::string& cell) {
      return parse_amount(cell, column.decimal_mark) && !parse_amount(cell, other);
    };
    if (std::ranges::any_of(column.cells, needs_this_mark)) {
      refuse_cell(table, column, row,
                  fmt::format("is not a number where the decimal mark is '{}', as it is in other "
                              "cells; correct it{}",
                              column.decimal_mark, more));
    }
    refuse_cell(table, column, row,
                fmt::format("is not a number where the decimal mark is '{}'; correct it, give "
                            "--decimal {}{}",
                            column.decimal_mark, other, more));
  }
  const bool under_header = row == 0 && !table.lines.empty();
  refuse_cell(
      table, column, row,
      fmt::format("is not a finite number; correct or empty the cell{}, name it with --missing "
                  "in training{}",
                  under_header ? ", remove the line if it belongs to the header" : "", more));
}

/// Nothing for a cell that is missing or no number.
std::optional<Amount> read_cell(std::string_view cell, char decimal_mark, const CellRules& rules) {
  if (rules.is_named_missing(cell)) return std::nullopt;
  if (rules.form == CellForm::without_units) return find_amount(cell, decimal_mark);
  if (rules.form != CellForm::time_of_day) return parse_amount(cell, decimal_mark);
  const std::optional<double> hours = parse_time_of_day(cell);
  return hours ? std::optional(Amount{*hours}) : std::nullopt;
}

/// The first rows that show whether a column's numbers are all in one unit.
struct Units {
  std::string unit = {};
  std::size_t with_unit = 0;
  std::optional<std::size_t> with_other_unit = {};
  std::optional<std::size_t> without_unit = {};

  void note(std::size_t row, const Amount& amount) {
    if (amount.symbol.empty()) {
      // Zero is the same in any unit.
      if (!without_unit && amount.value != 0) without_unit = row;
    } else if (unit.empty()) {
      unit = amount.symbol;
      with_unit = row;
    } else if (!with_other_unit && amount.symbol != unit) {
      with_other_unit = row;
    }
  }
};

Units find_units(const TableColumn& column, const CellRules& rules,
                 const std::vector<Index>& rows) {
  Units units;
  for (const Index row : rows) {
    const std::string cell = column.cells[row];
    if (const auto amount = read_cell(cell, column.decimal_mark, rules)) units.note(row, *amount);
  }
  return units;
}

/// `units` are from the rows that were read as text. The other rows are plain numbers, which matter
/// only if the column also has percentages. Then all the rows are read again.
Units with_plain_rows(Units units, std::size_t rows_read, const TableColumn& column,
                      const CellRules& rules) {
  if (units.unit != "%" || rows_read == column.cells.size()) return units;
  return find_units(column, rules, all_indices(column.cells.size()));
}

Units find_units(const TableColumn& column, const CellRules& rules) {
  const std::vector<Index> rows = rows_to_read_as_text(column, rules);
  return with_plain_rows(find_units(column, rules, rows), rows.size(), column, rules);
}

void check_units(const Table& table, const TableColumn& column, const CellRules& rules,
                 const Units& units, std::vector<Warning>& warnings) {
  const auto warn = [&](std::size_t row, std::string_view doubt) {
    warnings.push_back(
        {Warning::Kind::data, fmt::format("{} {}", describe_cell(table, column, row), doubt)});
  };
  const bool drops_units = rules.form == CellForm::without_units;
  if (units.with_other_unit) {
    const std::string cause =
        fmt::format("is not in {} as earlier cells are; convert them to one unit", units.unit);
    if (!drops_units) {
      refuse_cell(table, column, *units.with_other_unit,
                  cause + ", or give the column to --number in training, which drops the units");
    }
    warn(*units.with_other_unit, cause + ", since --number takes only the numbers");
  } else if (units.unit == "%" && units.without_unit && !drops_units) {
    warn(*units.without_unit,
         "has no % sign, though other cells have one and are divided by 100; giving the column to "
         "--number in training drops the signs instead");
  } else if (!units.unit.empty() && units.unit != rules.unit && rules.form != CellForm::version_1 &&
             (!rules.unit.empty() || (units.unit == "%" && !drops_units))) {
    warn(units.with_unit,
         fmt::format("is in {}, but training had {}; convert the values", units.unit,
                     rules.unit.empty() ? "plain numbers" : rules.unit));
  }
}

void check_decimal_mark(const Table& table, const TableColumn& column,
                        const std::vector<double>& numbers, std::vector<Warning>& warnings) {
  if (!column.mark_is_doubtful) return;
  for (std::size_t row = 0; row < numbers.size(); ++row) {
    if (std::isnan(numbers[row]) || !has_two_readings(column.cells[row])) continue;
    warnings.push_back(
        {Warning::Kind::data,
         fmt::format("{} is read as {:.15g}, but could have a decimal mark or a thousands "
                     "separator; say which the decimal mark is with --decimal . or --decimal ,",
                     describe_cell(table, column, row), numbers[row])});
    return;
  }
}

std::vector<double> read_frame_numbers(const Table& table, const TableColumn& column,
                                       const CellRules& rules) {
  std::vector<double> numbers = column.numbers;
  for (std::size_t row = 0; row < numbers.size(); ++row) {
    if (!rules.missing.empty() && rules.is_named_missing(column.text(row)))
      numbers[row] = no_number;
    if (std::isinf(numbers[row])) refuse_cell(table, column, row, "is not a finite number");
  }
  return numbers;
}

}  // namespace

std::vector<double> read_numbers(const Table& table, const TableColumn& column,
                                 const CellRules& rules, std::vector<Warning>& warnings) {
  if (column.cells.empty()) return read_frame_numbers(table, column, rules);
  const std::vector<Index> rows = rows_to_read_as_text(column, rules);
  std::vector<double> numbers = column.cells.decimals(column.decimal_mark);
  Units units;
  for (const Index row : rows) {
    const std::string cell = column.cells[row];
    if (const std::optional<Amount> amount = read_cell(cell, column.decimal_mark, rules)) {
      numbers[row] = amount->value;
      units.note(row, *amount);
    } else if (rules.lacks_number(cell)) {
      numbers[row] = no_number;
    } else if (rules.form == CellForm::time_of_day) {
      refuse_cell(table, column, row, "is not a time of day, such as 13:30; correct or empty it");
    } else if (const std::optional<bool> truth = parse_truth(cell)) {
      numbers[row] = *truth ? 1 : 0;
    } else {
      refuse_non_number(table, column, row, "");
    }
  }
  check_decimal_mark(table, column, numbers, warnings);
  check_units(table, column, rules, with_plain_rows(units, rows.size(), column, rules), warnings);
  return numbers;
}

std::vector<double> read_numbers(const Table& table, const TableColumn& column,
                                 const CellRules& rules) {
  std::vector<Warning> ignored_warnings;
  return read_numbers(table, column, rules, ignored_warnings);
}

bool holds_numbers(const TableColumn& column, const CellRules& rules) {
  return std::ranges::all_of(rows_to_read_as_text(column, rules), [&](Index row) {
    const std::string cell = column.cells[row];
    return read_cell(cell, column.decimal_mark, rules) || rules.lacks_number(cell);
  });
}

bool holds_bracketed_labels(const TableColumn& column, const CellRules& rules) {
  bool found = false;
  for (const std::string& cell : column.cells) {
    std::optional<Amount> amount = parse_amount(cell, column.decimal_mark);
    if (!amount) amount = parse_amount(cell, other_mark(column.decimal_mark));
    if (!amount || rules.is_named_missing(cell)) continue;
    const bool has_currency = !amount->symbol.empty() && amount->symbol != "%";
    if (has_currency || cell.find('(') == std::string::npos) return false;
    found = true;
  }
  return found;
}

CellForm form_for_numbers(const TableColumn& column, CellRules rules) {
  const Units units = find_units(column, rules);
  const bool mixed = units.with_other_unit || (units.unit == "%" && units.without_unit);
  if (holds_numbers(column, rules) && !mixed) return CellForm::usual;
  rules.form = CellForm::time_of_day;
  return holds_numbers(column, rules) ? CellForm::time_of_day : CellForm::without_units;
}

std::string_view trailing_unit(std::string_view cell, char decimal_mark) {
  const std::string_view unit = find_amount(cell, decimal_mark).value_or(Amount{}).symbol;
  if (!cell.ends_with(unit) || unit.starts_with('-')) return {};
  cell.remove_suffix(unit.size());
  return is_number(trim(cell)) ? unit : std::string_view();
}

std::string find_unit(const TableColumn& column, const CellRules& rules) {
  return find_units(column, rules).unit;
}

void refuse_spoilt_numbers(const Table& table, const TableColumn& column, const CellRules& rules,
                           std::string_view cure) {
  constexpr std::size_t few_numbers = 10;
  const DistinctCells spellings = column.cells.distinct();
  std::size_t numbers = 0;
  std::vector<std::size_t> others;  // How many cells have each spelling that is no number.
  std::map<std::string, std::size_t> units;
  std::size_t present = 0;
  std::size_t number_cells = 0;
  std::optional<std::size_t> first_stray;
  for (std::size_t k = 0; k < spellings.counts.size(); ++k) {
    const std::string cell = spellings.values[k];
    if (rules.lacks_number(cell)) continue;
    const auto count = static_cast<std::size_t>(spellings.counts[k]);
    present += count;
    if (!first_stray && !parse_amount(cell, column.decimal_mark))
      first_stray = spellings.first_rows[k];
    if (is_number(cell)) {
      number_cells += count;
      ++numbers;
    } else {
      others.push_back(count);
      ++units[std::string(trailing_unit(cell, column.decimal_mark))];
    }
  }
  if (!first_stray) return;

  for (const auto& [unit, values] : units) {
    if (unit.empty() || values <= few_numbers || 2 * values <= others.size()) continue;
    const auto has_unit = [&, unit = unit](const std::string& cell) {
      return trailing_unit(cell, column.decimal_mark) == unit;
    };
    const auto cell = std::find_if(column.cells.begin(), column.cells.end(), has_unit);
    refuse_cell(table, column, static_cast<std::size_t>(cell - column.cells.begin()),
                fmt::format("is a number with a unit; drop the units with --number, {}", cure));
  }

  // Few numbers beside words that recur, as in 0, 1, 2, 3+, are categories.
  const std::size_t strays = present - number_cells;
  const auto recurs = [&](std::size_t count) {
    return count >= std::max<std::size_t>(2, present / 100);
  };
  const bool graded = numbers <= few_numbers && !others.empty() &&
                      std::all_of(others.begin(), others.end(), recurs);
  const bool nearly_all = 10 * strays <= present || (strays == 1 && number_cells > 2);
  const bool few_words = others.size() <= 3 && numbers > few_numbers;
  if (graded || !(nearly_all || few_words)) return;
  const std::string stray = column.cells[*first_stray];
  const bool has_number = find_amount(stray, column.decimal_mark).has_value();
  refuse_non_number(
      table, column, *first_stray,
      fmt::format("{}{}", has_number ? "take the number in it with --number, " : "", cure));
}

}  // namespace gramian
