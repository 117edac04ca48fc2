#ifndef GRAMIAN_SOLVER_LINEAR_LINEAR_PROBLEM_H
#define GRAMIAN_SOLVER_LINEAR_LINEAR_PROBLEM_H

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "solver/linear/feature_table.h"

namespace gramian {

/// Minimise |w|² / 2 + Σ cost · loss(residual), where a row's residual is its target less w · x.
///
/// The loss is the row's excess, or the square of that. The excess is how far the residual lies
/// beyond ε, on the sides that count for the row. A class is a target of ±1 with one such side.
///
/// The dual problem has one variable for each row, its *share*. At the optimum the share is the
/// slope of the loss, and w = Σ cost · share · x.
struct LinearProblem {
  const FeatureTable& rows;
  bool squared = false;
  double epsilon = 0;
  /// Whether the last weight goes without a penalty. Σ cost · share must then be zero.
  bool free_intercept = false;
  std::vector<double> targets = {};
  std::vector<double> costs = {};
  /// The bounds of each share. A side that does not count has 0. Any other has ±1, or no bound if
  /// the loss is squared.
  std::vector<double> lower = {};
  std::vector<double> upper = {};

  [[nodiscard]] std::size_t size() const { return targets.size(); }

  /// States the next row. `is_class` says that only the side of the target's sign counts.
  void add(double target, double cost, bool is_class) {
    const double bound = cost == 0 ? 0 : squared ? std::numeric_limits<double>::infinity() : 1;
    targets.push_back(target);
    costs.push_back(cost);
    lower.push_back(is_class && target > 0 ? 0 : -bound);
    upper.push_back(is_class && target < 0 ? 0 : bound);
  }

  [[nodiscard]] double excess(std::size_t i, double residual) const {
    return std::max(std::max(std::min(upper[i], 1.0) * (residual - epsilon),
                             std::max(lower[i], -1.0) * (residual + epsilon)),
                    0.0);
  }

  /// A row's part of the duality gap, for a cost of 1. It is written as two terms that are never
  /// negative, so that a small gap is not lost in the rounding of large ones.
  [[nodiscard]] double row_gap(std::size_t i, double residual, double share) const {
    const double over = excess(i, residual);
    const double size = std::abs(share);
    const double unmatched = squared ? (over - size / 2) * (over - size / 2) : (1 - size) * over;
    return unmatched + size * (over - (std::copysign(1.0, share) * residual - epsilon));
  }

  /// The slope of the dual objective as a share rises, and as it falls.
  [[nodiscard]] double rising_slope(double residual, double share) const {
    return residual - (share >= 0 ? epsilon : -epsilon) - (squared ? share / 2 : 0);
  }
  [[nodiscard]] double falling_slope(double residual, double share) const {
    return (share > 0 ? epsilon : -epsilon) + (squared ? share / 2 : 0) - residual;
  }

  /// The larger of those slopes that the bounds allow. It is positive unless the share is optimal.
  [[nodiscard]] double violation(std::size_t i, double residual, double share) const {
    constexpr double barred = std::numeric_limits<double>::lowest();
    return std::max(share < upper[i] ? rising_slope(residual, share) : barred,
                    share > lower[i] ? falling_slope(residual, share) : barred);
  }
};

/// Where a method stands, in both the primal and the dual problem.
struct LinearPoint {
  /// The point where all weights and shares are zero.
  explicit LinearPoint(const LinearProblem& problem)
      : weights(problem.rows.width()), shares(problem.size()), residuals(problem.targets) {}

  std::vector<double> weights;
  std::vector<double> shares;
  std::vector<double> residuals;  ///< Of those weights.
  std::int64_t iterations = 0;
};

/// When a method stops.
struct LinearGoal {
  /// With a free intercept, the largest violation of a row. Otherwise the duality gap, as a share
  /// of the objective.
  double aim = 0;
  double enough = 0;  ///< Descent settles for this if it has become slow.
  std::int64_t max_iterations = 0;
  std::uint64_t seed = 0;
};

/// How near a point is to the optimum.
struct Assessment {
  double objective = 0;
  double distance = 0;  ///< In the unit of LinearGoal::aim.
  /// What would be left of the distance if the weights were exactly Σ cost · share · x.
  double row_distance = 0;
};

/// A fitted function, or several with one after the other in `weights`.
struct LinearFit {
  std::vector<double> weights;
  std::int64_t iterations = 0;
  double duality_gap = 0;  ///< As a share of the objective.
};

/// `part / whole`, where nothing is no share even of nothing.
inline double share_of(double part, double whole) { return part == 0 ? 0 : part / whole; }

/// Σ cost · share · x, computed afresh.
std::vector<double> sum_of_rows(const LinearProblem& problem, std::span<const double> shares,
                                const Runtime& runtime);

/// Computes the residuals afresh from the weights.
void find_residuals(const LinearProblem& problem, LinearPoint& point, const Runtime& runtime);

/// `sums` is sum_of_rows() of the point's shares.
Assessment assess(const LinearProblem& problem, const LinearPoint& point,
                  std::span<const double> sums);

}  // namespace gramian

#endif
