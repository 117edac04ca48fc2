#ifndef GRAMIAN_SOLVER_EXACT_GRADIENTS_H
#define GRAMIAN_SOLVER_EXACT_GRADIENTS_H

#include <span>
#include <vector>

#include "solver/variables.h"

namespace gramian {

/// Computes gradients from the data in double. It remembers them, so that after a few more steps
/// only the rows that moved have to be summed again.
class ExactGradients {
 public:
  ExactGradients(const DualProblem& problem, const Gram& gram, double tolerance,
                 const Runtime& runtime)
      : problem_(problem), gram_(gram), tolerance_(tolerance), runtime_(runtime) {}

  /// The gradients of `members` at the present β. The members must be distinct.
  std::vector<double> at(const Variables& variables, std::span<const Index> members);

  void forget();

  /// The most that any gradient from at() lacks because tiny entries were left out.
  [[nodiscard]] double neglected() const { return neglected_; }

 private:
  void catch_up(const Variables& variables, const Moves& support);
  /// May leave out entries worth that share of the tolerance. Returns a bound on what it left out.
  double add_effect(const Moves& moves, std::span<const Index> members, double share_to_neglect);

  const DualProblem& problem_;
  const Gram& gram_;
  double tolerance_;
  const Runtime& runtime_;
  std::vector<double> beta_;      ///< The point at which the gradients hold.
  std::vector<double> gradient_;  ///< NaN where it is not known.
  std::vector<Index> known_;
  double summed_terms_ = 0;  ///< The size of all terms that went into the known gradients.
  double neglected_ = 0;
};

}  // namespace gramian

#endif
