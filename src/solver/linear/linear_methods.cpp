#include "solver/linear/linear_methods.h"

#include <utility>

#include "solver/linear/linear_policy.h"

namespace gramian {

void approach_optimum(const LinearProblem& problem, const LinearGoal& goal, double most_work,
                      LinearPoint& point, const Runtime& runtime) {
  const double pass = static_cast<double>(problem.size()) * problem.rows.row_work();
  const double newton = newton_work(problem);
  const double steps = linear_policy::usual_newton_steps(problem.squared);
  const bool newton_is_cheap = newton < (linear_policy::least_passes_for_descent + steps) * pass;
  if (!newton_is_cheap && run_descent(problem, goal, std::min(newton, most_work), point, runtime))
    return;
  if (newton <= most_work && point.iterations < goal.max_iterations)
    run_newton(problem, goal, point, runtime);
}

LinearFit fit_l2(const LinearProblem& problem, const LinearGoal& goal, const Runtime& runtime) {
  LinearPoint point(problem);
  approach_optimum(problem, goal, std::numeric_limits<double>::infinity(), point, runtime);
  const double gap = assess(problem, point, sum_of_rows(problem, point.shares, runtime)).distance;
  return {std::move(point.weights), point.iterations, gap};
}

}  // namespace gramian
