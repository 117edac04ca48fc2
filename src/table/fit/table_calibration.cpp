#include "table/fit/table_calibration.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "data/arrays.h"
#include "data/row_storage.h"
#include "evaluate/metrics.h"
#include "table/fit/table_model.h"

namespace gramian {
namespace {

constexpr std::size_t error_scale_folds = 5;
/// The coverage of fewer rows would say next to nothing.
constexpr std::size_t fewest_rows_to_measure = 10;
/// Far above the rounding error of a detector's score, and far below what its solver can resolve.
constexpr double share_of_tolerance_for_ties = 0.01;

/// The given rows, which are ranked, and then all those that are not.
UnseenRows select_unseen(const UnseenRows& all, std::vector<Index> rows, bool with_unranked) {
  const std::size_t unranked = with_unranked ? all.unranked : 0;
  for (std::size_t row = all.features.size() - unranked; row < all.features.size(); ++row)
    rows.push_back(static_cast<Index>(row));
  return {all.features.select(rows), select_predictions(all.predicted, rows),
          gather(all.truth, rows),   gather(all.weights, rows),
          all.links.select(rows),    unranked};
}

/// Requires the scale for regression only.
std::vector<double> misfit_scores(TableTask task, const ErrorScale& scale, const UnseenRows& rows,
                                  const TablePredictions& predicted) {
  if (task == TableTask::anomaly) return predicted.anomaly_scores;
  std::vector<double> scores = task == TableTask::regression
                                   ? scale.factors(rows.features, predicted.values)
                                   : std::vector<double>(rows.truth.size());
  for (std::size_t row = 0; row < scores.size(); ++row) {
    const double truth = rows.truth[row];
    scores[row] = task == TableTask::regression
                      ? scale.score(truth - predicted.values[row], scores[row])
                      : -predicted.probabilities(row, static_cast<std::size_t>(truth));
  }
  return scores;
}

/// Takes a score for each of the first rows.
ScoreRanks ranks_of(std::span<const double> scores, const UnseenRows& rows) {
  const std::vector<Index> ranked = all_indices(scores.size());
  return ScoreRanks::of(scores, gather(rows.weights, ranked),
                        gather(rows.links.observations(rows.truth), ranked));
}

/// The part of a calibration that needs nothing of the final model.
TableCalibration rank_unseen(TableTask task, const UnseenRows& rows, const Context& context) {
  if (task != TableTask::regression)
    return {ranks_of(misfit_scores(task, {}, rows, rows.predicted), rows)};
  std::vector<double> errors = rows.truth;
  for (std::size_t row = 0; row < errors.size(); ++row) errors[row] -= rows.predicted.values[row];
  const std::size_t ranked = errors.size() - rows.unranked;
  CrossFittedScale fitted = learn_error_scale(
      rows.features, rows.predicted.values, errors,
      rows.links.select(all_indices(ranked)).blocks(ranked, error_scale_folds), Runtime(context));
  return {.ranks = ranks_of(fitted.scores, rows), .scale = std::move(fitted.scale)};
}

/// Calibrates on the earlier half of the rows alone, and tests on the later half.
std::optional<MeasuredCoverage> measure_in_time(TableTask task, const UnseenRows& rows,
                                                double level, const Context& context) {
  const std::vector<Index> ranked = all_indices(rows.features.size() - rows.unranked);
  const std::vector<Split> halves =
      RowLinks{.times = gather(rows.links.times, ranked)}.splits({ranked}, 1, 0);
  if (halves.empty() || halves[0].test.size() < fewest_rows_to_measure) return {};
  const TableCalibration earlier =
      rank_unseen(task, select_unseen(rows, halves[0].train, true), context);
  const std::optional<double> bound = earlier.ranks.bound_at_level(level);
  if (!bound) return {};
  const UnseenRows later = select_unseen(rows, halves[0].test, false);
  std::vector<double> covered = misfit_scores(task, earlier.scale, later, later.predicted);
  for (double& score : covered) score = score <= *bound ? 1 : 0;
  return MeasuredCoverage{level, moments_of(covered, later.weights).mean, covered.size()};
}

}  // namespace

TablePredictions select_predictions(const TablePredictions& all, std::span<const Index> rows) {
  TablePredictions predicted;
  predicted.values = gather(all.values, rows);
  predicted.anomaly_scores = gather(all.anomaly_scores, rows);
  if (const Matrix& chances = all.probabilities; chances.rows > 0) {
    predicted.probabilities = zeros(rows.size(), chances.columns);
    for (std::size_t k = 0; k < rows.size(); ++k)
      std::ranges::copy(row_of(chances, rows[k]), row_of(predicted.probabilities, k).begin());
  }
  return predicted;
}

bool TableCalibration::is_valid(std::size_t features) const {
  const auto is_share = [](double value) { return value >= 0 && value <= 1; };
  const auto is_size = [](double value) { return value >= 0 && std::isfinite(value); };
  return ranks.is_valid() && scale.is_valid(features) && is_size(remoteness.usual) &&
         is_size(remoteness.growth) &&
         (!measured || (is_share(measured->level) && is_share(measured->coverage)));
}

TableCalibration calibrate_table_model(const TableModelData& model, const UnseenRows& rows,
                                       double level, const Context& context) {
  TableCalibration calibration = rank_unseen(model.task, rows, context);
  calibration.is_by_time = !rows.links.times.empty();
  if (calibration.is_by_time)
    calibration.measured = measure_in_time(model.task, rows, level, context);
  if (model.task == TableTask::regression) {
    calibration.remoteness = Remoteness::of(model.machine.kernel(), model.machine.centres(),
                                            rows.features, rows.truth, context);
    return calibration;
  }
  // The final model may score on another scale than the models of the folds. New rows will fit it
  // no better than its own training rows do, so the bounds must hold for those too.
  std::vector<double> own =
      misfit_scores(model.task, {}, rows, model.predict_encoded(rows.features, context));
  // If many rows are alike, the boundary may fall exactly on their score. Moving the boundary
  // rounds the scores anew, which could flag them all. So the boundary stays a little beyond them.
  if (model.task == TableTask::anomaly) {
    const double tolerance = std::get<Model>(model.machine.model).data().tolerance;
    for (double& score : own) score += share_of_tolerance_for_ties * tolerance;
  }
  calibration.ranks.raise_to(ranks_of(own, rows));
  return calibration;
}

}  // namespace gramian
