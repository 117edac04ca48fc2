#include "report/page/evidence.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "analysis/kernel_sample.h"
#include "data/arrays.h"
#include "evaluate/metrics.h"
#include "gramian/error.h"
#include "report/page/example_choice.h"
#include "report/scene.h"
#include "table/fit/row_roles.h"

namespace gramian::report {
namespace {

/// Without a target, the sample is also where the most unusual rows are looked for.
constexpr std::size_t most_unlabelled_rows = 5000;
constexpr double reported_level = 0.9;

void take_sample(const Table& table, const std::vector<Index>& rows, Evidence& evidence) {
  const bool seeks_anomalies = evidence.model.task() == TableTask::anomaly && !evidence.scored;
  evidence.rows = rows.size();
  evidence.sample_rows =
      sample_of(rows, seeks_anomalies ? most_unlabelled_rows : most_points, evidence.seed);
  evidence.sample = table.select(evidence.sample_rows);
}

/// The folds' rows, one fold after the other, are the scored ones.
void take_examples(const Table& table, const std::vector<HeldOutFold>& folds, Evidence& evidence) {
  if (!evidence.scored) return;
  for (auto& [title, scored] : choose_examples(evidence.model, *evidence.scored)) {
    std::size_t within = scored;
    for (const HeldOutFold& fold : folds) {
      if (within >= fold.rows.size()) {
        within -= fold.rows.size();
        continue;
      }
      const Index row = fold.rows[within];
      evidence.examples.push_back({std::move(title), place_text(table, row, row),
                                   table.select(std::vector{row}), fold.model, scored});
      break;
    }
  }
}

/// The first score of the best constant for these very rows.
double constant_score(const TableModel& model, const std::vector<double>& truth,
                      const std::vector<double>& weights) {
  if (model.task() == TableTask::regression) return 0;
  // Shifted, so that the classes that the model does not know have a place.
  std::vector<double> places = truth;
  for (double& place : places) ++place;
  const std::vector<double> shares = class_shares(places, weights, model.classes().size() + 1);
  if (model.task() == TableTask::anomaly) return shares[1];
  return *std::max_element(shares.begin() + 1, shares.end());
}

}  // namespace

std::string place_text(const Table& table, std::size_t row, Index number) {
  return table.lines.empty() ? fmt::format("row {}", number)
                             : fmt::format("line {}", table.lines[row]);
}

Evidence evidence_of_fit(const Table& table, const TableFit& fit) {
  check_lengths(table);
  if (std::cmp_greater_equal(fit.plan.rows.back(), table.size()))
    throw InputError(table.source + " is not the table that was fitted");
  const FitPlan& plan = fit.plan;
  Evidence evidence = {.model = fit.model,
                       .fit = FitRecord{{plan.request, plan.task, plan.task_reason, plan.columns},
                                        fit.tuning,
                                        fit.choice},
                       .seed = plan.request.seed,
                       .scored = fit.held_out,
                       .is_weighted = !plan.request.weight_column.empty(),
                       .baselines = fit.baselines,
                       .warnings = fit.warnings};
  take_sample(table, plan.rows, evidence);
  take_examples(table, fit.folds, evidence);
  return evidence;
}

Evidence evidence_of_rows(const TableModel& model, const Table& table,
                          const std::string& weight_column, const Context& context) {
  check_lengths(table);
  Evidence evidence = {.model = model, .is_weighted = !weight_column.empty()};
  if (model.task() == TableTask::anomaly && model.data().find_target(table) == nullptr) {
    const std::vector<Index> filled = filled_rows(table);
    if (filled.empty()) throw InputError(table.source + ": no row has a value");
    take_sample(table, filled, evidence);
    (void)model.data().encoder.encode(table, evidence.warnings, model.target());
    return evidence;
  }
  const std::optional<CalibrationSummary> calibration = model.calibration();
  const bool has_level = model.task() != TableTask::anomaly && calibration &&
                         calibration->highest_level >= reported_level;
  evidence.scored = model.evaluate(table, context, weight_column,
                                   has_level ? std::optional(reported_level) : std::nullopt);
  evidence.warnings = evidence.scored->predicted.warnings;

  // evaluate() has warned of the rows that it left out. These are the others.
  std::vector<Warning> told;
  const std::vector<double> truth = model.data().read_target(table, told);
  std::vector<Index> rows;
  for (std::size_t row = 0; row < truth.size(); ++row) {
    if (!std::isnan(truth[row])) rows.push_back(static_cast<Index>(row));
  }
  std::vector<double> weights;
  if (evidence.is_weighted)
    weights = read_weights(table, table.column(weight_column), {}, rows, told);
  evidence.baselines = {
      {"constant", constant_score(model, evidence.scored->truth, gather(weights, rows))}};
  take_sample(table, rows, evidence);
  take_examples(table, {{model, rows}}, evidence);
  return evidence;
}

}  // namespace gramian::report
