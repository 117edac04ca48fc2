#include "learn/learned/learned_machine.h"

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "evaluate/metrics.h"
#include "learn/learner.h"
#include "model/warnings.h"

namespace gramian {
namespace {

/// The noise in a table's targets is far above this.
constexpr double learned_tolerance = 1e-3;

Options learned_options(const LearnedKernel& learned, Formulation formulation, double c) {
  return {
      .formulation = formulation, .kernel = learned.kernel, .c = c, .tolerance = learned_tolerance};
}

/// Ridge regression predicts nearly 0 for a rare class everywhere, so its scores would flatten
/// those of logistic regression. Rare is under a third of an even share, by count or by weight.
bool has_rare_class(const Dataset& data, std::size_t classes) {
  const auto is_short = [&](std::span<const double> weights) {
    const double least = std::ranges::min(class_shares(data.targets, weights, classes));
    return 3 * static_cast<double>(classes) * least < 1;
  };
  return is_short({}) || is_short(data.weights);
}

/// The mean of `first` and factor · `second`, which must have the same kernel and centres.
Expansion mean_expansion(const Expansion& first, double factor, const Expansion& second) {
  const auto average = [factor](std::vector<double>& own, const std::vector<double>& other) {
    for (std::size_t k = 0; k < own.size(); ++k) own[k] = std::midpoint(own[k], factor * other[k]);
  };
  Matrix coefficients = first.coefficients();
  std::vector<double> offsets = first.offsets();
  average(coefficients.values, second.coefficients().values);
  average(offsets, second.offsets());
  return {first.kernel(), first.centres(), std::move(coefficients), std::move(offsets)};
}

}  // namespace

Predictor fit_learned_regressor(const Dataset& data, const LearnedKernel& learned,
                                const Context& context) {
  return ridge_learner().fit(data, learned_options(learned, Formulation::epsilon_svr, 1), context);
}

Predictor fit_learned_classifier(const Dataset& data, std::size_t classes,
                                 const LearnedKernel& learned, const Context& context) {
  Predictor logistic = logistic_learner().fit(
      data, learned_options(learned, Formulation::c_svc, learned.logistic_c), context);
  Expansion& scores = std::get<LogisticModel>(logistic.model).decide;
  if (has_rare_class(data, classes) || scores.centres().size() != data.rows.size()) return logistic;
  const Predictor ridge =
      ridge_learner().fit(data, learned_options(learned, Formulation::c_svc, 1), context);
  // The ridge learner's targets are -1 and 1, which lie twice as far apart as 0 and 1. Two classes
  // have one function, which is the difference of their scores.
  const double factor = learned.score_per_prediction * (classes == 2 ? 1 : 0.5);
  scores = mean_expansion(scores, factor, std::get<RidgeModel>(ridge.model).predict);
  add_warnings(ridge.warnings, logistic.warnings);
  return logistic;
}

}  // namespace gramian
