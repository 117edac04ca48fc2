#include "learn/learned/learned_machine.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "analysis/kernel_sample.h"
#include "data/arrays.h"
#include "data/row_storage.h"
#include "evaluate/metrics.h"
#include "learn/learner.h"
#include "model/logistic_model.h"
#include "model/warnings.h"

namespace gramian {
namespace {

/// The fits stop at this tolerance. A tighter one would only resolve the noise of the targets.
constexpr double learned_tolerance = 1e-3;
constexpr std::size_t most_rows_for_shares = 1000;
constexpr int rounds_of_scaling = 10;

Options learned_options(const LearnedKernel& learned, Formulation formulation, double c,
                        Approximation approximation = {}) {
  Options options = {
      .formulation = formulation, .kernel = learned.kernel, .c = c, .tolerance = learned_tolerance};
  options.approximate = approximation;
  return options;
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

/// Each class's probability, summed over the rows by their weights.
std::vector<double> expected_counts(const Matrix& scores, const std::vector<double>& weights) {
  const Matrix chances = logistic_probabilities(scores);
  std::vector<double> counts(chances.columns, 1e-9);
  for (std::size_t row = 0; row < chances.rows; ++row) {
    for (std::size_t c = 0; c < counts.size(); ++c)
      counts[c] += chances(row, c) * (weights.empty() ? 1 : weights[row]);
  }
  return counts;
}

/// Moves the offsets until each class is as probable, over the sample, as `guide` makes it. The
/// method is iterative scaling.
Expansion with_shares_of(const Expansion& guide, const Expansion& scores, const Dataset& sample,
                         const Context& context) {
  const std::vector<double> wanted = expected_counts(guide(sample.rows, context), sample.weights);
  Matrix values = scores(sample.rows, context);
  std::vector<double> offsets = scores.offsets();
  for (int round = 0; round < rounds_of_scaling; ++round) {
    const std::vector<double> counts = expected_counts(values, sample.weights);
    const auto shift_of = [&](std::size_t c) { return std::log(wanted[c] / counts[c]); };
    for (std::size_t f = 0; f < offsets.size(); ++f) {
      const double shift = offsets.size() == 1 ? shift_of(1) - shift_of(0) : shift_of(f);
      offsets[f] += shift;
      for (std::size_t row = 0; row < values.rows; ++row) values(row, f) += shift;
    }
  }
  return {scores.kernel(), scores.centres(), scores.coefficients(), std::move(offsets)};
}

}  // namespace

Predictor fit_learned_regressor(const Dataset& data, const LearnedKernel& learned,
                                const Context& context, Approximation approximation) {
  return ridge_learner().fit(
      data, learned_options(learned, Formulation::epsilon_svr, 1, approximation), context);
}

Predictor fit_learned_classifier(const Dataset& data, std::size_t classes,
                                 const LearnedKernel& learned, const Context& context,
                                 Approximation approximation) {
  Predictor logistic = logistic_learner().fit(
      data, learned_options(learned, Formulation::c_svc, learned.logistic_c, approximation),
      context);
  if (approximation.is_wanted()) return logistic;
  Expansion& scores = std::get<LogisticModel>(logistic.model).decide;
  if (has_rare_class(data, classes) || scores.centres().size() != data.rows.size()) return logistic;
  const Predictor ridge =
      ridge_learner().fit(data, learned_options(learned, Formulation::c_svc, 1), context);
  // The ridge learner's targets are -1 and 1, which lie twice as far apart as 0 and 1. Two classes
  // have one function, which is the difference of their scores.
  const double factor = learned.score_per_prediction * (classes == 2 ? 1 : 0.5);
  const Expansion mean = mean_expansion(scores, factor, std::get<RidgeModel>(ridge.model).predict);
  // Ridge regression's scores do not carry how common each class is.
  const Dataset sample =
      gather(data, sample_of(all_indices(data.rows.size()), most_rows_for_shares, 0));
  scores = with_shares_of(scores, mean, sample, context);
  add_warnings(ridge.warnings, logistic.warnings);
  return logistic;
}

}  // namespace gramian
