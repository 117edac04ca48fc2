#ifndef GRAMIAN_EVALUATE_CALIBRATION_H
#define GRAMIAN_EVALUATE_CALIBRATION_H

#include <functional>
#include <span>
#include <vector>

#include "model/predictor.h"

namespace gramian {

/// Platt's fit of P(sign > 0) = 1 / (1 + exp(a · decision + b)), by Newton's method with a line
/// search (Lin, Lin and Weng, 2007). Ensures a <= 0: a larger decision value is never less
/// probable.
Sigmoid fit_sigmoid(std::span<const double> decisions, std::span<const double> signs,
                    std::span<const double> weights);

/// Fits that sigmoid for each class pair of a classifier. `decisions` are for rows that it was not
/// trained on, and `truth` holds their places among its classes. The weights may be empty.
std::vector<Sigmoid> fit_pair_sigmoids(const Predictor& classifier, const Matrix& decisions,
                                       std::span<const double> truth,
                                       std::span<const double> weights);

/// The value of a pair's function on a row, whose class is one of the two.
using PairDecision = std::function<double(std::size_t row, ClassPair pair)>;

/// The same, for a caller that does not keep the values of every pair on every row.
std::vector<Sigmoid> fit_pair_sigmoids(std::size_t classes, const PairDecision& decision,
                                       std::span<const double> truth,
                                       std::span<const double> weights);

/// The probabilities softmax(t · scores), with the one factor t >= 0 that suits these rows best.
/// `scores` has a column for each class, and `truth` holds places among them.
Matrix fit_softmax(const Matrix& scores, std::span<const double> truth,
                   std::span<const double> weights);

/// The scale of a Laplace distribution for the residuals, less those beyond five deviations.
double laplace_scale(std::span<const double> predictions, std::span<const double> targets,
                     std::span<const double> weights);

/// LIBSVM's ten marks: five quantiles of the negative decision values and five of the others.
/// Empty unless there are five of each.
std::vector<double> density_marks(std::vector<double> decisions);

/// For a model that was to have such marks, and has none.
inline Warning no_density_marks_warning() {
  return {Warning::Kind::probability,
          "one-class probabilities need at least 5 inliers and 5 outliers, so the model has none"};
}

}  // namespace gramian

#endif
