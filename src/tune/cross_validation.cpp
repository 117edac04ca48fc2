#include "tune/cross_validation.h"

#include <algorithm>
#include <utility>

#include "data/arrays.h"
#include "evaluate/calibration.h"
#include "gramian/error.h"
#include "model/warnings.h"
#include "tune/splits.h"

namespace gramian {

CrossValidation cross_validate(const Learner& learner, const Dataset& data, const Options& options,
                               const SplitSource& splits, const Runtime& runtime) {
  CrossValidation result = {.predictions = std::vector<double>(data.rows.size())};
  Candidate candidate = {options};
  candidate.options.probability = options.probability && is_classifier(options.formulation);
  std::vector<HeldOut> fits(splits.count);
  const auto receive = [&](std::size_t /*candidate*/, std::size_t fold, HeldOut fit) {
    if (!fit.error.empty()) throw InputError(fit.error);
    const std::vector<Index> tested = splits.make(fold).test;
    for (std::size_t k = 0; k < tested.size(); ++k)
      result.predictions[tested[k]] = fit.predictions[k];
    fit.decision_values = {};
    fits[fold] = std::move(fit);
  };
  run_fold_jobs(learner, data, {&candidate, 1}, splits, Rigour::proved, receive, runtime);
  for (const HeldOut& fit : fits) {
    append(fit.reports, result.reports);
    append(fit.rho, result.rho);
    result.reports_per_fold.push_back(fit.reports.size());
    result.support_vectors_per_fold.push_back(fit.support_vectors);
    add_warnings(fit.warnings, result.warnings);
  }
  return result;
}

CrossValidation cross_validate(const Dataset& data, const Options& options, int folds,
                               const Context& context) {
  CheckedData checked(data, options);
  const SplitSource splits = random_folds(checked, folds, options.seed, checked.warnings);
  CrossValidation result = cross_validate(svm_learner(), data, options, splits, Runtime(context));
  add_warnings(std::exchange(result.warnings, checked.warnings), result.warnings);
  return result;
}

void calibrate(Predictor& classifier, const Dataset& data, const Options& options,
               std::span<const Split> splits, const Context& context) {
  // A sigmoid has two parameters, so this many rows of each class are enough.
  constexpr std::size_t enough_rows = 300;
  Matrix decisions;
  std::vector<double> truth, weights;
  std::vector<std::size_t> counts(classifier.classes.size());
  const auto decide = [&](const Predictor& trained, const Dataset& rows) {
    append(trained.evaluate(rows.rows, {.decision_values = true}, context).decision_values,
           decisions);
    append(rows.targets, truth);
    append(rows.weights, weights);
    for (const double label : rows.targets) ++counts[static_cast<std::size_t>(label)];
  };
  const auto training_rows = [&](const Split& split) {
    if (!options.approximate.is_wanted()) return gather(data, split.train);
    // An approximate fit passes over rows of no weight, so its many rows need not be copied.
    Dataset masked = {data.rows, data.targets, std::vector<double>(data.rows.size())};
    for (const Index row : split.train)
      masked.weights[row] = data.weights.empty() ? 1 : data.weights[row];
    return masked;
  };
  for (const Split& split : splits) {
    if (std::ranges::min(counts) >= enough_rows) break;
    try {
      decide(learner_of(classifier.kind()).fit(training_rows(split), options, context),
             gather(data, split.test));
    } catch (const InputError&) {
      // A ν that suits all the rows may be infeasible on these.
      if (options.formulation != Formulation::nu_svc) throw;
    }
  }
  if (truth.empty()) {
    classifier.warnings.push_back(
        {Warning::Kind::probability,
         "there are too few rows to cross-validate, so the probabilities were fitted to the "
         "training rows and may be too confident"});
    decide(classifier, data);
  }
  classifier.set_sigmoids(fit_pair_sigmoids(classifier, decisions, truth, weights));
}

}  // namespace gramian
