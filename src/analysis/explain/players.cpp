#include "analysis/explain/players.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "data/arrays.h"
#include "data/row_storage.h"
#include "gramian/error.h"

namespace gramian {
namespace {

double largest_share(const WordValue& word) {
  double largest = 0;
  for (const double value : word.values) largest = std::max(largest, std::abs(value));
  return largest;
}

}  // namespace

FeatureGroups::FeatureGroups(const ExplainOptions& options, std::size_t columns)
    : of_column(options.features.empty() ? all_indices(columns) : options.features),
      has_texts(!options.texts.empty()),
      are_columns(options.features.empty() && !has_texts) {
  if (of_column.size() != columns) {
    throw InputError(fmt::format("the features are given for {} columns, but the rows have {}",
                                 of_column.size(), columns));
  }
  for (const Index feature : of_column) {
    if (feature < 0) throw InputError("the features must be counted from 0");
    count = std::max(count, static_cast<std::size_t>(feature) + 1);
  }
  is_text.resize(count);
  for (const Index text : options.texts) {
    if (text < 0 || static_cast<std::size_t>(text) >= count) {
      throw InputError(fmt::format("the text {} is not among the {} features", text, count));
    }
    is_text[text] = 1;
  }
}

Players Players::of_row(const FeatureGroups& features, const Entries& row) {
  Players players = {features.count, features.of_column};
  for (const auto& [column, value] : row) {
    if (features.is_text[features.of_column[column]] != 0) players.apart.push_back(column);
  }
  return players;
}

Players Players::of_differences(const Entries& row, const Entries& other) {
  Players players;
  for_each_difference(row, other,
                      [&](Index column, double, double) { players.apart.push_back(column); });
  return players;
}

Index Players::of(Index column) const {
  const auto found = std::ranges::lower_bound(apart, column);
  if (found == apart.end() || *found != column) return feature_of(column);
  return static_cast<Index>(features) + static_cast<Index>(found - apart.begin());
}

Contrast::Contrast(const Players& players, const Entries& row, const Entries& other) {
  std::vector<std::pair<Index, Index>> by_team;
  by_team.reserve(std::min(players.size(), row.size() + other.size()));
  std::vector<char> differs(players.size());
  for_each_difference(row, other, [&](Index column, double, double) {
    const Index player = players.of(column);
    if (std::exchange(differs[player], 1) != 0) return;
    by_team.emplace_back(players.by_column.empty() ? player : players.by_column[column], player);
  });
  if (!std::ranges::is_sorted(by_team)) std::ranges::sort(by_team);
  differing.reserve(by_team.size());
  team_starts.reserve(by_team.size() + 1);
  for (std::size_t k = 0; k < by_team.size(); ++k) {
    if (k == 0 || by_team[k].first != by_team[k - 1].first) team_starts.push_back(k);
    differing.push_back(by_team[k].second);
  }
  team_starts.push_back(differing.size());
  for (std::size_t player = 0; player < differs.size(); ++player) {
    if (differs[player] == 0) agreeing.push_back(static_cast<Index>(player));
  }
}

void record_shares(std::size_t row, const FeatureGroups& features, const Players& players,
                   const Matrix& shares, const Matrix& errors, Explanation& explanation) {
  if (!all_finite(shares.values)) {
    throw InputError(
        fmt::format("overflow: the shares of row {} do not fit a double; is it scaled as the "
                    "training data was?",
                    row));
  }
  const auto copy_of = [](const Matrix& matrix, std::size_t player) {
    if (matrix.rows == 0) return std::vector<double>();
    return std::vector(row_of(matrix, player).begin(), row_of(matrix, player).end());
  };
  for (std::size_t player = 0; player < players.size(); ++player) {
    const Index column = player < features.count ? -1 : players.apart[player - features.count];
    const std::size_t feature = column < 0 ? player : features.of_column[column];
    for (std::size_t f = 0; f < shares.columns; ++f) {
      explanation.values[f](row, feature) += shares(player, f);
      if (errors.rows == 0) continue;
      explanation.standard_errors[f](row, feature) = errors(players.size() + feature, f);
    }
    if (features.is_text[feature] == 0) continue;
    explanation.words[row].push_back(
        {feature, column, "", copy_of(shares, player), copy_of(errors, player)});
  }
  if (features.has_texts) {
    std::ranges::stable_sort(explanation.words[row], std::greater(), largest_share);
  }
}

}  // namespace gramian
