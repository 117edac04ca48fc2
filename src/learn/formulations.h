#ifndef GRAMIAN_LEARN_FORMULATIONS_H
#define GRAMIAN_LEARN_FORMULATIONS_H

#include <vector>

#include "gramian/model.h"
#include "solver/solver.h"

namespace gramian {

/// The rows that one decision function is fitted to.
struct Task {
  std::vector<Index> rows;
  /// +1 or -1 for a class pair, the targets for regression, and unused for one-class.
  std::vector<double> targets;
  /// A row of weight zero takes no part, but gets its decision value.
  std::vector<double> weights;
};

/// Where a fit left off, on the solver's scale and row by row. It starts a fit of the same rows
/// with other weights or another C, or of any of them that include all support vectors.
struct Restart {
  std::vector<double> coefficients;
  std::vector<double> kernel_sums;  ///< Σ coefficient · K at each row.
};

/// One fitted decision function. The vectors follow the rows of its task.
struct Machine {
  std::vector<double> coefficients;
  std::vector<double> decisions;
  double rho = 0;
  FitReport report;
  StopReason reason = StopReason::converged;
  double noise = 0;      ///< As in Solution.
  double tolerance = 0;  ///< After following the size of the decision values.
  Restart restart;
};

/// The largest ν that ν-SVC can meet on a class pair.
double largest_feasible_nu(const Task& task);

/// States the task as a dual problem in the options' formulation, solves it, and reads the machine
/// off the solution. Requires a feasible ν.
Machine fit_machine(const Task& task, const Options& options, const Restart& start,
                    const Gram& gram, const Runtime& runtime);

}  // namespace gramian

#endif
