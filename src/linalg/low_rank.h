#ifndef GRAMIAN_LINALG_LOW_RANK_H
#define GRAMIAN_LINALG_LOW_RANK_H

#include <optional>
#include <span>
#include <vector>

#include "linalg/cholesky.h"
#include "linalg/gram_operator.h"

namespace gramian {

/// A Nyström approximation F Fᵀ of S K S, for a diagonal S. It is a Cholesky factorisation that is
/// stopped early. Each pivot is drawn with a chance in proportion to what the earlier ones have
/// left of its diagonal entry.
class LowRank {
 public:
  struct Limits {
    /// Beyond this rank, columns are added only while every 64 of them halve what is left out.
    std::size_t usual_rank = 0;
    std::size_t most_rank = 0;
    double enough = 0;  ///< No more are added once the trace of what is left out is under this.
    bool preconditions = true;  ///< Whether a Preconditioner will be made of it.
  };

  /// It also stops where the matrix proves indefinite. `runtime` must outlive this.
  LowRank(GramOperator& matrix, const Eigen::VectorXd& scales, Limits limits,
          const Runtime& runtime);

  /// The most memory that one of this rank and its preconditioner take.
  static std::size_t bytes(std::size_t size, std::size_t rank);

  /// F.
  [[nodiscard]] ReadView<double> factor() const { return factor_.column_range(0, rank_); }
  /// The row that each column was made from. These rows of F are a lower triangle.
  [[nodiscard]] std::span<const Index> pivots() const { return pivots_; }
  /// The mean diagonal entry of what F Fᵀ leaves out.
  [[nodiscard]] double left_out() const { return left_out_; }

  /// Multiplies by the inverse of F Fᵀ + (alpha + left_out) I, but for a constant factor.
  class Preconditioner {
   public:
    /// `approximation` must outlive this.
    Preconditioner(const LowRank& approximation, double alpha);
    RowMajorMatrix operator()(const RowMajorMatrix& vectors) const;

   private:
    const LowRank& approximation_;
    std::optional<Cholesky<double>> inner_;  ///< If it is empty, the vectors stay as they are.
  };

 private:
  const Runtime& runtime_;
  Buffer<double> values_;
  MatrixView<double> factor_;  ///< Only the first `rank_` columns are set.
  std::size_t rank_ = 0;
  std::vector<Index> pivots_;
  EigenMatrix square_;  ///< The lower triangle of Fᵀ F.
  double left_out_ = 0;
};

}  // namespace gramian

#endif
