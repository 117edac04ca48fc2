#ifndef GRAMIAN_SOLVER_LINEAR_LINEAR_METHODS_H
#define GRAMIAN_SOLVER_LINEAR_LINEAR_METHODS_H

#include "solver/linear/linear_problem.h"

namespace gramian {

/// Coordinate descent on the dual problem, which optimises one share at a time. A pass is cheap,
/// but the number of passes grows with the conditioning. It starts from the point's shares, and
/// gives up when it expects to need more than `rival_work`. Returns whether it reached the goal.
bool run_descent(const LinearProblem& problem, const LinearGoal& goal, double rival_work,
                 LinearPoint& point, const Runtime& runtime);

/// Newton's method on the primal problem. Its steps do not shrink with the conditioning. It starts
/// from the point, unless zero is better, and ends at the goal or at the limit of rounding.
void run_newton(const LinearProblem& problem, const LinearGoal& goal, LinearPoint& point,
                const Runtime& runtime);

/// The work to expect of run_newton().
double newton_work(const LinearProblem& problem);

/// Runs whichever of the two methods suits the problem, or one after the other. It leaves the point
/// short of the goal if getting there is likely to take more than `most_work`.
void approach_optimum(const LinearProblem& problem, const LinearGoal& goal, double most_work,
                      LinearPoint& point, const Runtime& runtime);

/// Solves a problem without a free intercept, and computes its duality gap afresh.
LinearFit fit_l2(const LinearProblem& problem, const LinearGoal& goal, const Runtime& runtime);

/// The same with the penalty Σ|w| in place of |w|² / 2. Requires a squared loss.
LinearFit fit_l1(const LinearProblem& problem, const LinearGoal& goal, const Runtime& runtime);

/// Minimises Σ|w|² / 2 + Σ cost · max(0, 1 + the best rival's value - the own class's value), with
/// a function for each class. `labels` count from 0.
LinearFit fit_crammer_singer(const FeatureTable& rows, std::span<const Index> labels,
                             std::size_t classes, std::span<const double> costs,
                             const LinearGoal& goal, const Runtime& runtime);

}  // namespace gramian

#endif
