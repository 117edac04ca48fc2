#include "table/target.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "gramian/error.h"
#include "table/cells.h"

namespace gramian {
namespace {

/// So many whole numbers are grades or codes; more are counts or measurements, unless they number
/// groups of like size.
constexpr std::size_t most_grades = 10;
/// Beyond this, such numbers in a table are more likely percentages or ages.
constexpr std::size_t most_codes = 50;

std::map<std::string, std::size_t> count_labels(const Table& table, const TableColumn& target) {
  std::map<std::string, std::size_t> counts;
  for (const std::string& label : read_labels(table, target)) {
    if (!label.empty()) ++counts[label];
  }
  return counts;
}

InferredTask task_for_numbers(const Table& table, const std::vector<double>& numbers) {
  std::map<double, std::size_t> counts;
  std::size_t rows = 0;
  for (const double number : numbers) {
    if (std::isnan(number)) continue;
    ++counts[number];
    ++rows;
  }
  const std::size_t distinct = counts.size();
  if (distinct <= 2) return {TableTask::classification, "the target has two values"};
  const auto is_whole = [](const auto& entry) { return entry.first == std::floor(entry.first); };
  if (std::ranges::all_of(counts, is_whole) && rows >= 2 * distinct) {
    if (distinct <= most_grades) {
      return {TableTask::classification,
              fmt::format("the target has only {} values, all whole numbers", distinct)};
    }
    const double first = counts.begin()->first;
    const bool consecutive = (first == 0 || first == 1) &&
                             counts.rbegin()->first - first == static_cast<double>(distinct - 1);
    const auto is_common = [&](const auto& entry) {
      return entry.second >= 3 && 8 * entry.second * distinct >= rows;
    };
    if (consecutive && (distinct <= most_codes || table.features) &&
        std::ranges::all_of(counts, is_common)) {
      return {TableTask::classification,
              fmt::format("the target numbers {} groups of like size", distinct)};
    }
  }
  return {TableTask::regression, fmt::format("the target has {} different numbers", distinct)};
}

}  // namespace

InferredTask infer_task(const Table& table, const TableColumn& target) {
  if (holds_numbers(table, target)) return task_for_numbers(table, read_numbers(table, target));
  refuse_spoilt_numbers(table, target, "or give --task classification");
  const auto counts = count_labels(table, target);
  std::size_t rows = 0;
  for (const auto& entry : counts) rows += entry.second;
  if (counts.size() > 2 * most_grades && 2 * counts.size() > rows) {
    throw InputError(fmt::format(
        "{}: the target \"{}\" has {} different labels in {} rows, which looks like names or free "
        "text rather than classes; name another target, or give --task classification",
        table.source, target.name, counts.size(), rows));
  }
  return {TableTask::classification, fmt::format("the target has {} labels", counts.size())};
}

std::vector<std::string> find_classes(const Table& table, const TableColumn& target) {
  const std::vector<std::string> labels = read_labels(table, target);
  const std::vector<double> numbers = holds_numbers(table, target)
                                          ? read_numbers(table, target)
                                          : std::vector<double>(labels.size());
  std::map<std::string, double> values;
  for (std::size_t row = 0; row < labels.size(); ++row) {
    if (!labels[row].empty() && !std::isnan(numbers[row])) values[labels[row]] = numbers[row];
  }
  std::vector<std::string> classes;
  classes.reserve(values.size());
  for (const auto& entry : values) classes.push_back(entry.first);
  std::ranges::stable_sort(classes, {}, [&](const std::string& label) { return values[label]; });
  return classes;
}

std::string find_normal_label(const Table& table, const TableColumn& target) {
  const LabelIndex normal({"normal"});
  std::string commonest;
  std::size_t most = 0;
  for (const auto& [label, count] : count_labels(table, target)) {
    if (normal.find(label)) return label;
    if (count <= most) continue;
    commonest = label;
    most = count;
  }
  return commonest;
}

std::vector<double> read_classes(const Table& table, const TableColumn& target,
                                 const std::vector<std::string>& classes) {
  const LabelIndex index(classes);
  // Among numbers, more spellings mean "missing" than among words.
  const bool numeric =
      std::ranges::all_of(classes, [](const std::string& label) { return is_number(label); });
  std::vector<double> places;
  for (const std::string& label : read_labels_as_spelled(table, target)) {
    if (const auto place = label.empty() ? std::nullopt : index.find(label)) {
      places.push_back(static_cast<double>(*place));
    } else {
      const bool missing = label.empty() || (numeric && is_missing(label));
      places.push_back(missing ? std::numeric_limits<double>::quiet_NaN() : -1);
    }
  }
  return places;
}

std::vector<double> read_anomalies(const Table& table, const TableColumn& target,
                                   const std::string& normal_label) {
  std::vector<double> places = read_classes(table, target, {normal_label});
  std::ranges::replace(places, -1.0, 1.0);
  return places;
}

std::vector<Index> rows_with_target(const Table& table, const std::string& name,
                                    const std::vector<double>& targets,
                                    std::vector<Warning>& warnings) {
  std::vector<Index> rows;
  std::size_t first_without = targets.size();
  for (std::size_t row = 0; row < targets.size(); ++row) {
    if (std::isnan(targets[row])) {
      first_without = std::min(first_without, row);
    } else {
      rows.push_back(static_cast<Index>(row));
    }
  }
  if (rows.empty())
    throw InputError(fmt::format("{}: no row has a value of \"{}\"", table.source, name));
  if (const std::size_t without = targets.size() - rows.size(); without > 0) {
    warnings.push_back({Warning::Kind::data,
                        fmt::format("{} of {} rows {} left out for a missing \"{}\" (first at {})",
                                    without, targets.size(), without == 1 ? "is" : "are", name,
                                    table.locate(first_without))});
  }
  return rows;
}

}  // namespace gramian
