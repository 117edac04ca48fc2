#ifndef GRAMIAN_SOLVER_CERTIFICATE_H
#define GRAMIAN_SOLVER_CERTIFICATE_H

#include <limits>
#include <span>
#include <vector>

#include "solver/variables.h"

namespace gramian {

/// Σ|coefficient|.
double mass_of(std::span<const double> coefficients);

/// A bound on the error of Σ coefficient · K, for coefficients of that mass and entries of
/// precision T.
template <class T>
double sum_error(double mass, const Gram& gram) {
  const GramTraits& traits = gram.traits();
  return mass * (traits.error + traits.magnitude) * std::numeric_limits<T>::epsilon() / 2;
}

/// The error to expect when a gradient that decides the gap is computed from the data in double.
double rounding_noise(const Variables& variables, const Extremes& extremes, const Gram& gram);

/// Whether variables without a bound have grown so far that no margin could be told from zero.
/// While the objective rises, the classes' convex hulls are within sqrt(8 / Σ|β|) of each other.
bool is_unbounded(const Variables& variables, const Gram& gram);

/// Makes the gradients that decide the KKT gap trustworthy.
///
/// Gradients are updated step by step, mostly in float, so they drift from the truth. The auditor
/// measures that drift and recomputes, in double and from the data, as few of them as it safely
/// can.
class Auditor {
 public:
  Auditor(const DualProblem& problem, const Gram& gram, double tolerance, const Runtime& runtime);

  /// Ensures that the true gap is at most twice the tolerance, or that of `variables`.
  /// `drift_bound` is the most that any gradient can have drifted since it was last exact.
  void audit(Variables& variables, double drift_bound);

  /// The objective, to about five digits. Call it after audit().
  double objective(Variables& variables);

  /// Recomputes the gradients of `members`, and returns the largest correction.
  double refresh(Variables& variables, std::span<const Index> members);

 private:
  [[nodiscard]] std::vector<Index> sample(const Variables& variables) const;

  const DualProblem& problem_;
  const Gram& gram_;
  double tolerance_;
  const Runtime& runtime_;
  /// The largest drift seen. Gradients that were never refreshed still carry as much.
  double worst_drift_ = 0;
  std::vector<bool> refreshed_;
};

}  // namespace gramian

#endif
