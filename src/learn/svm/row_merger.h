#ifndef GRAMIAN_LEARN_SVM_ROW_MERGER_H
#define GRAMIAN_LEARN_SVM_ROW_MERGER_H

#include <cstddef>
#include <cstdint>
#include <random>
#include <span>
#include <vector>

#include "gram/gram.h"

namespace gramian {

/// A row that may be merged with another.
struct MergeCandidate {
  Index row = 0;
  Index group = 0;        ///< Only rows of one group are merged.
  double clearance = 0;   ///< Rows of a similar clearance from the margin are merged first.
  double importance = 1;  ///< Rows are kept about this densely, relative to the others.
  std::size_t bytes = 0;  ///< What it takes to keep the row.
};

/// Thins weighted rows by merging neighbours, in the manner of the local pivotal method of
/// sampling.
///
/// Of two rows, one is drawn in proportion to its weight, and takes the weight of both. So the
/// expected weight of every row stays as it was, and so does the expected loss of any model. The
/// total weight of each group does not change at all.
class RowMerger {
 public:
  /// There is a positive weight for each row of the Gram. The Gram and the runtime must outlive
  /// this.
  RowMerger(const Gram& gram, std::vector<double> weights, std::uint64_t seed,
            const Runtime& runtime);

  /// Merges until the candidates take at most `room` bytes, or each group has one row left. Returns
  /// the candidates that remain.
  std::vector<MergeCandidate> merge(std::vector<MergeCandidate> candidates, std::size_t room);

  /// The row that now has this row's weight, which is the row itself if it remains.
  [[nodiscard]] Index heir_of(Index row) const;
  /// The weight of each row. That of a row which is gone means nothing.
  [[nodiscard]] const std::vector<double>& weights() const { return weights_; }

 private:
  struct Pair {
    double cost;  ///< The variance that merging the two adds to the gradient of the loss.
    const MergeCandidate* first;
    const MergeCandidate* second;
  };

  /// Pairs of near rows, the cheapest first. No row is in two. Requires sorted candidates.
  [[nodiscard]] std::vector<Pair> pair_up(std::span<const MergeCandidate> candidates) const;
  [[nodiscard]] std::vector<Pair> pairs_in_block(std::span<const MergeCandidate> block) const;
  /// Returns the one of the two that is gone.
  const MergeCandidate& merge_pair(const Pair& pair);

  const Gram& gram_;
  std::vector<double> weights_;
  double total_weight_;
  std::vector<Index> merged_into_;
  std::mt19937_64 random_;
  const Runtime& runtime_;
};

std::size_t bytes_of(std::span<const MergeCandidate> candidates);

}  // namespace gramian

#endif
