#include "table/fit/detector_times.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "table/cells/dates.h"

namespace gramian {
namespace {

constexpr std::size_t parts_of_a_cycle = 12;
/// After so many turns of a cycle, a part that never had a row is unusual, as a weekend may be.
constexpr std::size_t turns_to_trust_gaps = 8;

/// Whether each part of the cycle has rows in two of its turns, or there are rows in many turns.
bool covers_cycle(const std::vector<double>& days, double period) {
  std::set<double> turns;
  std::map<double, std::set<double>> turns_by_part;
  for (const double day : days) {
    if (std::isnan(day)) continue;
    const double turn = std::floor(day / period);
    turns.insert(turn);
    if (turns.size() >= turns_to_trust_gaps) return true;
    turns_by_part[std::floor((day / period - turn) * parts_of_a_cycle)].insert(turn);
  }
  return turns_by_part.size() >= parts_of_a_cycle &&
         std::ranges::all_of(turns_by_part,
                             [](const auto& part) { return part.second.size() > 1; });
}

std::vector<double> covered_cycles(const Table& table, const DetailedPlan& plan,
                                   const ColumnSpec& spec) {
  if (spec.type != ColumnType::date) return {};
  const Table rows = table.select(plan.rows);
  const std::vector<double> days =
      read_dates(rows, rows.column(spec.name), spec.date_order, spec.rules);
  std::vector<double> periods = cycles_in(days);
  std::erase_if(periods, [&](double period) { return !covers_cycle(days, period); });
  return periods;
}

bool is_inferred_time(const Table& table, const FitRequest& request, const ColumnSpec& spec) {
  const bool counts_time = spec.type == ColumnType::number && !request.time_column.empty() &&
                           spec.name == request.time_column;
  return (spec.type == ColumnType::date || counts_time) &&
         std::ranges::none_of(request.column_types, [&](const auto& given) {
           return table.column(given.first).name == spec.name;
         });
}

}  // namespace

void drop_places_in_time(const Table& table, DetailedPlan& plan) {
  std::vector<ColumnSpec> specs = plan.specs;
  for (ColumnSpec& spec : specs) {
    if (!is_inferred_time(table, plan.request, spec)) continue;
    spec.only_cycles = covered_cycles(table, plan, spec);
    if (spec.only_cycles.empty()) spec.type = ColumnType::ignored;
    spec.reason.append(spec.reason.empty() ? "" : "; ")
        .append(spec.only_cycles.empty() ? "left out" : "only its cycles count")
        .append(", since being later is no anomaly");
  }
  const auto is_ignored = [](const ColumnSpec& spec) { return spec.type == ColumnType::ignored; };
  if (!std::ranges::all_of(specs, is_ignored)) plan.specs = std::move(specs);
}

}  // namespace gramian
