#ifndef GRAMIAN_MODEL_WEIGHT_VECTORS_H
#define GRAMIAN_MODEL_WEIGHT_VECTORS_H

#include <span>
#include <vector>

#include "model/evaluator.h"

namespace gramian {

/// Evaluates the functions f(x) = w · x + offset, in double.
///
/// Under the linear kernel, Σ coefficient · K(centre, x) is such a function, with w = Σ coefficient
/// · centre. A row then costs one dot product for each function, however many centres there are.
class WeightVectors {
 public:
  /// Requires the linear kernel. `sums` must outlive this.
  WeightVectors(const KernelSums& sums, const Runtime& runtime);

  /// With a row of weights for each function. Both arguments must outlive this.
  WeightVectors(const Matrix& weights, std::span<const double> offsets);

  /// The vectors are not made if they overflow, or if they would be far larger than the centres and
  /// their coefficients. That happens with many class pairs on wide rows.
  [[nodiscard]] bool exist() const { return !dense_.empty() || !starts_.empty(); }

  /// Requires exist(). Throws InputError if a value overflows.
  void evaluate(const Rows& rows, const Evaluator::Receiver& receive, const Runtime& runtime) const;

 private:
  struct Weight {
    Index column;
    Index function;
    double value;
  };

  void make_dense(const KernelSums& sums, const Runtime& runtime);
  void make_sparse(const KernelSums& sums, std::size_t most_weights, const Runtime& runtime);
  void multiply_sparse(const RowStorage& rows, std::size_t row, std::span<double> values) const;

  std::span<const double> offsets_;
  std::size_t columns_ = 0;

  std::vector<double> own_dense_;
  std::span<const double> dense_;  ///< One function after the other.

  // Sparse vectors are held by column, so that a row meets only the weights of its own columns.
  std::vector<Index> used_columns_;  ///< Rising.
  std::vector<std::size_t> starts_;  ///< Where each of those begins in `sparse_`, and the end.
  std::vector<Weight> sparse_;
};

}  // namespace gramian

#endif
