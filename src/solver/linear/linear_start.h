#ifndef GRAMIAN_SOLVER_LINEAR_LINEAR_START_H
#define GRAMIAN_SOLVER_LINEAR_LINEAR_START_H

#include <optional>

#include "solver/solver.h"

namespace gramian {

/// C-SVC or ε-SVR with the linear kernel.
struct LinearKernelProblem {
  /// A variable for each row. Regression has all the rising ones, and then all the falling ones.
  const DualProblem& dual;
  std::span<const double> targets;  ///< One for each row.
  double epsilon;
  std::span<const double> earlier;  ///< Empty, or the β of a similar problem.
};

struct LinearStart {
  WarmStart start;
  std::int64_t iterations;
};

/// Solves the problem through its weight vector, as a start from which solve() has little left to
/// do but the proof. There is no result where solve() alone is expected to be faster. Requires
/// finite bounds, and a Gram with local rows.
std::optional<LinearStart> linear_start(const LinearKernelProblem& problem, double tolerance,
                                        const Gram& gram, const Runtime& runtime);

/// An estimate of the most bytes that linear_start() allocates for so many rows.
std::size_t linear_start_memory(std::size_t rows, const Gram& gram);

}  // namespace gramian

#endif
