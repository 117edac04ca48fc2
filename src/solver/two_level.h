#ifndef GRAMIAN_SOLVER_TWO_LEVEL_H
#define GRAMIAN_SOLVER_TWO_LEVEL_H

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "solver/variables.h"

namespace gramian {

/// The largest working set.
constexpr std::size_t largest_block = 4096;

/// What the runs on one problem have used so far.
struct Effort {
  std::int64_t steps = 0;
  /// Σ|Δβ| over all gradient updates, to which their rounding error is at most proportional.
  double travel = 0;

  void add(const Moves& moves) {
    for (const double coefficient : moves.coefficients) travel += std::abs(coefficient);
  }
};

/// Improves `variables` until their gap, by gradients from entries of precision T, is within the
/// tolerance. Each round solves a working set on its own block, then updates all gradients.
template <class T>
StopReason run_two_level(Variables& variables, const Gram& gram, const SolverSettings& settings,
                         Effort& effort, const Runtime& runtime);

}  // namespace gramian

#endif
