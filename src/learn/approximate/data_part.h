#ifndef GRAMIAN_LEARN_APPROXIMATE_DATA_PART_H
#define GRAMIAN_LEARN_APPROXIMATE_DATA_PART_H

#include <cstdint>
#include <span>
#include <vector>

#include "base/runtime.h"
#include "learn/approximate/row_summary.h"

namespace gramian {

/// Rows that follow each other in a data set, seen as rows of a problem. On one machine there is
/// one part, which is all of the data set.
class DataPart {
 public:
  /// `first_row` is the part's place in the whole. The other arguments must outlive this.
  DataPart(const ApproximateProblem& problem, const Dataset& data, std::int64_t first_row = 0)
      : problem_(problem), data_(data), first_row_(first_row) {}

  [[nodiscard]] const ApproximateProblem& problem() const { return problem_; }
  [[nodiscard]] const Rows& rows() const { return data_.rows; }
  [[nodiscard]] std::size_t size() const { return data_.rows.size(); }

  /// Checks the rows and counts them. Throws InputError. All below require that it has succeeded,
  /// and that the problem has its classes.
  [[nodiscard]] RowSummary summarise() const;

  /// The row's place among the classes, or 0 without classes.
  [[nodiscard]] std::size_t group_of(Index row) const {
    return problem_.classifies() ? problem_.place_of(data_.targets[row]) : 0;
  }
  [[nodiscard]] std::span<const double> targets_of(Index row) const {
    const std::size_t columns = problem_.target_columns();
    return std::span(data_.targets).subspan(static_cast<std::size_t>(row) * columns, columns);
  }
  /// The row's own weight times that of its class, and times the filter's factor.
  [[nodiscard]] double weight_of(Index row, const RowFilter& filter) const;

  /// A fixed random number in [0, 1) for the row. Each `stream` has numbers of its own, and filters
  /// use stream 0.
  [[nodiscard]] double draw_of(Index row, std::uint64_t stream = 0) const;

  /// The rows from `begin` to `end` that have weight, and that the filter takes.
  [[nodiscard]] std::vector<Index> taken(const RowFilter& filter, std::size_t begin,
                                         std::size_t end) const;

  /// A copy of some rows, with the weights of weight_of().
  [[nodiscard]] Dataset copy(std::span<const Index> ids, const RowFilter& filter) const;

 private:
  [[nodiscard]] double full_weight(std::size_t row) const;
  void check_sizes() const;

  const ApproximateProblem& problem_;
  const Dataset& data_;
  std::int64_t first_row_;
};

/// The rows of at least one data set, one after the other.
Dataset join_datasets(std::span<const Dataset> parts);

}  // namespace gramian

#endif
