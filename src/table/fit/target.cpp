#include "table/fit/target.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <set>
#include <utility>

#include "gramian/error.h"
#include "table/cells/cells.h"
#include "table/cells/labels.h"
#include "table/cells/numbers.h"
#include "table/cells/unicode_text.h"

namespace gramian {
namespace {

/// So many whole numbers are grades or codes; more are counts or measurements, unless they number
/// groups of like size.
constexpr std::size_t most_grades = 10;
/// Beyond this, such numbers in a table are more likely percentages or ages.
constexpr std::size_t most_codes = 50;

std::map<std::string, std::size_t> count_labels(const TableColumn& target, const CellRules& rules) {
  std::map<std::string, std::size_t> counts;
  for (const std::string& label : read_labels(target, rules)) {
    if (!label.empty()) ++counts[label];
  }
  return counts;
}

InferredTask task_for_numbers(const Table& table, std::vector<double> numbers) {
  std::erase_if(numbers, [](double number) { return std::isnan(number); });
  std::ranges::sort(numbers);
  std::vector<std::pair<double, std::size_t>> counts;
  for (const double number : numbers) {
    if (counts.empty() || counts.back().first != number) counts.emplace_back(number, 0);
    ++counts.back().second;
  }
  const std::size_t rows = numbers.size();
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

/// Names the spellings that were taken for missing, since one of them may be meant as a class.
std::string missing_spellings(const TableColumn& target, const CellRules& rules,
                              const std::vector<double>& targets) {
  constexpr std::size_t most_named = 5;
  std::set<std::string> spellings;
  for (std::size_t row = 0; row < target.cells.size() && spellings.size() < most_named; ++row) {
    const std::string cell = target.cells[row];
    if (std::isnan(targets[row]) && !cell.empty() && !rules.is_named_missing(cell)) {
      spellings.insert(quote_cell(cell));
    }
  }
  if (spellings.empty()) return "";
  return fmt::format("; {} {} taken for missing, unless you train with --literal {}",
                     fmt::join(spellings, ", "), spellings.size() == 1 ? "is" : "are",
                     quote_cell(target.name));
}

}  // namespace

InferredTask infer_task(const Table& table, const TableColumn& target, const CellRules& rules,
                        bool said_to_be_numbers) {
  if (rules.form != CellForm::literal &&
      (said_to_be_numbers || !holds_bracketed_labels(target, rules))) {
    if (holds_numbers(target, rules)) {
      return task_for_numbers(table, read_numbers(table, target, rules));
    }
    refuse_spoilt_numbers(table, target, rules, "or give --task classification");
  }
  const auto counts = count_labels(target, rules);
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

std::vector<std::string> find_classes(const TableColumn& target, const CellRules& rules) {
  std::vector<std::string> classes;
  for (const auto& entry : count_labels(target, rules)) classes.push_back(entry.first);
  const auto lacks_number = [&](const std::string& label) { return rules.lacks_number(label); };
  const auto numbers = std::ranges::count_if(classes, is_number);
  if (numbers == 0 || holds_bracketed_labels(target, rules) ||
      numbers + std::ranges::count_if(classes, lacks_number) < std::ssize(classes)) {
    return classes;
  }
  std::erase_if(classes, lacks_number);
  std::ranges::stable_sort(classes, {}, [&](const std::string& label) {
    return parse_amount(label, target.decimal_mark).value_or(Amount{}).value;
  });
  return classes;
}

std::string find_normal_label(const TableColumn& target, const CellRules& rules) {
  std::string commonest;
  std::size_t most = 0;
  for (const auto& [label, count] : count_labels(target, rules)) {
    if (label_key(label) == "normal") return label;
    if (count <= most) continue;
    commonest = label;
    most = count;
  }
  return commonest;
}

std::vector<double> read_classes(const TableColumn& target, const CellRules& rules,
                                 const std::vector<std::string>& classes) {
  const LabelIndex index(classes, target, rules.form);
  // Among numbers, more spellings mean "missing" than among words.
  const bool numeric =
      std::ranges::all_of(classes, [](const std::string& label) { return is_number(label); });
  std::vector<double> places;
  for (const std::string& label : read_labels_as_spelled(target, rules)) {
    if (const auto place = label.empty() ? std::nullopt : index.find(label)) {
      places.push_back(static_cast<double>(*place));
    } else {
      const bool missing = label.empty() || (numeric && rules.lacks_number(label));
      places.push_back(missing ? std::numeric_limits<double>::quiet_NaN() : -1);
    }
  }
  return places;
}

std::vector<double> read_anomalies(const TableColumn& target, const CellRules& rules,
                                   const std::string& normal_label) {
  std::vector<double> places = read_classes(target, rules, {normal_label});
  std::ranges::replace(places, -1.0, 1.0);
  return places;
}

std::vector<Index> rows_with_target(const Table& table, const TableColumn& target,
                                    const CellRules& rules, const std::vector<double>& targets,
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
  const std::string spellings = missing_spellings(target, rules, targets);
  if (rows.empty())
    throw InputError(
        fmt::format("{}: no row has a value of \"{}\"{}", table.source, target.name, spellings));
  if (const std::size_t without = targets.size() - rows.size(); without > 0) {
    warnings.push_back(
        {Warning::Kind::data,
         fmt::format("{} of {} rows {} left out for a missing \"{}\" (first at {}){}", without,
                     targets.size(), without == 1 ? "is" : "are", target.name,
                     table.locate(first_without), spellings)});
  }
  return rows;
}

}  // namespace gramian
