#include "table/cells/cell_rules.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "data/row_storage.h"
#include "table/cells/cells.h"
#include "table/cells/dates.h"

namespace gramian {
namespace {

bool is_same_value(std::string_view named, std::string_view cell) {
  if (const std::optional<double> number = parse_bare_number(named)) {
    return parse_bare_number(cell) == number;
  }
  return std::ranges::any_of(std::array{DateOrder::day_first, DateOrder::month_first},
                             [&](DateOrder order) {
                               const std::optional<double> day = parse_date(named, order);
                               return day && parse_date(cell, order) == day;
                             });
}

/// The value that an entry VALUE or COLUMN=VALUE names, unless it is about another column.
std::optional<std::string> value_for(const Table& table, const TableColumn& column,
                                     std::string_view entry) {
  for (std::size_t sign = entry.find('='); sign != std::string_view::npos;
       sign = entry.find('=', sign + 1)) {
    const TableColumn* const named = table.find(entry.substr(0, sign));
    if (named == &column) return std::string(trim(entry.substr(sign + 1)));
    if (named != nullptr) return std::nullopt;
  }
  return std::string(trim(entry));
}

/// The values that a plain decimal can have, up to rounding, if it is named as missing.
std::vector<double> named_decimals(const CellRules& rules) {
  std::vector<double> values;
  for (const std::string& named : rules.missing) {
    for (const char mark : {'.', ','}) {
      const std::optional<Amount> amount = parse_amount(named, mark);
      // The cell 9,999 matches 9999, even where the comma is the decimal mark.
      if (amount) values.insert(values.end(), {amount->value, amount->value / 1000});
    }
  }
  return values;
}

}  // namespace

bool CellRules::is_named_missing(std::string_view cell) const {
  return std::ranges::any_of(missing, [&](const std::string& named) {
    return named == cell || (form != CellForm::literal && is_same_value(named, cell));
  });
}

bool CellRules::lacks_label(std::string_view cell) const {
  return (form == CellForm::literal ? cell.empty() : is_missing_label(cell)) ||
         is_named_missing(cell);
}

bool CellRules::lacks_number(std::string_view cell) const {
  return (form == CellForm::literal ? cell.empty() : is_missing(cell)) || is_named_missing(cell);
}

CellRules rules_for(const CellRequest& request, const Table& table, const TableColumn& column) {
  CellRules rules;
  for (const std::string& name : request.literal) {
    if (&table.column(name) == &column) rules.form = CellForm::literal;
  }
  for (const std::string& entry : request.missing) {
    if (auto value = value_for(table, column, entry)) rules.missing.push_back(std::move(*value));
  }
  return rules;
}

std::vector<Index> rows_to_read_as_text(const TableColumn& column, const CellRules& rules) {
  if (rules.form == CellForm::without_units || rules.form == CellForm::time_of_day) {
    return all_indices(column.cells.size());
  }
  const std::vector<double> named = named_decimals(rules);
  if (named.empty()) return column.cells.non_decimal_rows(column.decimal_mark);
  const std::vector<double> values = column.cells.decimals(column.decimal_mark);
  std::vector<Index> rows;
  for (std::size_t row = 0; row < values.size(); ++row) {
    const auto is_near = [&](double one) {
      return std::abs(values[row] - one) <= 1e-9 * std::abs(one);
    };
    if (std::isnan(values[row]) || std::ranges::any_of(named, is_near))
      rows.push_back(static_cast<Index>(row));
  }
  return rows;
}

std::vector<std::string> unmatched_values(const CellRequest& request, const Table& table) {
  std::vector<std::string> entries = request.missing;
  std::erase_if(entries, [&table](const std::string& entry) {
    return std::ranges::any_of(table.columns, [&](const TableColumn& column) {
      const CellRules rules = rules_for({.missing = {entry}}, table, column);
      if (rules.missing.empty()) return false;
      return std::ranges::any_of(
          column.cells.empty() ? all_indices(table.size()) : rows_to_read_as_text(column, rules),
          [&](Index row) { return rules.is_named_missing(column.text(row)); });
    });
  });
  return entries;
}

}  // namespace gramian
