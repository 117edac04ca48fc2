#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "gramian/error.h"
#include "gramian/train.h"
#include "learn/folds.h"
#include "learn/svm_trainer.h"
#include "model/model_shape.h"

namespace gramian {
namespace {

struct FoldResult {
  std::vector<FitReport> reports;
  std::vector<double> rho;
  std::size_t support_vectors = 0;
  std::vector<Warning> warnings;
};

void append(const FoldResult& fold, CrossValidation& all) {
  all.reports.insert(all.reports.end(), fold.reports.begin(), fold.reports.end());
  all.rho.insert(all.rho.end(), fold.rho.begin(), fold.rho.end());
  all.reports_per_fold.push_back(fold.reports.size());
  all.support_vectors_per_fold.push_back(fold.support_vectors);
  for (const Warning& warning : fold.warnings) {
    const auto same = [&warning](const Warning& other) { return other.message == warning.message; };
    if (std::none_of(all.warnings.begin(), all.warnings.end(), same))
      all.warnings.push_back(warning);
  }
}

}  // namespace

CrossValidation cross_validate(const Dataset& data, const Options& options, int folds,
                               const Context& context) {
  if (folds < 2)
    throw InputError(fmt::format("cross-validation needs at least 2 folds, not {}", folds));
  const Runtime runtime(context);
  const TrainingSet set(data, options, runtime);
  const std::vector<Index>& counted = set.counted_rows;
  if (counted.size() < 2) throw InputError("cross-validation needs at least 2 rows");
  CrossValidation result;
  result.warnings = set.warnings;
  const std::size_t count = std::min(static_cast<std::size_t>(folds), counted.size());
  if (count < static_cast<std::size_t>(folds)) {
    result.warnings.push_back(
        {Warning::Kind::data,
         fmt::format("there are more folds ({}) than rows ({}), so each row is a fold", folds,
                     count)});
  }
  // Rows of weight zero come last, so that they are predicted but do not alter the folds.
  auto groups = set.by_class(counted);
  groups.emplace_back();
  for (Index row = 0; static_cast<std::size_t>(row) < data.rows.size(); ++row) {
    if (!std::binary_search(counted.begin(), counted.end(), row)) groups.back().push_back(row);
  }
  auto held_out = deal_folds(groups, count, options.seed);

  Options fold_options = options;
  fold_options.probability = options.probability && is_classifier(options.formulation);
  result.predictions.resize(data.rows.size());
  std::vector<FoldResult> results(count);
  // Where there are class pairs, they fill the threads and the budget.
  const std::size_t width = set.classes.size() > 2 || fold_options.probability
                                ? 1
                                : parallel_problems(2 * counted.size(), *set.gram, runtime);
  runtime.for_each_job(count, width, [&](std::size_t fold) {
    std::vector<Index>& tested = held_out[fold];
    std::sort(tested.begin(), tested.end());
    std::vector<Index> trained;
    std::set_difference(counted.begin(), counted.end(), tested.begin(), tested.end(),
                        std::back_inserter(trained));
    const Model model(fit_svm(set, trained, fold_options, runtime));
    const bool by_probability = model.has_probabilities();
    const Predictions predicted =
        model.evaluate(data.rows.select(tested), {.probabilities = by_probability}, context);
    for (std::size_t k = 0; k < tested.size(); ++k) {
      result.predictions[tested[k]] =
          (by_probability ? predicted.most_probable : predicted.labels)[k];
    }
    const ModelData& parts = model.data();
    results[fold] = {parts.reports, parts.rho, parts.support_vectors.size(), parts.warnings};
  });
  for (const FoldResult& fold : results) append(fold, result);
  return result;
}

}  // namespace gramian
