#ifndef GRAMIAN_LEARN_SVM_FORMULATIONS_H
#define GRAMIAN_LEARN_SVM_FORMULATIONS_H

#include <vector>

#include "gramian/model.h"
#include "solver/solver.h"

namespace gramian {

/// The rows that one decision function is fitted to, such as those of a class pair.
struct Subproblem {
  std::vector<Index> rows;
  /// +1 or -1 for a class pair, the targets for regression, and unused for one-class.
  std::vector<double> targets;
  /// A row of weight zero takes no part, but gets its decision value.
  std::vector<double> weights;
};

/// Where a fit left off, on the solver's scale and row by row. It can start a fit of the same rows
/// with other weights or another C. It can also start a fit of a subset that has all the support
/// vectors.
struct Restart {
  std::vector<double> coefficients;
  /// Σ coefficient · K at each row. If it is empty, the solver computes the sums, and then the
  /// coefficients may be those of any other problem.
  std::vector<double> kernel_sums;
  /// A bound on the error of each sum, if one is known. Whoever scales the sums must scale it too.
  std::vector<double> drift = {};
};

/// One fitted decision function. The vectors follow the rows of its subproblem.
struct SubproblemFit {
  std::vector<double> coefficients;
  std::vector<double> decisions;
  double rho = 0;
  FitReport report;
  Outcome outcome;  ///< Its tolerance is finer than asked for if the decision values are small.
  Restart restart;
  /// The solver's variables were divided by this to give the coefficients. It is ν-SVC's margin
  /// and otherwise 1. It is infinite for a constant function.
  double scale = 1;

  [[nodiscard]] double decision(double kernel_sum) const { return kernel_sum / scale - rho; }
};

/// The bound of one of the solver's variables, for each unit of its row's weight.
double bound_per_weight(const Options& options);

/// The largest ν that ν-SVC can meet on a class pair.
double largest_feasible_nu(const Subproblem& data);

/// States the subproblem as a dual problem in the options' formulation, solves it, and reads the
/// decision function off the solution. Requires a feasible ν. If ν-SVC finds no margin, the
/// function is a constant that favours the heavier class.
SubproblemFit fit_subproblem(const Subproblem& data, const Options& options, const Restart& start,
                             const Gram& gram, const Runtime& runtime,
                             Rigour rigour = Rigour::proved);

}  // namespace gramian

#endif
