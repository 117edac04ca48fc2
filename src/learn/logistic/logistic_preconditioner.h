#ifndef GRAMIAN_LEARN_LOGISTIC_LOGISTIC_PRECONDITIONER_H
#define GRAMIAN_LEARN_LOGISTIC_LOGISTIC_PRECONDITIONER_H

#include <optional>
#include <vector>

#include "linalg/low_rank.h"

namespace gramian {

/// The functions Σ_c coefficients(c, f) K(row c, x) + intercepts[f], or a change of them.
struct LogisticFunctions {
  RowMajorMatrix coefficients;
  Eigen::RowVectorXd intercepts;
};

/// Multiplies by the inverse of an approximate Hessian of logistic regression.
///
/// It takes the functions one by one. The loss counts only for the intercept and for the span of a
/// LowRank's pivots. In all other directions the Hessian is taken as that of the penalty.
class LogisticPreconditioner {
 public:
  /// `matrix` is read only here. `runtime` must outlive this.
  LogisticPreconditioner(GramOperator& matrix, std::size_t most_rank, const Runtime& runtime);

  /// The most memory that one of this rank takes.
  static std::size_t bytes(std::size_t size, std::size_t functions, std::size_t rank);

  [[nodiscard]] std::size_t rank() const { return low_rank_.pivots().size(); }

  /// Takes the diagonal of the loss's Hessian. This must be called before the next.
  void set_curvatures(const RowMajorMatrix& curvatures, Precision precision);

  [[nodiscard]] LogisticFunctions operator()(const LogisticFunctions& residual) const;

 private:
  /// The factor of one function's small Hessian, whose sums are made in T.
  template <class T>
  [[nodiscard]] std::optional<Cholesky<double>> factorise(const Eigen::VectorXd& curvatures) const;

  const Runtime& runtime_;
  LowRank low_rank_;
  EigenMatrix pivot_rows_;  ///< Of the low rank's factor.
  /// One for each function. It is empty if the Hessian overflows.
  std::vector<std::optional<Cholesky<double>>> factors_;
};

}  // namespace gramian

#endif
