#include "table/fit/link_warnings.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "base/random.h"
#include "data/arrays.h"
#include "data/row_storage.h"
#include "table/cells/dates.h"
#include "table/cells/numbers.h"
#include "table/cells/unicode_text.h"
#include "table/fit/row_roles.h"

namespace gramian {
namespace {

using RowPairs = std::vector<std::pair<Index, Index>>;

constexpr std::size_t fewest_pairs = 20;
constexpr std::size_t most_pairs = 2000;
/// A wider table is of pixels or the like, so only its first columns stand for the rest.
constexpr std::size_t most_compared_columns = 60;
/// Of a long table, only some runs of neighbouring rows are examined. A random sample would part
/// the rows of a subject, and the neighbours in a series.
constexpr std::size_t examined_runs = 20;
constexpr std::size_t rows_per_examined_run = 5000;

/// A column's values for each row: quantities, or codes that are only equal or not.
struct ComparedColumn {
  std::vector<double> values;
  bool are_codes = false;

  [[nodiscard]] double distance(std::pair<Index, Index> rows) const {
    const double a = values[rows.first];
    const double b = values[rows.second];
    if (std::isnan(a) || std::isnan(b)) return 0;
    return are_codes ? static_cast<double>(a != b) : std::abs(a - b);
  }
};

/// Whether a word of the name is one of these. A capital within a word starts another.
bool has_word(const std::string& name, const std::set<std::string>& words) {
  std::string spaced;
  for (const char c : name) {
    if (c >= 'A' && c <= 'Z' && !spaced.empty() && spaced.back() >= 'a') spaced += ' ';
    spaced += c;
  }
  return std::ranges::any_of(words_of(spaced), [&](auto& word) { return words.contains(word); });
}

bool names_subjects(const std::string& name) {
  return has_word(
      name, {"id", "patient", "subject", "participant", "person", "user", "customer", "client",
             "household", "student", "speaker", "animal", "device", "session"});
}

bool names_times(const std::string& name) {
  const std::set<std::string> names = {"t",    "time",  "timestamp", "date",  "datetime", "day",
                                       "week", "month", "year",      "epoch", "step",     "period"};
  return names.contains(name_key(name)) || has_word(name, {"timestamp", "date"});
}

class LinkFinder {
 public:
  LinkFinder(const Table& table, const DetailedPlan& plan)
      : table_(table),
        plan_(plan),
        target_{plan.targets, plan.task == TableTask::classification},
        shuffled_(plan.rows) {
    std::mt19937_64 random(0);
    shuffle(shuffled_, random);
    for (std::size_t k = 1; k < std::min(shuffled_.size(), most_pairs); ++k)
      random_pairs_.emplace_back(shuffled_[k - 1], shuffled_[k]);
  }

  /// The column whose values most look like subjects with several rows each.
  const ColumnSpec* find_groups() {
    const ColumnSpec* best = nullptr;
    double best_evidence = 0;
    for (const ColumnSpec& spec : plan_.specs) {
      if (const double evidence = evidence_of_groups(spec); evidence > best_evidence) {
        best_evidence = evidence;
        best = &spec;
      }
    }
    return best;
  }

  /// The first column of times whose neighbouring rows have like targets.
  [[nodiscard]] const ColumnSpec* find_times() const {
    for (const ColumnSpec& spec : plan_.specs) {
      const std::vector<double> times = times_in(spec);
      if (times.empty()) continue;
      std::vector<Index> order = shuffled_;
      std::erase_if(order, [&](Index row) { return std::isnan(times[row]); });
      std::ranges::stable_sort(order, {}, [&](Index row) { return times[row]; });
      RowPairs neighbours;
      for (std::size_t k = 1; k < order.size(); ++k) {
        if (times[order[k - 1]] < times[order[k]]) neighbours.emplace_back(order[k - 1], order[k]);
      }
      // Under 32 values may well be the days of a month, which are no series.
      const std::size_t fewest = spec.type == ColumnType::date ? fewest_pairs : 32;
      if (neighbours.size() >= fewest && targets_are_alike(neighbours)) return &spec;
    }
    return nullptr;
  }

 private:
  /// 1 if the rows of each pair have equal values, and 0 if they differ as much as any two rows.
  [[nodiscard]] double likeness(const ComparedColumn& column, const RowPairs& pairs) const {
    const auto mean_distance = [&](const RowPairs& some) {
      double sum = 0;
      for (const auto& pair : some) sum += column.distance(pair) / static_cast<double>(some.size());
      return sum;
    };
    const double usual = mean_distance(random_pairs_);
    return usual > 0 ? 1 - mean_distance(pairs) / usual : 0;
  }

  /// Chance gives a likeness of about 1 / √n, where n counts the pairs that could differ.
  [[nodiscard]] bool targets_are_alike(const RowPairs& pairs) const {
    const auto differing = std::ranges::count_if(
        random_pairs_, [this](const auto& pair) { return target_.distance(pair) > 0; });
    const double telling = static_cast<double>(differing) /
                           static_cast<double>(random_pairs_.size()) *
                           static_cast<double>(pairs.size());
    return likeness(target_, pairs) > std::clamp(2.5 / std::sqrt(telling), 0.3, 0.95);
  }

  /// Empty unless the column could say when each row was recorded.
  [[nodiscard]] std::vector<double> times_in(const ColumnSpec& spec) const {
    const bool are_dates = spec.type == ColumnType::date;
    if (!are_dates && !names_times(spec.name)) return {};
    const TableColumn& column = table_.column(spec.name);
    if (!are_dates && !holds_numbers(column, spec.rules)) return {};
    std::vector<double> times = are_dates ? read_dates(table_, column, spec.date_order, spec.rules)
                                          : read_numbers(table_, column, spec.rules);
    if (are_dates && plan_.task == TableTask::regression) return times;
    // A duration may have such a name, and a date of birth may tell a class. But the rows are then
    // not in its order.
    const std::vector<double> used = gather(times, plan_.rows);
    std::size_t falls = 0, rises = 0;
    for (std::size_t k = 1; k < used.size(); ++k) {
      if (used[k] < used[k - 1]) ++falls;
      if (used[k] > used[k - 1]) ++rises;
    }
    return 10 * std::min(falls, rises) < used.size() ? times : std::vector<double>();
  }

  const std::map<const ColumnSpec*, ComparedColumn>& compared_columns() {
    if (!compared_.empty()) return compared_;
    for (const ColumnSpec& spec : plan_.specs) {
      if (compared_.size() == most_compared_columns) break;
      const TableColumn& column = table_.column(spec.name);
      if (spec.type == ColumnType::number) {
        compared_[&spec] = {read_numbers(table_, column, spec.rules)};
      } else if (spec.type != ColumnType::ignored) {
        const std::vector<Index> codes = number_values(column, spec.rules);
        compared_[&spec] = {{codes.begin(), codes.end()}, true};
      }
    }
    return compared_;
  }

  /// The column's values, if it is among those compared and they are all whole numbers.
  const std::vector<double>* whole_numbers_in(const ColumnSpec& spec) {
    if (spec.type != ColumnType::number) return nullptr;
    const auto found = compared_columns().find(&spec);
    if (found == compared_.end()) return nullptr;
    const std::vector<double>& values = found->second.values;
    const auto has_fraction = [](double value) { return std::floor(value) < value; };
    return std::ranges::any_of(values, has_fraction) ? nullptr : &values;
  }

  /// Pairs a row of each value with a row of the next greater one.
  [[nodiscard]] RowPairs next_in_value(const std::vector<double>& values) const {
    std::map<double, Index> examples;
    for (const Index row : shuffled_) {
      if (!std::isnan(values[row])) examples.try_emplace(values[row], row);
    }
    RowPairs pairs;
    Index last = -1;
    for (const auto& [value, row] : examples) {
      if (last >= 0) pairs.emplace_back(last, row);
      last = row;
    }
    return pairs;
  }

  /// The mean likeness of the columns other than this one.
  double likeness_of_others(const ColumnSpec& spec, const RowPairs& pairs) {
    double sum = 0, count = 0;
    for (const auto& [other, column] : compared_columns()) {
      if (other == &spec) continue;
      sum += likeness(column, pairs);
      ++count;
    }
    return count > 0 ? sum / count : 0;
  }

  /// Above 0 if rows that share a value of this column have like targets, and are like each other.
  /// A plain category can give like targets too, so one whose name suggests nothing needs more.
  double evidence_of_groups(const ColumnSpec& spec) {
    const bool is_named = names_subjects(spec.name);
    const bool could_be = spec.type == ColumnType::category || spec.type == ColumnType::ignored;
    const std::vector<double>* numbers = whole_numbers_in(spec);
    if ((!is_named && !could_be && numbers == nullptr) || spec.name == plan_.request.weight_column)
      return 0;
    const std::vector<Index> values = number_values(table_.column(spec.name), spec.rules);
    std::map<Index, Index> last_rows;
    RowPairs pairs;
    for (const Index row : shuffled_) {
      if (values[row] < 0) continue;
      const auto [last, is_first] = last_rows.try_emplace(values[row], row);
      if (!is_first) pairs.emplace_back(std::exchange(last->second, row), row);
    }
    if (last_rows.size() < (is_named ? 8U : 20U) || 4 * pairs.size() < shuffled_.size()) return 0;
    // With about one value for each class, the column is another name for the target.
    if (last_rows.size() < 2 * plan_.classes.size() && !is_named) return 0;
    pairs.resize(std::min(pairs.size(), most_pairs));
    if (pairs.size() < fewest_pairs || !targets_are_alike(pairs)) return 0;
    // Copies of a row are kept together in any case.
    const auto& columns = compared_columns();
    const auto is_copy = [&](const auto& pair) {
      return std::ranges::all_of(columns,
                                 [&](auto& one) { return one.second.distance(pair) == 0; });
    };
    const bool is_used = spec.type != ColumnType::ignored;
    if (std::ranges::all_of(pairs, is_copy)) return 0;
    const double alike = likeness_of_others(spec, pairs);
    // Rows are alike at nearly equal values of a measurement too, but not of an identifier.
    if (!is_named && numbers != nullptr)
      return alike - std::max(0.0, likeness_of_others(spec, next_in_value(*numbers))) - 0.5;
    if (!is_named) return alike - 0.5;
    // A model can tell a subject by its other columns, or by this one if it is a feature.
    return is_used || alike > 0.1 ? 2 + alike : 0;
  }

  const Table& table_;
  const DetailedPlan& plan_;
  ComparedColumn target_;
  std::vector<Index> shuffled_;
  RowPairs random_pairs_;
  std::map<const ColumnSpec*, ComparedColumn> compared_;
};

std::vector<Index> runs_to_examine(const std::vector<Index>& all) {
  std::vector<Index> rows;
  for (std::size_t run = 0; run < examined_runs; ++run) {
    const auto first = all.begin() + static_cast<std::ptrdiff_t>(run * all.size() / examined_runs);
    rows.insert(rows.end(), first, first + rows_per_examined_run);
  }
  return rows;
}

void add_link_warnings(LinkFinder finder, DetailedPlan& plan) {
  const ColumnSpec* groups = plan.links.groups.empty() ? finder.find_groups() : nullptr;
  if (groups != nullptr && groups->name != plan.request.time_column) {
    plan.warnings.push_back(
        {Warning::Kind::data,
         fmt::format("rows with the same {0} are much alike, as a subject's repeated rows are, so "
                     "the scores may not hold for new subjects; --group {0} keeps each on one side "
                     "of every split",
                     quote_cell(groups->name))});
  }
  const ColumnSpec* times = plan.links.times.empty() ? finder.find_times() : nullptr;
  if (times != nullptr) {
    plan.warnings.push_back(
        {Warning::Kind::data,
         fmt::format("rows that are close in {0} have like targets, as in a time series, so the "
                     "scores may not hold for later rows; --time {0} tests on later rows only",
                     quote_cell(times->name))});
  }
}

}  // namespace

void warn_of_links(const Table& table, DetailedPlan& plan) {
  if (plan.task == TableTask::anomaly || plan.rows.size() <= fewest_pairs) return;
  if (plan.rows.size() <= examined_runs * rows_per_examined_run) {
    add_link_warnings(LinkFinder(table, plan), plan);
    return;
  }
  const std::vector<Index> rows = runs_to_examine(plan.rows);
  const Table runs = table.select(rows);
  DetailedPlan of_runs;
  of_runs.request = plan.request;
  of_runs.task = plan.task;
  of_runs.rows = all_indices(rows.size());
  of_runs.specs = plan.specs;
  of_runs.classes = plan.classes;
  of_runs.targets = gather(plan.targets, rows);
  add_link_warnings(LinkFinder(runs, of_runs), plan);
}

}  // namespace gramian
