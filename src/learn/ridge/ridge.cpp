#include "gramian/ridge.h"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <utility>

#include "base/time_estimate.h"
#include "data/row_storage.h"
#include "gramian/error.h"
#include "learn/approximate/approximate.h"
#include "learn/could_be_approximate.h"
#include "learn/prepare_kernel.h"
#include "learn/ridge/ridge_solver.h"
#include "learn/training_set.h"

namespace gramian {
namespace {

void check_ridge_problem(const Rows& rows, const Matrix& targets, const RidgeOptions& options) {
  if (targets.rows != rows.size() || targets.columns == 0 ||
      targets.values.size() != targets.rows * targets.columns) {
    throw InputError(fmt::format("there are {} rows, but the targets are {} by {} with {} values",
                                 rows.size(), targets.rows, targets.columns,
                                 targets.values.size()));
  }
  for (std::size_t k = 0; k < targets.values.size(); ++k) {
    if (std::isfinite(targets.values[k])) continue;
    throw InputError(fmt::format("the target of row {} is not finite", k / targets.columns));
  }
  check_ridge_options(options, targets.columns);
}

}  // namespace

void check_ridge_options(const RidgeOptions& options, std::size_t targets) {
  if (options.alpha.size() != 1 && options.alpha.size() != targets) {
    throw InputError(
        fmt::format("there are {} targets but {} values of alpha", targets, options.alpha.size()));
  }
  for (const double alpha : options.alpha) {
    if (alpha >= 0 && std::isfinite(alpha)) continue;
    throw InputError(fmt::format("alpha is {}, but must be finite and not negative", alpha));
  }
  if (!(options.tolerance > 0)) throw InputError("the tolerance must be positive");
  if (options.max_iterations < 1) throw InputError("max_iterations must be at least 1");
}

RidgeModel train_ridge(const Rows& rows, const Matrix& targets, const std::vector<double>& weights,
                       const RidgeOptions& options, const Context& context) {
  const Runtime runtime(context);
  Dataset data = {rows, {}, weights};
  check_training_rows(data, options.kernel, runtime);
  check_ridge_problem(rows, targets, options);
  if (options.approximate.is_wanted()) {
    data.targets = targets.values;
    const auto problem = ApproximateProblem::of(options, targets.columns);
    return std::get<RidgeModel>(train_approximate(problem, data, runtime));
  }
  Eigen::VectorXd scales = Eigen::VectorXd::Ones(rows.size());
  for (std::size_t row = 0; row < weights.size(); ++row) scales[row] = std::sqrt(weights[row]);
  if (scales.isZero(0)) throw InputError("every row has a weight of zero");
  for (std::size_t row = 0; row < rows.size(); ++row) data.targets.push_back(targets(row, 0));
  std::vector<Warning> warnings;
  const Kernel kernel =
      prepare_kernel(options.kernel, data, TargetKind::numbers, warnings, runtime);
  const auto gram = make_training_gram(kernel, rows, runtime);

  RidgeSolver solver(*gram, scales, options, runtime);
  std::map<double, std::vector<std::size_t>> targets_by_alpha;
  for (std::size_t t = 0; t < targets.columns; ++t)
    targets_by_alpha[options.alpha[t % options.alpha.size()]].push_back(t);

  Matrix coefficients = targets;
  std::int64_t passes = 0;
  const TimedFit timed(runtime.time_estimate(), could_be_approximate(rows, kernel, 0));
  WorkMeter meter(runtime.time_estimate());
  for (const auto& [alpha, group] : targets_by_alpha) {
    const WorkPart part(meter, 1 / static_cast<double>(targets_by_alpha.size()));
    RowMajorMatrix sides(rows.size(), group.size());
    for (std::size_t row = 0; row < rows.size(); ++row) {
      for (std::size_t g = 0; g < group.size(); ++g)
        sides(row, g) = scales[row] * targets(row, group[g]);
    }
    const IterativeSolution solution = solver.solve(sides, alpha, warnings);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      for (std::size_t g = 0; g < group.size(); ++g)
        coefficients(row, group[g]) = scales[row] * solution.vectors(row, g);
    }
    passes += solution.passes;
    runtime.report_steps(0, solution.residual);
    runtime.check_stop();
  }
  return {Expansion(kernel, rows_to_keep(kernel, rows, all_indices(rows.size())),
                    std::move(coefficients), std::vector<double>(targets.columns)),
          passes, std::move(warnings)};
}

}  // namespace gramian
