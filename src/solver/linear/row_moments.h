#ifndef GRAMIAN_SOLVER_LINEAR_ROW_MOMENTS_H
#define GRAMIAN_SOLVER_LINEAR_ROW_MOMENTS_H

#include "solver/linear/linear_problem.h"
#include "solver/linear/square_matrix.h"

namespace gramian {

/// Σ cost · x xᵀ over a set of rows. Apart from a factor, that is the Hessian of the losses if the
/// set holds the rows whose loss is curved. Few rows enter or leave it between two Newton steps.
class RowMoments {
 public:
  explicit RowMoments(const LinearProblem& problem) : problem_(problem) {}

  /// The matrix of these rows, which must rise.
  const SquareMatrix& of(std::span<const Index> members, const Runtime& runtime);

  /// The work of taking one row in or out.
  static double row_work(const FeatureTable& rows);

 private:
  void add(std::span<const Index> rows, double sign, const Runtime& runtime);

  const LinearProblem& problem_;
  SquareMatrix matrix_;
  std::vector<Index> members_;
  std::size_t removed_ = 0;  ///< Rows taken out since the matrix was last zero.
  std::vector<double> plain_;
  std::vector<double> weighted_;
};

}  // namespace gramian

#endif
