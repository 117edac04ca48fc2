#ifndef GRAMIAN_ANALYSIS_EXPLAIN_PLAYERS_H
#define GRAMIAN_ANALYSIS_EXPLAIN_PLAYERS_H

#include <cstddef>
#include <span>
#include <vector>

#include "gramian/explain.h"

namespace gramian {

using Entries = std::vector<Rows::Entry>;

/// Calls visit(column, first's value, second's value) for each column in which two rows differ.
template <class Visit>
void for_each_difference(const Entries& first, const Entries& second, Visit visit) {
  auto one = first.begin();
  auto other = second.begin();
  while (one != first.end() || other != second.end()) {
    const bool in_first =
        other == second.end() || (one != first.end() && one->column <= other->column);
    const Index column = in_first ? one->column : other->column;
    const double value = in_first ? (one++)->value : 0;
    const double others = other != second.end() && other->column == column ? (other++)->value : 0;
    if (value != others) visit(column, value, others);
  }
}

/// Which feature each column is a part of.
struct FeatureGroups {
  /// Throws InputError unless the options suit rows of so many columns.
  FeatureGroups(const ExplainOptions& options, std::size_t columns);

  std::vector<Index> of_column;
  std::size_t count = 0;
  std::vector<char> is_text;  ///< For each feature.
  bool has_texts = false;
  bool are_columns = false;  ///< Whether each column is a feature of its own, and none is a text.
};

/// A player is a set of columns that is replaced as one, and gets one Shapley value. The first
/// players are the features. Each column in `apart` is taken out of its feature, and is a further
/// player. For a text those are the row's words, so its feature keeps the words that the row lacks.
struct Players {
  /// A player for each feature, and one for each word of the row.
  static Players of_row(const FeatureGroups& features, const Entries& row);
  /// A player for each column in which the rows differ, after one for all the other columns.
  static Players of_differences(const Entries& row, const Entries& other);

  [[nodiscard]] std::size_t size() const { return features + apart.size(); }
  [[nodiscard]] Index of(Index column) const;
  [[nodiscard]] Index feature_of(Index column) const {
    return by_column.empty() ? 0 : by_column[column];
  }

  std::size_t features = 1;
  std::span<const Index> by_column = {};  ///< Empty if all columns are in the first feature.
  std::vector<Index> apart = {};          ///< Rising columns.
};

/// The players, sorted by whether a row differs in them from a row of the background. Those that
/// agree have no share.
struct Contrast {
  Contrast(const Players& players, const Entries& row, const Entries& other);

  [[nodiscard]] std::size_t teams() const { return team_starts.size() - 1; }
  /// A team is the differing players of one feature. Only a text has more than one.
  [[nodiscard]] std::span<const Index> team(std::size_t k) const {
    return std::span(differing).subspan(team_starts[k], team_starts[k + 1] - team_starts[k]);
  }

  std::vector<Index> agreeing;
  std::vector<Index> differing;  ///< One team after the other.
  std::vector<std::size_t> team_starts;
};

/// What is to be explained, and against what.
struct Game {
  Rows rows;
  Rows background;
  FeatureGroups features;
  std::uint64_t seed = 0;
};

/// Writes a row's part of an explanation. `shares` has a row for each of the players, and a column
/// for each function. `errors` is empty, or has the same rows and then one for each whole feature.
void record_shares(std::size_t row, const FeatureGroups& features, const Players& players,
                   const Matrix& shares, const Matrix& errors, Explanation& explanation);

}  // namespace gramian

#endif
