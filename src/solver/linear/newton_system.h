#ifndef GRAMIAN_SOLVER_LINEAR_NEWTON_SYSTEM_H
#define GRAMIAN_SOLVER_LINEAR_NEWTON_SYSTEM_H

#include <optional>

#include "solver/linear/row_moments.h"

namespace gramian {

/// Solves (penalty + stiffness · Σ cost · x xᵀ) direction = pull, for one Newton step after
/// another.
///
/// It uses conjugate gradients until they cost more than a factorisation, and factorises from then
/// on. With few features that is from the start, and with very many it is never.
class NewtonSystem {
 public:
  NewtonSystem(const LinearProblem& problem, const Runtime& runtime)
      : problem_(problem), runtime_(runtime), moments_(problem) {}

  /// The sum is over the rows `curved`, which must rise.
  std::vector<double> solve(std::span<const Index> curved, double stiffness,
                            std::vector<double> pull);

  /// The mean work of a step that factorises. It is infinite if the rows are too wide for that.
  static double direct_work(const LinearProblem& problem, std::size_t curved_rows);

 private:
  [[nodiscard]] std::optional<std::vector<double>> iterate(std::span<const Index> curved,
                                                           double stiffness,
                                                           std::vector<double> residual);
  [[nodiscard]] std::vector<double> inverse_diagonal(std::span<const Index> curved,
                                                     std::span<const double> factors);

  const LinearProblem& problem_;
  const Runtime& runtime_;
  double largest_cost_ = std::ranges::max(problem_.costs);
  double intercept_curvature_ = 1;
  bool factorises_ = false;
  RowMoments moments_;
  SquareMatrix factor_;
  std::vector<double> mean_squares_;  ///< Of each column, once they are needed.
};

}  // namespace gramian

#endif
