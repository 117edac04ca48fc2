#include <algorithm>
#include <cmath>
#include <iterator>

#include "data/arrays.h"
#include "evaluate/calibration.h"
#include "model/logistic_model.h"
#include "model/probabilities.h"
#include "table/fit/encoded_problem.h"

namespace gramian {
namespace {

/// For each class, by how much it beats its closest rival. Only a support vector machine has a
/// decision value for each class pair.
Matrix class_scores(const HeldOut& held_out, MachineKind machine) {
  const Matrix& decisions = held_out.decision_values;
  const bool by_pair = machine == MachineKind::svm;
  if (!by_pair && decisions.columns > 1) return decisions;
  const std::vector<ClassPair> pairs = class_pairs(held_out.classes.size());
  Matrix scores = zeros(decisions.rows, held_out.classes.size());
  std::ranges::fill(scores.values, HUGE_VAL);
  for (std::size_t row = 0; row < scores.rows; ++row) {
    for (std::size_t p = 0; p < pairs.size(); ++p) {
      const double lead = (by_pair ? decisions(row, p) : -decisions(row, p)) / 2;
      scores(row, pairs[p].first) = std::min(scores(row, pairs[p].first), lead);
      scores(row, pairs[p].second) = std::min(scores(row, pairs[p].second), -lead);
    }
  }
  return scores;
}

/// Probabilities much like those that the calibrated machine would give. They are fitted to the
/// very rows that they are for, but with at most two parameters, which flatters no candidate more
/// than another.
Matrix rough_probabilities(const Matrix& scores, const Comparison& rows) {
  if (scores.columns > 2) return fit_softmax(scores, rows.truth, rows.weights);
  std::vector<double> decisions(scores.rows), signs(scores.rows);
  for (std::size_t row = 0; row < scores.rows; ++row) {
    decisions[row] = scores(row, 1) - scores(row, 0);
    signs[row] = rows.truth[row] > 0 ? 1 : -1;
  }
  const Sigmoid sigmoid = fit_sigmoid(decisions, signs, rows.weights);
  Matrix probabilities = zeros(scores.rows, 2);
  for (std::size_t row = 0; row < scores.rows; ++row) {
    probabilities(row, 1) = platt_probability(decisions[row], sigmoid.a, sigmoid.b);
    probabilities(row, 0) = 1 - probabilities(row, 1);
  }
  return probabilities;
}

double score_classes(const EncodedProblem& problem, const TuningRules& rules, bool moves_boundary,
                     const Split& split, const HeldOut& held_out) {
  const std::vector<double>& classes = held_out.classes;
  const auto place_of = [&](double label) {
    return static_cast<double>(std::ranges::find(classes, label) - classes.begin());
  };
  // With one class in training, or none of its classes to test, all candidates are alike.
  if (classes.size() < 2) return 0;
  const Matrix all_scores = class_scores(held_out, problem.machine);
  Matrix scores = {0, classes.size()};
  std::vector<double> truth, predicted, weights;
  for (std::size_t k = 0; k < split.test.size(); ++k) {
    const double place = place_of(problem.data.targets[split.test[k]]);
    if (place == static_cast<double>(classes.size())) continue;
    truth.push_back(place);
    predicted.push_back(place_of(held_out.predictions[k]));
    weights.push_back(problem.data.weights.empty() ? 1 : problem.data.weights[split.test[k]]);
    std::ranges::copy(row_of(all_scores, k), std::back_inserter(scores.values));
    ++scores.rows;
  }
  if (truth.empty()) return 0;
  Comparison rows = {truth, predicted, weights};
  Matrix probabilities = problem.machine == MachineKind::logistic
                             ? logistic_probabilities(scores)
                             : rough_probabilities(scores, rows);
  if (classes.size() == 2 && !moves_boundary) favour_decided(predicted, probabilities);
  rows.probabilities = &probabilities;
  if (rules.threshold) apply_threshold(*rules.threshold, probabilities, predicted);
  const double score = rules.metric.score(rows);
  return std::isnan(score) ? 0.5 : score;  // Only ROC AUC can be undefined, for want of a class.
}

/// The mean loss of the best constant: the entropy of the classes, or the mean distance from the
/// median.
double loss_of_constant(const EncodedProblem& problem) {
  const Dataset& data = problem.data;
  std::vector<double> losses(data.targets.size());
  if (problem.classes == 0) {
    const double median = weighted_median(data.targets, data.weights);
    std::ranges::transform(data.targets, losses.begin(),
                           [median](double target) { return std::abs(target - median); });
  } else {
    const std::vector<double> shares = class_shares(data.targets, data.weights, problem.classes);
    std::ranges::transform(data.targets, losses.begin(), [&shares](double target) {
      return -std::log(shares[static_cast<std::size_t>(target)]);
    });
  }
  const double mean = moments_of(losses, data.weights).mean;
  return mean > 0 ? mean : 1;
}

}  // namespace

SplitScorer split_scorer(const EncodedProblem& problem, const Options& options,
                         const TuningRules& rules) {
  const MetricKind kind = rules.metric.kind;
  if (kind == MetricKind::rmse || kind == MetricKind::r2 ||
      (kind == MetricKind::accuracy && !rules.threshold))
    return {};
  return [&problem, rules, moves_boundary = !options.class_weights.empty(),
          constant = loss_of_constant(problem)](const Split& split, const HeldOut& held_out) {
    const Dataset& data = problem.data;
    if (split.test.empty()) return std::nan("");
    const double score =
        problem.classes > 0
            ? score_classes(problem, rules, moves_boundary, split, held_out)
            : rules.metric.score({gather(data.targets, split.test), held_out.predictions,
                                  gather(data.weights, split.test)});
    return rules.metric.is_loss ? 1 - score / constant : score;
  };
}

}  // namespace gramian
