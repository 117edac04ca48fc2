#include "evaluate/row_links.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "base/random.h"
#include "data/arrays.h"
#include "data/row_storage.h"
#include "evaluate/folds.h"

namespace gramian {
namespace {

/// The rows of each group, with the groups in random order.
std::vector<std::vector<Index>> shuffled_groups(std::span<const Index> rows,
                                                std::span<const Index> groups, std::uint64_t seed) {
  std::map<Index, std::vector<Index>> by_number;
  for (const Index row : rows) by_number[groups[row]].push_back(row);
  std::vector<std::vector<Index>> members;
  members.reserve(by_number.size());
  for (auto& entry : by_number) members.push_back(std::move(entry.second));
  std::mt19937_64 random(seed);
  shuffle(members, random);
  return members;
}

/// Deals whole groups, the largest first, each to the fold that has least of the group's classes.
std::vector<Split> split_by_group(const std::vector<std::vector<Index>>& by_class,
                                  std::span<const Index> groups, std::size_t count,
                                  std::uint64_t seed) {
  std::vector<std::size_t> class_of(groups.size());
  for (std::size_t c = 0; c < by_class.size(); ++c) {
    for (const Index row : by_class[c]) class_of[row] = c;
  }
  auto members = shuffled_groups(all_indices(groups.size()), groups, seed);
  std::ranges::stable_sort(members, std::greater(), &std::vector<Index>::size);
  Matrix shares = zeros(count, by_class.size());
  std::vector<std::size_t> sizes(count), fold_of(groups.size());
  const std::vector<Index> folds = all_indices(count);
  const auto share_of = [&](Index row) {
    return 1 / static_cast<double>(by_class[class_of[row]].size());
  };
  for (const std::vector<Index>& rows : members) {
    const std::size_t fold = std::ranges::min(folds, {}, [&](std::size_t one) {
      double crowding = 0;
      for (const Index row : rows) crowding += shares(one, class_of[row]) * share_of(row);
      return std::pair(crowding, sizes[one]);
    });
    sizes[fold] += rows.size();
    for (const Index row : rows) {
      shares(fold, class_of[row]) += share_of(row);
      fold_of[row] = fold;
    }
  }
  std::vector<Split> splits(count);
  for (std::size_t fold = 0; fold < count; ++fold) {
    for (std::size_t row = 0; row < groups.size(); ++row)
      (fold_of[row] == fold ? splits[fold].test : splits[fold].train)
          .push_back(static_cast<Index>(row));
  }
  // A caller may take only the first, which should then be of the size that it asked for.
  std::ranges::stable_sort(splits, {}, [&](const Split& split) {
    return std::abs(std::ssize(split.test) * std::ssize(folds) - std::ssize(groups));
  });
  return splits;
}

/// Cuts the rows into count + 1 periods of like size, and never between equal times.
std::vector<Split> split_by_time(std::span<const double> times, std::size_t count) {
  std::vector<double> sorted(times.begin(), times.end());
  std::ranges::sort(sorted);
  const auto second = std::ranges::upper_bound(sorted, sorted.front());
  if (second == sorted.end()) return {};
  std::vector<Split> splits(count);
  double end = HUGE_VAL;
  for (std::size_t k = 0; k < count; ++k) {
    const double start = std::max(*second, sorted[sorted.size() * (count - k) / (count + 1)]);
    for (std::size_t row = 0; row < times.size(); ++row) {
      if (times[row] < end)
        (times[row] < start ? splits[k].train : splits[k].test).push_back(static_cast<Index>(row));
    }
    end = start;
  }
  return splits;
}

/// Takes each group that is on both sides of a split off one side. Groups are kept for testing
/// until training has lost a quarter of its rows.
void separate_groups(Split& split, std::span<const Index> groups, std::uint64_t seed) {
  std::map<Index, std::size_t> training_rows;
  for (const Index row : split.train) ++training_rows[groups[row]];
  std::set<Index> tested;
  std::size_t lost = 0;
  const auto members = shuffled_groups(split.test, groups, seed);
  for (const std::vector<Index>& rows : members) {
    const std::size_t cost = training_rows[groups[rows[0]]];
    const bool is_first_possible = tested.empty() && cost < split.train.size();
    if (cost > 0 && 4 * (lost + cost) > split.train.size() && !is_first_possible) continue;
    lost += cost;
    tested.insert(groups[rows[0]]);
  }
  std::erase_if(split.train, [&](Index row) { return tested.contains(groups[row]); });
  std::erase_if(split.test, [&](Index row) { return !tested.contains(groups[row]); });
}

}  // namespace

RowLinks RowLinks::select(std::span<const Index> rows) const {
  RowLinks part = {gather(originals, rows), gather(groups, rows), gather(times, rows)};
  std::vector<Index> first_copies(originals.size(), -1);
  for (std::size_t k = 0; k < part.originals.size(); ++k) {
    Index& first = first_copies[part.originals[k]];
    if (first < 0) first = static_cast<Index>(k);
    part.originals[k] = first;
  }
  return part;
}

std::vector<Split> RowLinks::splits(const std::vector<std::vector<Index>>& by_class,
                                    std::size_t count, std::uint64_t seed) const {
  if (groups.empty() && times.empty()) {
    std::size_t rows = 0;
    for (const std::vector<Index>& members : by_class) rows += members.size();
    return split_groups(by_class, originals.empty() ? all_indices(rows) : originals, count, seed);
  }
  std::vector<Split> made =
      times.empty() ? split_by_group(by_class, groups, count, seed) : split_by_time(times, count);
  if (!times.empty() && !groups.empty()) {
    for (Split& split : made) separate_groups(split, groups, seed++);
  }
  std::erase_if(made, [](const Split& split) { return split.train.empty() || split.test.empty(); });
  return made;
}

std::vector<Index> RowLinks::blocks(std::size_t rows, std::size_t count) const {
  std::vector<Index> block_of(rows);
  if (groups.empty() && !times.empty()) {
    std::vector<Index> order = all_indices(rows);
    std::ranges::stable_sort(order, {}, [this](Index row) { return times[row]; });
    for (std::size_t k = 0; k < rows; ++k)
      block_of[order[k]] = static_cast<Index>(k * std::min(count, rows) / rows);
    return block_of;
  }
  const std::vector<Index>& units = groups.empty() ? originals : groups;
  std::map<Index, Index> block_of_unit;
  for (std::size_t row = 0; row < rows; ++row) {
    const Index unit = units.empty() ? static_cast<Index>(row) : units[row];
    const auto next = static_cast<Index>(block_of_unit.size() % count);
    block_of[row] = block_of_unit.try_emplace(unit, next).first->second;
  }
  return block_of;
}

std::vector<Index> RowLinks::observations(std::span<const double> targets) const {
  if (!groups.empty()) return groups;
  std::set<Index> varied;
  for (std::size_t row = 0; row < originals.size() && !targets.empty(); ++row) {
    if (targets[row] != targets[originals[row]]) varied.insert(originals[row]);
  }
  std::vector<Index> numbers = originals;
  for (std::size_t row = 0; row < numbers.size(); ++row) {
    if (varied.contains(numbers[row])) numbers[row] = static_cast<Index>(row);
  }
  return numbers;
}

}  // namespace gramian
