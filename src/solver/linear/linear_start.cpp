#include "solver/linear/linear_start.h"

#include <utility>

#include "data/arrays.h"
#include "solver/linear/linear_methods.h"
#include "solver/linear/linear_policy.h"

namespace gramian {
namespace {

/// The work to expect of solve() alone. `norms` holds |x|² for each row.
double work_without_start(const LinearKernelProblem& problem, std::span<const double> norms,
                          const Gram& gram) {
  const DualProblem& dual = problem.dual;
  const auto rows = static_cast<double>(norms.size());
  double rising = 0;
  double falling = 0;
  double hardness = 0;
  for (std::size_t k = 0; k < norms.size(); ++k) {
    rising += dual.upper[k];
    falling -= dual.lower[k];
    hardness += (dual.upper[k] - dual.lower[k]) * norms[k] / rows;
  }
  // The coefficients of two classes must cancel, so a light class means few support vectors.
  const double share =
      dual.size() > norms.size() ? 1 : std::min(rising, falling) / (rising + falling);
  const double entry_cost = gram.traits().entry_cost;
  const double support = std::max(share * rows, std::min(rows / 2, entry_cost));
  return (problem.earlier.empty() ? 1 : linear_policy::warm_work_share) *
         linear_policy::kernel_solver_work(rows, support, entry_cost, hardness);
}

/// Spreads what Σ cost · share lacks of zero over the rows that are free. solve() would put it all
/// on one of them, which disturbs the residuals more.
void balance_shares(const LinearProblem& problem, std::vector<double>& shares) {
  const auto room = [&](std::size_t i) {
    return std::min(std::abs(shares[i]), 1 - std::abs(shares[i]));
  };
  double surplus = 0;
  double all_room = 0;
  for (std::size_t i = 0; i < problem.size(); ++i) {
    surplus += problem.costs[i] * shares[i];
    all_room += problem.costs[i] * room(i);
  }
  if (all_room == 0) return;
  const double part = std::clamp(surplus / all_room, -1.0, 1.0);
  for (std::size_t i = 0; i < problem.size(); ++i) shares[i] -= part * room(i);
}

/// Σ β K at each row, from the shares alone.
std::vector<double> kernel_sums(const LinearProblem& problem, std::span<const double> shares,
                                const Runtime& runtime) {
  const FeatureTable& rows = problem.rows;
  std::vector<double> weights = sum_of_rows(problem, shares, runtime);
  // The constant is no part of the kernel. Its weight puts back the centre that the rows lack.
  weights.back() = dot_of(rows.centre().data(), weights.data(), rows.centre().size());
  std::vector<double> sums(rows.size());
  rows.multiply(rows.all(), weights.data(), sums.data(), runtime);
  return sums;
}

}  // namespace

std::size_t linear_start_memory(std::size_t rows, const Gram& gram) {
  if (rows < linear_policy::least_rows_for_start || gram.local_rows() == nullptr) return 0;
  // Newton's method holds up to three square matrices. Its table may be a copy of the rows.
  const std::size_t side =
      std::min(gram.local_rows()->columns() + 1, linear_policy::widest_hessian);
  const auto table =
      static_cast<std::size_t>(static_cast<double>(rows) * gram.traits().column_size);
  return sizeof(double) * (3 * side * side + table);
}

std::optional<LinearStart> linear_start(const LinearKernelProblem& problem, double tolerance,
                                        const Gram& gram, const Runtime& runtime) {
  const std::span<const double> earlier = problem.earlier;
  const DualProblem& dual = problem.dual;
  const std::size_t size = problem.targets.size();
  if (size < linear_policy::least_rows_for_start) return std::nullopt;
  const bool regression = dual.size() > size;
  const double pass =
      static_cast<double>(size) * (gram.traits().entry_cost + linear_policy::row_overhead);
  const double least_work = linear_policy::least_passes_for_descent * pass;
  // The rows' norms are at most these once they are centred, so a small problem is spared the
  // table.
  const std::vector<Index> ids(dual.rows.begin(), dual.rows.begin() + std::ssize(problem.targets));
  std::vector<double> norms(size);
  for (std::size_t k = 0; k < size; ++k) norms[k] = gram.diagonal()[ids[k]];
  if (work_without_start(problem, norms, gram) < least_work) return std::nullopt;
  const FeatureTable rows(*gram.local_rows(), ids, 1, Centring::allowed, runtime);
  const double most_work = work_without_start(problem, rows.squared_norms(), gram);
  if (most_work < least_work) return std::nullopt;

  LinearProblem linear = {.rows = rows, .epsilon = problem.epsilon, .free_intercept = true};
  for (std::size_t k = 0; k < size; ++k) {
    linear.add(problem.targets[k], dual.upper[k] - dual.lower[k], !regression);
  }
  LinearPoint point(linear);
  for (std::size_t k = 0; k < size && !earlier.empty(); ++k) {
    const double beta = earlier[k] + (regression ? earlier[size + k] : 0);
    if (linear.costs[k] > 0)
      point.shares[k] = std::clamp(beta / linear.costs[k], linear.lower[k], linear.upper[k]);
  }
  const double aim = linear_policy::violation_share * tolerance;
  const LinearGoal goal = {aim, aim, linear_policy::most_start_iterations};
  approach_optimum(linear, goal, most_work, point, runtime);
  if (point.iterations == 0) return std::nullopt;
  balance_shares(linear, point.shares);

  const std::vector<double> sums = kernel_sums(linear, point.shares, runtime);
  if (!all_finite(sums) || !all_finite(point.shares)) return std::nullopt;
  // There is no bound on the drift, so the proof computes these gradients again from the Gram.
  WarmStart start = {std::vector<double>(dual.size()), dual.linear};
  double objective = 0;
  for (std::size_t v = 0; v < dual.size(); ++v) {
    const std::size_t k = v % size;
    start.beta[v] = std::clamp(linear.costs[k] * point.shares[k], dual.lower[v], dual.upper[v]);
    start.gradient[v] -= sums[k];
    objective += start.beta[v] * (dual.linear[v] + start.gradient[v]) / 2;
  }
  // Where rounding defeated the methods, they may have ended at a point that is worse than zero.
  if (!(objective > 0)) return std::nullopt;
  return LinearStart{std::move(start), point.iterations};
}

}  // namespace gramian
