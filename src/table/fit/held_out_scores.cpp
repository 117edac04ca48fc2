#include "table/fit/held_out_scores.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "data/arrays.h"
#include "table/cells/unicode_text.h"

namespace gramian {
namespace {

/// The linear baseline draws its own smaller samples from so many rows.
constexpr std::size_t most_rows_for_baseline = 100000;

/// One row: the classes' shares and the commonest, or the mean or median of the targets.
TablePredictions best_constant(const DetailedPlan& plan, std::span<const Index> rows,
                               std::span<const double> weights, bool by_median) {
  if (plan.task == TableTask::anomaly) return {{0}};
  const std::vector<double> targets = gather(plan.targets, rows);
  if (plan.task == TableTask::regression)
    return {{by_median ? weighted_median(targets, weights) : moments_of(targets, weights).mean}};
  const std::vector<double> shares = class_shares(targets, weights, plan.classes.size());
  return {{static_cast<double>(std::ranges::max_element(shares) - shares.begin())},
          {1, shares.size(), shares}};
}

bool are_all_equal(const std::vector<double>& values) {
  return std::ranges::min(values) == std::ranges::max(values);
}

}  // namespace

TablePredictions HeldOutScores::add(const Prepared& part, const TableModelData& model,
                                    std::span<const Index> rows, const Context& context) {
  const DetailedPlan& plan = trainer_.plan();
  folds_.push_back({TableModel(model), {rows.begin(), rows.end()}});
  rows_.insert(rows_.end(), rows.begin(), rows.end());
  TablePredictions predicted = trainer_.predict(model, rows, context);
  append(predicted, model_);
  usual_.resize(rows_.size(),
                best_constant(plan, part.rows, gather(plan.weights, part.rows), false).values[0]);
  const TablePredictions constant = best_constant(plan, part.rows, part.problem.data.weights,
                                                  plan.metric.kind == MetricKind::mae);
  while (constant_.values.size() < rows_.size()) append(constant, constant_);
  return predicted;
}

bool HeldOutScores::add_linear(const Prepared& part, std::span<const Index> rows, Deadline deadline,
                               const Context& context) {
  return deadline.attempt(context, [&](const Context& timed) {
    const Rows encoded = trainer_.encode(part.encoder, rows);
    const std::uint64_t seed = trainer_.plan().request.seed;
    const EncodedProblem problem = trainer_.encoded(part, most_rows_for_baseline);
    for (const double value : predict_linear(problem, encoded, seed, timed)) {
      linear_.push_back(part.classes.empty() ? part.target.restore(value)
                                             : part.classes[static_cast<std::size_t>(value)]);
    }
  });
}

void HeldOutScores::write(TableFit& fit, const CalibrationFolds& calibration,
                          const Context& context) const {
  const DetailedPlan& plan = trainer_.plan();
  if (rows_.empty()) {
    if (plan.targets.empty()) return;
    fit.warnings.push_back(
        {Warning::Kind::data,
         plan.links.empty()
             ? "there are too few rows to hold any out for a score"
             : "there are too few rows, groups or times to hold any out for a score"});
    return;
  }
  const std::vector<double> truth = gather(plan.targets, rows_);
  const std::vector<double> weights = gather(plan.weights, rows_);
  fit.folds = folds_;
  TablePredictions predicted = model_;
  // Some folds of a detector may have had too few rows for p-values.
  if (predicted.p_values.size() < rows_.size()) predicted.p_values.clear();
  if (const TableModelData& model = fit.model.data();
      plan.task != TableTask::anomaly && model.calibration &&
      model.calibration->ranks.bound_at_level(usual_confidence_level)) {
    // A fold may have been scored with another kind of machine, which the bounds do not suit.
    TablePredictions calibrated = calibration.predictions_for(rows_);
    add_confidence(model, trainer_.encode(model.encoder, rows_), usual_confidence_level, calibrated,
                   context);
    predicted.confidence_level = calibrated.confidence_level;
    predicted.intervals = std::move(calibrated.intervals);
    predicted.sets = std::move(calibrated.sets);
  }
  fit.held_out = evaluate_predictions(plan.task, truth, std::move(predicted), weights);
  if (plan.task != TableTask::anomaly) warn_if_useless(fit.warnings);
  const Metric first = metrics_for(plan.task != TableTask::regression)[0];
  if (fit.held_out->scores[0].first != first.name) return;
  const auto add_baseline = [&](const char* name, const std::vector<double>& values) {
    const Comparison baseline = {truth, values, weights};
    const Lead lead =
        lead_of(first, {truth, model_.values, weights}, baseline, trainer_.blocks(rows_));
    fit.baselines.emplace_back(name, first.score(baseline));
    fit.lead_errors.emplace_back(name, lead.error);
  };
  if (linear_.size() == truth.size()) add_baseline("linear", linear_);
  add_baseline("constant", usual_);
}

void HeldOutScores::warn_if_useless(std::vector<Warning>& warnings) const {
  const DetailedPlan& plan = trainer_.plan();
  const std::vector<double> truth = gather(plan.targets, rows_);
  const std::vector<double> weights = trainer_.weights(rows_);
  const Comparison model = {truth, model_.values, weights, &model_.probabilities};
  const Comparison constant = {truth, constant_.values, weights, &constant_.probabilities};
  const Lead lead = lead_of(plan.metric, model, constant, trainer_.blocks(rows_));
  // A few rare rows leave a large error, so a lead counts if it is either sure or sizeable.
  const bool is_useless =
      lead.size <= std::min(lead.error, std::abs(plan.metric.score(constant)) / 100);
  if (is_useless) {
    warnings.push_back(
        {Warning::Kind::data,
         fmt::format(
             "on held-out rows the model's {} is no better than a constant's{}: {} against {}",
             plan.metric.name, lead.size > 0 ? ", but for noise" : "",
             format_score(plan.metric.score(model)), format_score(plan.metric.score(constant)))});
  }
  if (plan.task != TableTask::classification || !are_all_equal(model_.values) ||
      are_all_equal(truth))
    return;
  warnings.push_back(
      {Warning::Kind::data,
       fmt::format(
           "the model predicts {} for every held-out row{}; {}--class-weight balanced makes "
           "it predict a rare class more often",
           quote_cell(plan.classes[static_cast<std::size_t>(model_.values[0])]),
           is_useless ? "" : ", though its probabilities tell the rows apart",
           plan.classes.size() == 2 ? "--threshold or " : "")});
}

}  // namespace gramian
