#include "table/fit/calibration_folds.h"

#include <algorithm>
#include <utility>

#include "data/arrays.h"
#include "gramian/error.h"
#include "table/fit/timed_training.h"

namespace gramian {
namespace {

/// With so many rows, the coverage of 90% intervals varies by about 2 points from fit to fit. Each
/// further fold has to learn its kernel again, which is a good part of a whole fit.
constexpr std::size_t enough_rows_if_learned = 200;
/// Once a machine is tuned, a fold costs little. This brings the variation to about 1 point.
constexpr std::size_t enough_rows_if_tuned = 1000;
/// With fewer errors to learn from, even a clear difference in the noise is often missed.
constexpr std::size_t enough_errors_for_a_scale = 500;
/// The correction for so few groups adds about 2 points to the coverage.
constexpr std::size_t enough_effective_rows = 50;

}  // namespace

void CalibrationFolds::add(std::size_t split, const Recipe& recipe, std::vector<Index> rows,
                           TablePredictions predicted) {
  folds_[split] = {recipe, std::move(rows), std::move(predicted)};
}

std::vector<Index> CalibrationFolds::rows() const {
  std::vector<Index> all;
  for (const auto& [split, fold] : folds_) append(fold.rows, all);
  return all;
}

TablePredictions CalibrationFolds::predictions() const {
  TablePredictions all;
  for (const auto& [split, fold] : folds_) append(fold.predicted, all);
  return all;
}

bool CalibrationFolds::has_enough(const Recipe& recipe) const {
  const DetailedPlan& plan = trainer_.plan();
  if (!plan.links.times.empty() && folds_.size() >= most_periods_to_calibrate) return true;
  const std::vector<Index> all = rows();
  if (plan.task == TableTask::regression &&
      all.size() + (folds_.size() == 1 ? folds_.begin()->second.recipe.validation_rows.size() : 0) <
          enough_errors_for_a_scale) {
    return false;
  }
  const std::vector<Index> observations =
      trainer_.links(all).observations(gather(plan.targets, all));
  return all.size() >= (recipe.is_learned ? enough_rows_if_learned : enough_rows_if_tuned) &&
         effective_rows(all.size(), gather(plan.weights, all), observations) >=
             enough_effective_rows;
}

bool CalibrationFolds::complete(const std::vector<Split>& splits, const Recipe& recipe,
                                Deadline deadline, const Context& context) {
  // calibrate() learns from a recipe's validation rows. Those of the final recipe may be among a
  // further fold's test rows, and would then count twice, so the folds get a recipe without them.
  const Recipe without_contest = {recipe.is_learned, recipe.tuned, recipe.approximation};
  for (std::size_t k = 0; k < splits.size(); ++k) {
    const auto fold = folds_.find(k);
    if (fold == folds_.end() ? has_enough(recipe)
                             : fold->second.recipe.is_learned == recipe.is_learned)
      continue;
    const bool finished = deadline.attempt(context, [&](const Context& timed) {
      const auto part = trainer_.prepare(splits[k].train);
      if (!part) return;
      try {
        const TrainedModel trained = train_in_time(trainer_, *part, recipe, {}, {}, timed);
        add(k, without_contest, splits[k].test,
            trainer_.predict(trained.model, splits[k].test, timed));
      } catch (const InputError&) {
        return;  // A nu that suits all the rows may not suit these. The other folds will do.
      }
    });
    if (!finished) return false;
  }
  return true;
}

TablePredictions CalibrationFolds::predictions_for(std::span<const Index> wanted) const {
  std::map<Index, Index> place_of;
  for (const Index row : rows()) place_of.emplace(row, static_cast<Index>(place_of.size()));
  std::vector<Index> places;
  places.reserve(wanted.size());
  for (const Index row : wanted) places.push_back(place_of.at(row));
  return select_predictions(predictions(), places);
}

std::optional<TableCalibration> CalibrationFolds::calibrate(const TableModelData& model,
                                                            const Context& context) const {
  if (folds_.empty()) return {};
  const DetailedPlan& plan = trainer_.plan();
  std::vector<Index> all = rows();
  TablePredictions predicted = predictions();
  const std::size_t ranked = all.size();
  // With only one fold, the error scale also learns from the validation rows of that fold's
  // contest. They lie among the fold's training rows, so none of them is a test row as well. With
  // more folds they would be.
  if (plan.task == TableTask::regression && folds_.size() == 1) {
    const Recipe& recipe = folds_.begin()->second.recipe;
    append(recipe.validation_rows, all);
    append(recipe.validation_values, predicted.values);
  }
  const UnseenRows unseen = {
      trainer_.encode(model.encoder, all), std::move(predicted), gather(plan.targets, all),
      gather(plan.weights, all),           trainer_.links(all),  all.size() - ranked};
  TableCalibration calibration =
      calibrate_table_model(model, unseen, usual_confidence_level, context);
  calibration.is_never_negative =
      plan.task == TableTask::regression && std::ranges::min(gather(plan.targets, plan.rows)) >= 0;
  return calibration;
}

}  // namespace gramian
