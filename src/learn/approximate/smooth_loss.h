#ifndef GRAMIAN_LEARN_APPROXIMATE_SMOOTH_LOSS_H
#define GRAMIAN_LEARN_APPROXIMATE_SMOOTH_LOSS_H

#include <span>

#include "learn/approximate/problem.h"

namespace gramian {

/// A machine's loss on one row, with its corners rounded so that Newton's method can use it.
///
/// There is a score for each class, or one for two classes that is positive for the second, or one
/// for each target. A corner max(0, t) becomes width · log(1 + exp(t / width)).
class SmoothLoss {
 public:
  /// Requires C-SVC, ε-SVR or one class. `problem` must outlive this.
  SmoothLoss(const ApproximateProblem& problem, double width);

  [[nodiscard]] static std::size_t scores_of(const ApproximateProblem& problem);
  /// The problem's ν, kept from the ends at which the smooth one-class loss has no minimum.
  [[nodiscard]] static double inner_nu(const ApproximateProblem& problem);

  struct Value {
    double loss = 0;
    /// How far the score is from the target of a support vector regression, or from the boundary of
    /// one class. The width of the corners is set from this.
    double distance = 0;
  };

  /// Also writes the first and the second derivative by each score.
  Value operator()(std::span<const double> targets, std::span<const double> scores,
                   std::span<double> slopes, std::span<double> curvatures) const;

 private:
  const ApproximateProblem& problem_;
  double width_;
  double one_class_shift_ = 0;
};

}  // namespace gramian

#endif
