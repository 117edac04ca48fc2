#include "solver/linear/newton_system.h"

#include <numeric>
#include <utility>

#include "solver/linear/linear_policy.h"

namespace gramian {
namespace {

/// No system is expected to take fewer steps of conjugate gradients than this.
constexpr double fewest_conjugate_steps = 4;

/// A free intercept has no curvature while no row is curved. So it is given this share of a row's.
constexpr double intercept_damping = 1e-6;

/// With fewer curved rows than features, most directions have just the penalty's curvature. The
/// whole diagonal would then spread them apart, so only this share of the rows' part is used.
constexpr double wide_diagonal_share = 0.01;

}  // namespace

double NewtonSystem::direct_work(const LinearProblem& problem, std::size_t curved_rows) {
  const FeatureTable& rows = problem.rows;
  if (rows.width() > linear_policy::widest_hessian) return std::numeric_limits<double>::infinity();
  // Over the steps of a fit, a row enters the matrix once, and about every other row leaves it.
  const double changes =
      1.5 * static_cast<double>(curved_rows) / linear_policy::usual_newton_steps(problem.squared);
  return changes * RowMoments::row_work(rows) +
         SquareMatrix::factor_work(static_cast<double>(rows.width()));
}

std::vector<double> NewtonSystem::solve(std::span<const Index> curved, double stiffness,
                                        std::vector<double> pull) {
  if (problem_.free_intercept) {
    intercept_curvature_ = intercept_damping * stiffness * largest_cost_;
  }
  if (!factorises_) {
    if (auto direction = iterate(curved, stiffness, pull)) return std::move(*direction);
    factorises_ = true;
    factor_ = SquareMatrix(pull.size());
  }
  const SquareMatrix& moments = moments_.of(curved, runtime_);
  for (std::size_t i = 0; i < pull.size(); ++i) {
    double* row = factor_.row(i);
    for (std::size_t j = i; j < pull.size(); ++j) row[j] = stiffness * moments.row(i)[j];
    row[i] = std::max(row[i], 0.0) + (i + 1 < pull.size() ? 1 : intercept_curvature_);
  }
  factor_.factorise(runtime_);
  factor_.solve(pull);
  return pull;
}

std::vector<double> NewtonSystem::inverse_diagonal(std::span<const Index> curved,
                                                   std::span<const double> factors) {
  const FeatureTable& rows = problem_.rows;
  if (mean_squares_.empty()) {
    mean_squares_.resize(rows.width());
    for (const Index row : rows.all()) {
      rows.for_each_value(row, [this](std::size_t column, double value) {
        mean_squares_[column] += value * value;
      });
    }
    for (double& square : mean_squares_) square /= static_cast<double>(rows.size());
  }
  const double mass = std::reduce(factors.begin(), factors.end()) *
                      (curved.size() < rows.width() ? wide_diagonal_share : 1);
  std::vector<double> inverse(rows.width());
  for (std::size_t j = 0; j < inverse.size(); ++j) {
    inverse[j] =
        1 / ((j + 1 < inverse.size() ? 1 : intercept_curvature_) + mass * mean_squares_[j]);
  }
  return inverse;
}

std::optional<std::vector<double>> NewtonSystem::iterate(std::span<const Index> curved,
                                                         double stiffness,
                                                         std::vector<double> residual) {
  const FeatureTable& rows = problem_.rows;
  const std::size_t width = rows.width();
  const double step_work =
      1.5 * static_cast<double>(curved.size()) * rows.row_work() + 8 * static_cast<double>(width);
  // A rough solution gains less than an exact one, so it must be clearly the cheaper.
  const double affordable = direct_work(problem_, curved.size()) / step_work / 2;
  if (affordable < fewest_conjugate_steps) return std::nullopt;

  std::vector<double> factors(curved.size());
  for (std::size_t k = 0; k < curved.size(); ++k)
    factors[k] = stiffness * problem_.costs[curved[k]];
  const std::vector<double> inverse = inverse_diagonal(curved, factors);
  std::vector<double> solution(width);
  std::vector<double> search(width);
  std::vector<double> image(width);
  double size = 0;
  double target = 0;
  for (int step = 0; step < linear_policy::most_conjugate_steps; ++step) {
    runtime_.check_stop();
    for (std::size_t j = 0; j < width; ++j) image[j] = inverse[j] * residual[j];
    const double before = std::exchange(size, dot_of(image.data(), residual.data(), width));
    if (step == 0) target = size * std::pow(linear_policy::conjugate_reduction, 2);
    if (!(size > target)) break;
    if (step > affordable) return std::nullopt;
    if (step > 0) add_multiple(size / before, search.data(), width, image.data());
    search = image;
    image.back() *= intercept_curvature_;
    rows.add_projections(curved, factors.data(), search.data(), image.data(), runtime_);
    const double length = size / dot_of(search.data(), image.data(), width);
    add_multiple(length, search.data(), width, solution.data());
    add_multiple(-length, image.data(), width, residual.data());
  }
  return solution;
}

}  // namespace gramian
