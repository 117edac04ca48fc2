#include "table/fit/row_roles.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_map>

#include "data/arrays.h"
#include "gramian/error.h"
#include "table/cells/dates.h"
#include "table/cells/labels.h"
#include "table/cells/numbers.h"
#include "table/cells/unicode_text.h"

namespace gramian {
namespace {

/// Null if no column is named.
const TableColumn* role_column(const Table& table, std::string& name, std::string_view flag,
                               const std::string& target) {
  if (name.empty()) return nullptr;
  const TableColumn& column = table.column(name);
  name = column.name;
  if (name == target) {
    throw InputError(
        fmt::format("{} is the target, so it cannot be given to {}", quote_cell(name), flag));
  }
  return &column;
}

std::vector<Index> read_groups(const Table& table, const TableColumn& column, DetailedPlan& plan) {
  std::vector<Index> groups = number_values(column, rules_for(plan.request.cells, table, column));
  const std::vector<Index> used = gather(groups, plan.rows);
  if (std::set(used.begin(), used.end()).size() < 2) {
    throw InputError(fmt::format("{}: --group needs at least two groups, but {} has one value",
                                 table.source, quote_cell(column.name)));
  }
  if (const auto first = std::ranges::find(used, -1); first != used.end()) {
    plan.warnings.push_back(
        {Warning::Kind::data,
         fmt::format("{} is missing in {} of {} rows (first at {}), which are taken for one group",
                     quote_cell(column.name), std::ranges::count(used, -1), used.size(),
                     table.locate(static_cast<std::size_t>(plan.rows[first - used.begin()])))});
  }
  return groups;
}

std::vector<double> read_times(const Table& table, const TableColumn& column,
                               const DetailedPlan& plan) {
  CellRules rules = rules_for(plan.request.cells, table, column);
  const bool are_numbers = holds_numbers(column, rules);
  const bool are_dates = !are_numbers && std::ranges::any_of(column.cells, is_date);
  if (!are_numbers && std::ranges::any_of(column.cells, is_time_of_day))
    rules.form = CellForm::time_of_day;
  std::vector<double> times;
  try {
    times = are_dates ? read_dates(table, column, choose_date_order(table, column), rules)
                      : read_numbers(table, column, rules);
  } catch (const InputError& cause) {
    throw InputError(fmt::format("--time needs dates or numbers: {}", cause.what()));
  }
  for (const Index row : plan.rows) {
    if (!std::isnan(times[row])) continue;
    throw InputError(fmt::format("{}: the time {} is missing, and --time needs one in every row",
                                 table.locate(static_cast<std::size_t>(row)),
                                 quote_cell(column.name)));
  }
  if (std::ranges::all_of(plan.rows,
                          [&](Index row) { return times[row] == times[plan.rows[0]]; })) {
    throw InputError(fmt::format("{}: --time needs at least two times, but {} has one value",
                                 table.source, quote_cell(column.name)));
  }
  return times;
}

}  // namespace

std::vector<double> read_weights(const Table& table, const TableColumn& column,
                                 const CellRules& rules, std::vector<Index>& rows,
                                 std::vector<Warning>& warnings) {
  const std::vector<double> given = read_numbers(table, column, rules, warnings);
  double largest = 0;
  for (const Index row : rows) {
    if (std::isnan(given[row]) || given[row] < 0) {
      throw InputError(fmt::format("{}: the weight {} is {}, but must be 0 or more",
                                   table.locate(static_cast<std::size_t>(row)),
                                   quote_cell(column.name),
                                   given[row] < 0 ? fmt::format("{}", given[row]) : "missing"));
    }
    largest = std::max(largest, given[row]);
  }
  if (largest == 0) {
    throw InputError(fmt::format("{}: the weight {} is zero in every row", table.source,
                                 quote_cell(column.name)));
  }
  const std::size_t all = rows.size();
  const auto is_zero = [&](Index row) { return given[row] / largest == 0; };
  if (const auto first = std::ranges::find_if(rows, is_zero); first != rows.end()) {
    const std::string place = table.locate(static_cast<std::size_t>(*first));
    const std::size_t count = std::erase_if(rows, is_zero);
    warnings.push_back(
        {Warning::Kind::data,
         fmt::format("rows of weight 0 are left out: {} of {} (first at {})", count, all, place)});
  }
  const double mean = moments_of(gather(given, rows)).mean;
  std::vector<double> weights(given.size());
  for (const Index row : rows) weights[row] = given[row] / mean;
  return weights;
}

std::vector<Index> number_values(const TableColumn& column, const CellRules& rules) {
  std::unordered_map<std::string, Index> numbers;
  std::vector<Index> values;
  for (const std::string& label : read_labels(column, rules)) {
    const auto next = static_cast<Index>(numbers.size());
    values.push_back(label.empty() ? -1 : numbers.try_emplace(label, next).first->second);
  }
  return values;
}

void plan_row_roles(const Table& table, DetailedPlan& plan) {
  FitRequest& request = plan.request;
  if (const auto* column = role_column(table, request.weight_column, "--weight", request.target)) {
    plan.weights = read_weights(table, *column, rules_for(request.cells, table, *column), plan.rows,
                                plan.warnings);
  }
  if (const auto* column = role_column(table, request.group_column, "--group", request.target))
    plan.links.groups = read_groups(table, *column, plan);
  if (const auto* column = role_column(table, request.time_column, "--time", request.target))
    plan.links.times = read_times(table, *column, plan);
}

std::map<std::string, ColumnType> types_with_roles(const Table& table, const FitRequest& request) {
  std::map<std::string, ColumnType> types = request.column_types;
  for (const std::string& name : {request.weight_column, request.group_column}) {
    if (name.empty()) continue;
    for (const auto& [given, type] : request.column_types) {
      if (type == ColumnType::ignored || table.column(given).name != name) continue;
      throw InputError(
          fmt::format("{} holds the {}, so it is no feature and cannot be a {}", quote_cell(name),
                      name == request.group_column ? "groups" : "weights", name_of(type)));
    }
    types[name] = ColumnType::ignored;
  }
  return types;
}

void note_roles(const FitRequest& request, std::vector<ColumnSpec>& specs) {
  for (ColumnSpec& spec : specs) {
    if (spec.name.empty()) continue;
    if (spec.name == request.weight_column) spec.reason = "the rows' weights";
    if (spec.name == request.group_column) spec.reason = "the groups, which no split divides";
    if (spec.name == request.time_column)
      spec.reason.append(spec.reason.empty() ? "" : "; ")
          .append("the time, which orders the splits");
  }
}

}  // namespace gramian
