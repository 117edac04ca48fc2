#include "evaluate/conformal.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "data/arrays.h"
#include "data/row_storage.h"

namespace gramian {
namespace {

/// A score is kept only if its tail is this many times that of the last one kept. So the highest
/// 200 are all kept, and a million scores leave under 2000.
constexpr double least_tail_ratio = 1.005;
/// In binary, 1 - 0.9 is a little less than the 0.1 that nine rows allow.
constexpr double level_rounding = 1e-12;

double weight_at(std::span<const double> weights, std::size_t row) {
  return weights.empty() ? 1 : weights[row];
}

}  // namespace

std::size_t effective_rows(std::size_t rows, std::span<const double> weights,
                           std::span<const Index> groups) {
  if (rows == 0 || (weights.empty() && groups.empty())) return rows;
  std::map<Index, double> by_unit;
  double total = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    by_unit[groups.empty() ? static_cast<Index>(row) : groups[row]] += weight_at(weights, row);
    total += weight_at(weights, row);
  }
  // This is Kish's effective sample size.
  double squares = 0;
  for (const auto& [unit, weight] : by_unit) squares += (weight / total) * (weight / total);
  return std::clamp(static_cast<std::size_t>(1 / squares + 1e-6), std::size_t{1}, rows);
}

ScoreRanks ScoreRanks::of(std::span<const double> scores, std::span<const double> weights,
                          std::span<const Index> groups) {
  ScoreRanks ranks = {.rows = scores.size(),
                      .units = effective_rows(scores.size(), weights, groups)};
  std::vector<Index> order = all_indices(scores.size());
  std::ranges::stable_sort(order, std::greater(), [&](Index row) { return scores[row]; });
  double total = 0;
  for (const Index row : order) total += weight_at(weights, row);
  const auto units = static_cast<double>(ranks.units);
  double above = 0;
  for (std::size_t k = 0; k < order.size(); ++k) {
    const double score = scores[order[k]];
    // The new row is one more unit, and may have the highest score of all.
    const double tail = (1 + above * units / total) / (units + 1);
    if (k == 0 || (score < scores[order[k - 1]] && tail >= least_tail_ratio * ranks.tails.back())) {
      ranks.scores.push_back(score);
      ranks.tails.push_back(std::min(tail, 1.0));
    }
    above += weight_at(weights, order[k]);
  }
  std::ranges::reverse(ranks.scores);
  std::ranges::reverse(ranks.tails);
  return ranks;
}

std::optional<double> ScoreRanks::bound(double tail) const {
  const auto first = std::ranges::lower_bound(tails, tail, std::greater());
  if (first == tails.end()) return {};
  return scores[first - tails.begin()];
}

std::optional<double> ScoreRanks::bound_at_level(double level) const {
  return bound(1 - level + level_rounding);
}

double ScoreRanks::p_value(double score) const {
  const auto lower = std::ranges::lower_bound(scores, score) - scores.begin();
  return lower == 0 ? 1 : tails[lower - 1];
}

void ScoreRanks::raise_to(const ScoreRanks& other) {
  for (std::size_t k = 0; k < scores.size(); ++k)
    scores[k] = std::max(scores[k], other.bound(tails[k]).value_or(other.scores.back()));
}

bool ScoreRanks::is_valid() const {
  return !scores.empty() && scores.size() == tails.size() && all_finite(scores) &&
         all_finite(tails) && std::ranges::is_sorted(scores) &&
         std::ranges::is_sorted(tails, std::greater()) && tails.front() <= 1 && tails.back() > 0 &&
         units >= 1 && units <= rows;
}

double units_needed(double level) { return std::ceil(1 / (1 - level + level_rounding) - 1); }

}  // namespace gramian
