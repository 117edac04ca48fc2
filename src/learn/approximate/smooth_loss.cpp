#include "learn/approximate/smooth_loss.h"

#include <algorithm>
#include <cmath>

namespace gramian {
namespace {

/// max(0, t) with a rounded corner, and its derivatives.
struct RoundedCorner {
  RoundedCorner(double t, double width) {
    const double tail = std::exp(-std::abs(t) / width);
    value = std::max(t, 0.0) + width * std::log1p(tail);
    slope = (t > 0 ? 1 : tail) / (1 + tail);
    curvature = tail / ((1 + tail) * (1 + tail) * width);
  }

  double value;
  double slope;
  double curvature;
};

struct RowDerivatives {
  std::span<double> slopes;
  std::span<double> curvatures;

  /// Notes a corner whose t is `sign` times this score, plus a constant. Returns its value.
  [[nodiscard]] double add(const RoundedCorner& corner, std::size_t score, double sign) const {
    slopes[score] += sign * corner.slope;
    curvatures[score] += corner.curvature;
    return corner.value;
  }
};

/// Weston and Watkins's loss: the hinge of every pair that the row's class is in.
double pairwise_hinges(std::size_t own, std::span<const double> scores, double width,
                       RowDerivatives out) {
  double loss = 0;
  for (std::size_t other = 0; other < scores.size(); ++other) {
    if (other == own) continue;
    const RoundedCorner corner(1 - scores[own] + scores[other], width);
    loss += out.add(corner, other, 1);
    out.slopes[own] -= corner.slope;
    out.curvatures[own] += corner.curvature;
  }
  return loss;
}

double softmax_loss_of_row(std::size_t own, std::span<const double> scores, RowDerivatives out) {
  const double largest = std::ranges::max(scores);
  double sum = 0;
  for (std::size_t c = 0; c < scores.size(); ++c)
    sum += out.slopes[c] = std::exp(scores[c] - largest);
  for (std::size_t c = 0; c < scores.size(); ++c) {
    out.slopes[c] /= sum;
    out.curvatures[c] = out.slopes[c] * (1 - out.slopes[c]);
  }
  out.slopes[own] -= 1;
  return largest + std::log(sum) - scores[own];
}

}  // namespace

SmoothLoss::SmoothLoss(const ApproximateProblem& problem, double width)
    : problem_(problem), width_(width) {
  if (!problem.is_one_class()) return;
  // At the optimum the slopes have a mean of -ν. With this shift a score of 0 has that slope, so
  // the best offset stays near its place when the width changes.
  const double nu = inner_nu(problem);
  one_class_shift_ = width * std::log(nu / (1 - nu));
}

std::size_t SmoothLoss::scores_of(const ApproximateProblem& problem) {
  return problem.classes.size() > 2 ? problem.classes.size() : problem.model_functions();
}

double SmoothLoss::inner_nu(const ApproximateProblem& problem) {
  return std::clamp(problem.options.nu, 1e-9, 0.999);
}

SmoothLoss::Value SmoothLoss::operator()(std::span<const double> targets,
                                         std::span<const double> scores, std::span<double> slopes,
                                         std::span<double> curvatures) const {
  std::ranges::fill(slopes, 0);
  std::ranges::fill(curvatures, 0);
  const RowDerivatives out = {slopes, curvatures};
  if (problem_.classifies()) {
    const std::size_t own = problem_.place_of(targets[0]);
    const bool is_svm = problem_.machine == MachineKind::svm;
    if (scores.size() > 1) {
      return {is_svm ? pairwise_hinges(own, scores, width_, out)
                     : softmax_loss_of_row(own, scores, out)};
    }
    // The log loss of two classes is itself a rounded corner.
    const double sign = own == 0 ? 1 : -1;
    const double t = sign * scores[0];
    return {out.add(is_svm ? RoundedCorner(1 + t, width_) : RoundedCorner(t, 1), 0, sign)};
  }
  if (problem_.is_one_class()) {
    return {out.add({one_class_shift_ - scores[0], width_}, 0, -1), std::abs(scores[0])};
  }
  if (problem_.machine == MachineKind::svm) {
    const double residual = scores[0] - targets[0];
    const double above = out.add({residual - problem_.options.epsilon, width_}, 0, 1);
    const double below = out.add({-residual - problem_.options.epsilon, width_}, 0, -1);
    return {above + below, std::abs(residual)};
  }
  // Ridge regression learns targets of unit size, so that each is solved equally well.
  double squares = 0;
  for (std::size_t t = 0; t < scores.size(); ++t) {
    slopes[t] = scores[t] - targets[t] / problem_.target_scales[t];
    curvatures[t] = 1;
    squares += slopes[t] * slopes[t];
  }
  return {squares / 2};
}

}  // namespace gramian
