#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "gramian/error.h"
#include "gramian/train.h"
#include "kernel/kernel_node.h"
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

/// Learns the kernel's weights afresh, so that the rows held out have no say in them.
ModelData fit_with_own_kernel(const TrainingSet& whole, const std::vector<Index>& rows,
                              const Options& options, const Runtime& runtime) {
  Dataset data = {whole.data.rows, whole.data.targets, std::vector<double>(whole.data.rows.size())};
  for (const Index row : rows) data.weights[row] = whole.row_weight(row);
  const TrainingSet set(data, options, runtime);
  ModelData model = fit_svm(set, set.counted_rows, options, runtime);
  model.warnings.insert(model.warnings.begin(), set.warnings.begin(), set.warnings.end());
  return model;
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
  const bool learns_kernel = contains(options.kernel, KernelOp::learned);
  // Class pairs fill the threads and the budget, and so does a fold with a cache of its own.
  const std::size_t width = set.classes.size() > 2 || fold_options.probability || learns_kernel
                                ? 1
                                : parallel_problems(2 * counted.size(), *set.gram, runtime);
  // Each prediction starts threads of its own, which folds side by side would multiply.
  Context predicting = context;
  if (width > 1) predicting.threads = 1;
  runtime.for_each_job(count, width, [&](std::size_t fold) {
    std::vector<Index>& tested = held_out[fold];
    std::sort(tested.begin(), tested.end());
    std::vector<Index> trained;
    std::set_difference(counted.begin(), counted.end(), tested.begin(), tested.end(),
                        std::back_inserter(trained));
    const Model model(learns_kernel ? fit_with_own_kernel(set, trained, fold_options, runtime)
                                    : fit_svm(set, trained, fold_options, runtime));
    const bool by_probability = model.has_probabilities();
    const Predictions predicted =
        model.evaluate(data.rows.select(tested), {.probabilities = by_probability}, predicting);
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
