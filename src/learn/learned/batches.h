#ifndef GRAMIAN_LEARN_LEARNED_BATCHES_H
#define GRAMIAN_LEARN_LEARNED_BATCHES_H

#include <cstddef>
#include <random>
#include <vector>

#include "learn/learned/kernel_learning.h"

namespace gramian {

struct Batch {
  std::vector<Index> rows = {};              ///< The rows of a group are adjacent.
  std::vector<std::size_t> group_ends = {};  ///< Places in `rows`.
  std::vector<double> weights = {};          ///< For each row. They are about 1 on average.
};

/// Draws random batches, so that all rows have their turn. A rare class gets more than its share,
/// since a batch with few of its rows would say little.
class Batches {
 public:
  /// `plan` must outlive this.
  Batches(const Dataset& data, const LearningPlan& plan);

  /// About `size` random rows, and the `others`, which may repeat.
  Batch next(std::size_t size, std::vector<Index> others);

 private:
  /// The rows of one class, or all rows if there are no classes.
  struct Queue {
    std::vector<Index> rows;
    std::size_t unused = 0;
  };

  [[nodiscard]] Index group_of(Index row) const { return groups_.empty() ? row : groups_[row]; }
  /// How many rows of each queue go into a batch of this size.
  [[nodiscard]] std::vector<std::size_t> quotas(std::size_t size) const;
  void refill(Queue& queue);

  const std::vector<Index>& groups_;
  std::vector<double> weights_;
  std::vector<Queue> queues_;
  std::mt19937_64 random_;
};

}  // namespace gramian

#endif
