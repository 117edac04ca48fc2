#include "table/row_samples.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <utility>

#include "learn/folds.h"

namespace gramian {

std::vector<std::vector<Index>> group_rows(std::size_t rows, std::span<const double> classes) {
  std::map<double, std::vector<Index>> by_class;
  for (std::size_t row = 0; row < rows; ++row) {
    const bool known = !classes.empty() && !std::isnan(classes[row]);
    by_class[known ? classes[row] : -1].push_back(static_cast<Index>(row));
  }
  std::vector<std::vector<Index>> groups;
  groups.reserve(by_class.size());
  for (auto& entry : by_class) groups.push_back(std::move(entry.second));
  return groups;
}

std::vector<Split> split_groups(std::vector<std::vector<Index>> groups, std::size_t count,
                                std::uint64_t seed) {
  std::vector<Index> all;
  for (const auto& group : groups) all.insert(all.end(), group.begin(), group.end());
  std::ranges::sort(all);
  std::erase_if(groups, [](const auto& group) { return group.size() < 2; });
  std::vector<Split> splits;
  for (std::vector<Index>& fold : deal_folds(std::move(groups), count, seed)) {
    if (fold.empty()) continue;
    Split& split = splits.emplace_back(Split{.test = std::move(fold)});
    std::ranges::sort(split.test);
    std::ranges::set_difference(all, split.test, std::back_inserter(split.train));
  }
  return splits;
}

std::vector<Index> sample_groups(std::vector<std::vector<Index>> groups, std::size_t most,
                                 std::uint64_t seed) {
  constexpr std::size_t a_few = 5;
  std::size_t rows = 0;
  for (const auto& group : groups) rows += group.size();
  std::mt19937_64 random(seed);
  std::vector<Index> sample;
  for (std::vector<Index>& group : groups) {
    shuffle(group, random);
    group.resize(std::min(group.size(), std::max(a_few, group.size() * most / rows)));
    sample.insert(sample.end(), group.begin(), group.end());
  }
  std::ranges::sort(sample);
  return sample;
}

std::vector<double> select(std::span<const double> values, std::span<const Index> rows) {
  std::vector<double> selected;
  selected.reserve(rows.size());
  for (const Index row : rows) selected.push_back(values[row]);
  return selected;
}

Dataset select(const Dataset& data, std::span<const Index> rows) {
  return {data.rows.select(rows), data.targets.empty() ? data.targets : select(data.targets, rows)};
}

}  // namespace gramian
