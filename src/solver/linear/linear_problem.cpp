#include "solver/linear/linear_problem.h"

namespace gramian {

std::vector<double> sum_of_rows(const LinearProblem& problem, std::span<const double> shares,
                                const Runtime& runtime) {
  std::vector<Index> support(problem.size());
  std::vector<double> factors(problem.size());
  std::size_t count = 0;
  for (std::size_t i = 0; i < problem.size(); ++i) {
    support[count] = static_cast<Index>(i);
    factors[count] = problem.costs[i] * shares[i];
    count += shares[i] != 0 ? 1 : 0;
  }
  std::vector<double> sums(problem.rows.width());
  problem.rows.add_rows(std::span(support).first(count), factors.data(), sums.data(), runtime);
  return sums;
}

void find_residuals(const LinearProblem& problem, LinearPoint& point, const Runtime& runtime) {
  std::vector<double>& residuals = point.residuals;
  problem.rows.multiply(problem.rows.all(), point.weights.data(), residuals.data(), runtime);
  for (std::size_t i = 0; i < problem.size(); ++i) residuals[i] = problem.targets[i] - residuals[i];
}

Assessment assess(const LinearProblem& problem, const LinearPoint& point,
                  std::span<const double> sums) {
  const std::size_t penalised = sums.size() - (problem.free_intercept ? 1 : 0);
  double objective = dot_of(point.weights.data(), point.weights.data(), penalised) / 2;
  double mismatch = 0;
  for (std::size_t j = 0; j < penalised; ++j) {
    mismatch += (point.weights[j] - sums[j]) * (point.weights[j] - sums[j]);
  }
  double row_gaps = 0;
  double worst = 0;
  double longest = 0;
  for (std::size_t i = 0; i < problem.size(); ++i) {
    const double residual = point.residuals[i];
    const double over = problem.excess(i, residual);
    objective += problem.costs[i] * (problem.squared ? over * over : over);
    if (problem.free_intercept) {
      worst = std::max(worst, problem.violation(i, residual, point.shares[i]));
      longest = std::max(longest, problem.rows.squared_norms()[i]);
    } else {
      row_gaps += problem.costs[i] * problem.row_gap(i, residual, point.shares[i]);
    }
  }
  if (!problem.free_intercept) {
    return {objective, share_of(row_gaps + mismatch / 2, objective), share_of(row_gaps, objective)};
  }
  // The kernel solver takes the shares alone, and first brings their sum to zero. Both can move a
  // residual by at most this much.
  const double shift = std::sqrt(mismatch * longest) + std::abs(sums.back()) * longest;
  return {objective, worst + shift, worst};
}

}  // namespace gramian
