#include "learn/learner.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "data/arrays.h"

namespace gramian {
namespace {

/// Each fold has at least this budget, whatever the caller's. So the budget has no say in what a
/// search on a small set chooses.
constexpr std::size_t least_bytes_per_fold = std::size_t{48} << 20;

/// The other half is left to the set's own cache.
std::size_t budget_of_all_folds(const Runtime& runtime) { return runtime.memory_budget() / 2; }

}  // namespace

const Learner& learner_of(MachineKind machine) {
  constexpr std::array learners = {svm_learner, perceptron_learner, ridge_learner,
                                   logistic_learner};
  return learners.at(static_cast<std::size_t>(machine))();
}

SplitFitter Learner::split_fitter(const TrainingSet& set, Split split, const Options& /*options*/,
                                  Rigour /*rigour*/, const Runtime& runtime) const {
  Dataset train = gather(set.data, split.train);
  // The perceptron takes no weights, so those that mean nothing are dropped.
  if (std::ranges::all_of(train.weights, [](double weight) { return weight == 1; })) {
    train.weights.clear();
  }
  const Context alone = {
      1, fold_budget(set, runtime), {}, runtime.context().stop, runtime.context().device};
  return [this, alone, train = std::move(train),
          test = set.data.rows.select(split.test)](const Options& options) {
    const Predictor trained = fit(train, options, alone);
    Predictions made = trained.evaluate(test, {.decision_values = true}, alone);
    return HeldOut{{}, std::move(made.labels), trained.classes, std::move(made.decision_values)};
  };
}

std::size_t Learner::folds_at_once(const TrainingSet& set, const Options& /*options*/,
                                   std::size_t /*fits*/, const Runtime& runtime) const {
  if (runtime.context().device != Device::cpu) return 1;
  return std::clamp<std::size_t>(budget_of_all_folds(runtime) / fold_budget(set, runtime), 1,
                                 runtime.threads());
}

std::size_t fold_budget(const TrainingSet& set, const Runtime& runtime) {
  // This holds half the matrix in double and in float, and a low-rank factor.
  const std::size_t rows = set.data.rows.size();
  const std::size_t useful =
      rows * (rows / 2 * (sizeof(double) + sizeof(float)) + 2048 * sizeof(double));
  return std::max(least_bytes_per_fold, std::min(useful, budget_of_all_folds(runtime)));
}

std::vector<double> classes_to_learn(const Dataset& data, const Options& options) {
  if (!is_classifier(options.formulation)) return {};
  const std::set labels(data.targets.begin(), data.targets.end());
  return {labels.begin(), labels.end()};
}

}  // namespace gramian
