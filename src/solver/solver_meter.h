#ifndef GRAMIAN_SOLVER_SOLVER_METER_H
#define GRAMIAN_SOLVER_SOLVER_METER_H

#include <cstddef>
#include <functional>

#include "base/time_estimate.h"
#include "solver/variables.h"

namespace gramian {

/// Estimates the share of a solve that is done, for the time left. The gap stays near 2 for most of
/// a long solve, so this counts the kernel entries that the violating variables will still need.
class SolverMeter {
 public:
  /// `estimate` may be null.
  SolverMeter(std::size_t variables, double tolerance, const GramTraits& traits,
              TimeEstimate* estimate);

  /// To be called before the moves to the starting point are applied to all gradients. That is one
  /// long pass under a ν, so its pace is found by giving a few of the moves to `rehearse`, which
  /// must discard its result.
  void note_start(const Moves& moves, const std::function<void(const Moves&)>& rehearse);

  /// To be called before a round. `variables` may be a shrunk problem, and `work` is that of
  /// WorkCounter.
  void note_round(const Variables& variables, double gap, double work);

  /// To be called for a step of the active-set method.
  void note_newton_step();

 private:
  WorkMeter meter_;
  double variables_;
  double tolerance_;
  bool sums_are_cheap_;
  double work_per_entry_;
  double entries_of_start_ = 0;
  double most_support_ = 0;  ///< A shrunk problem shows only some of the support vectors.
  double next_look_;         ///< The work at which the variables are next looked at.
};

}  // namespace gramian

#endif
