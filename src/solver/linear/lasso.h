#ifndef GRAMIAN_SOLVER_LINEAR_LASSO_H
#define GRAMIAN_SOLVER_LINEAR_LASSO_H

#include <random>

#include "solver/linear/lasso_columns.h"
#include "solver/linear/row_moments.h"

namespace gramian {

/// Minimises Σ|w + d| - pulls · d + Σ cost · (x · d)² roughly, by coordinate descent over d.
///
/// It reads the rows by column until that has cost more than their RowMoments would. From then on
/// it works on those, where a step costs the same however many rows there are.
class Lasso {
 public:
  Lasso(const LinearProblem& problem, const Runtime& runtime)
      : problem_(problem), runtime_(runtime), columns_(problem), moments_(problem) {}

  /// The sum is over the rows `curved`, and d is zero outside `features`. Both lists must rise.
  std::vector<double> step(std::span<const Index> curved, std::span<const Index> features,
                           std::span<const double> weights, std::span<const double> pulls);

 private:
  const LinearProblem& problem_;
  const Runtime& runtime_;
  LassoColumns columns_;
  RowMoments moments_;
  double column_work_ = 0;  ///< Spent so far.
  bool uses_moments_ = false;
  std::mt19937_64 random_;
};

}  // namespace gramian

#endif
