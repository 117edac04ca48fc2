#include "evaluate/folds.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "base/random.h"

namespace gramian {

std::vector<std::vector<Index>> deal_folds(std::vector<std::vector<Index>> groups,
                                           std::size_t count, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<std::vector<Index>> folds(count);
  std::size_t dealt = 0;
  for (std::vector<Index>& group : groups) {
    shuffle(group, random);
    for (const Index member : group) folds[dealt++ % count].push_back(member);
  }
  return folds;
}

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

std::vector<Split> split_groups(const std::vector<std::vector<Index>>& groups,
                                std::span<const Index> originals, std::size_t count,
                                std::uint64_t seed) {
  std::vector<std::vector<Index>> dealt = groups;
  for (std::vector<Index>& group : dealt) {
    std::erase_if(group, [&](Index row) { return originals[row] != row; });
  }
  std::erase_if(dealt, [](const auto& group) { return group.size() < 2; });
  std::vector<Split> splits;
  for (const std::vector<Index>& fold : deal_folds(std::move(dealt), count, seed)) {
    std::vector<bool> tested(originals.size());
    for (const Index row : fold) tested[row] = true;
    const auto is_tested = [&](Index row) -> bool { return tested[originals[row]]; };
    // All the rows of a group may be copies of rows in other groups.
    for (const std::vector<Index>& group : groups) {
      if (std::ranges::all_of(group, is_tested)) tested[originals[group.front()]] = false;
    }
    Split split;
    for (Index row = 0; static_cast<std::size_t>(row) < originals.size(); ++row) {
      (is_tested(row) ? split.test : split.train).push_back(row);
    }
    if (!split.test.empty()) splits.push_back(std::move(split));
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

}  // namespace gramian
