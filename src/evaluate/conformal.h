#ifndef GRAMIAN_EVALUATE_CONFORMAL_H
#define GRAMIAN_EVALUATE_CONFORMAL_H

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "gramian/data.h"

// Conformal prediction ranks a new row's score among the scores of rows that the model had not
// seen. A high score is a bad fit. docs/internals/conformal.md describes the method.

namespace gramian {

/// How many independent rows of equal weight would give as much evidence as these. The rows of a
/// group count as one row with all their weight. The weights and the groups may be empty.
std::size_t effective_rows(std::size_t rows, std::span<const double> weights,
                           std::span<const Index> groups);

/// The scores of held-out rows. Of very many only some are kept, which can only raise a bound or a
/// p-value, and by little.
struct ScoreRanks {
  std::vector<double> scores = {};  ///< They never fall.
  /// For each score, the chance that a new row's is higher. They fall.
  std::vector<double> tails = {};
  std::size_t rows = 0;
  std::size_t units = 0;  ///< From effective_rows().

  /// Requires at least one score, and none that is NaN. The weights and the groups may be empty.
  static ScoreRanks of(std::span<const double> scores, std::span<const double> weights,
                       std::span<const Index> groups);

  /// The least score that a new row exceeds with a chance of at most `tail`. Nothing if there were
  /// too few rows to tell.
  [[nodiscard]] std::optional<double> bound(double tail) const;
  /// As bound(), for the chance `level` that it is not exceeded.
  [[nodiscard]] std::optional<double> bound_at_level(double level) const;
  /// At most `tail` exactly if the score is above bound(tail).
  [[nodiscard]] double p_value(double score) const;

  /// Raises every bound to at least that of other scores of the same rows.
  void raise_to(const ScoreRanks& other);

  [[nodiscard]] bool is_valid() const;
};

/// The fewest units with which ScoreRanks::bound_at_level() has an answer.
double units_needed(double level);

}  // namespace gramian

#endif
