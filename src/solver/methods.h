#ifndef GRAMIAN_SOLVER_METHODS_H
#define GRAMIAN_SOLVER_METHODS_H

#include <cmath>
#include <cstdint>
#include <optional>

#include "solver/variables.h"

namespace gramian {

class SolverMeter;

/// What the methods have spent on one problem. Work is counted and never timed, so the result does
/// not depend on the load of the computer.
struct WorkCounter {
  std::int64_t steps = 0;
  double work = 0;  ///< In multiply-adds of a dense float product, roughly.
  /// Σ|Δβ| over all gradient updates. Their rounding error is at most proportional to it.
  double total_step_length = 0;
  /// An upper bound on the number of times that any one gradient has been rounded in double.
  double additions = 0;

  void add(const Moves& moves) {
    for (const double coefficient : moves.coefficients) total_step_length += std::abs(coefficient);
    additions += 3 * static_cast<double>(moves.rows.size());
  }
};

/// The methods take turns on a problem. This is what a method works with, and when it must stop.
struct Turn {
  const Gram& gram;
  const Runtime& runtime;
  SolverMeter& meter;
  SolverSettings settings;  ///< Its tolerance may be finer than the one that the caller asked for.
  /// The turn ends once `spent` has passed both of these.
  std::int64_t end_steps = 0;
  double end_work = 0;
  WorkCounter spent = {};  ///< In all turns so far.

  [[nodiscard]] std::optional<StopReason> interruption() const {
    if (spent.steps == settings.max_steps) return StopReason::step_limit;
    if (spent.steps > end_steps && spent.work > end_work) return StopReason::end_of_turn;
    return std::nullopt;
  }
};

/// The usual method. Each round solves a working set by SMO on its own block of the kernel matrix,
/// and then updates all gradients. It stops when the gap is within the tolerance, judged by
/// gradients from entries of that precision.
StopReason run_two_level(Precision precision, Variables& variables, Turn& turn);

/// A second-order method in double, for problems so ill-conditioned that SMO makes little progress.
///
/// Newton steps keep a basis of free variables at their joint optimum. The worst violator enters
/// the basis, and a variable that meets its bound leaves it. The steps do not shrink with the
/// conditioning, and the basis grows only to about the kernel's rank. Requires accurate gradients.
StopReason run_active_set(Variables& variables, Turn& turn);

}  // namespace gramian

#endif
