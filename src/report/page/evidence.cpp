#include "report/page/evidence.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

#include "analysis/kernel_sample.h"
#include "data/arrays.h"
#include "data/row_storage.h"
#include "evaluate/metrics.h"
#include "gramian/error.h"
#include "report/page/example_choice.h"
#include "report/scene.h"
#include "table/cells/unicode_text.h"
#include "table/fit/row_roles.h"

namespace gramian::report {
namespace {

/// Without a target, the sample is also where the most unusual rows are looked for.
constexpr std::size_t most_unlabelled_rows = 5000;
constexpr double reported_level = 0.9;
constexpr std::uint64_t jackknife_blocks = 50;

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

/// Requires rows that have a weight above 0, if there is such a column.
std::vector<double> weights_of_rows(const Table& table, const std::string& column,
                                    const std::vector<Index>& rows) {
  if (column.empty()) return {};
  const Table scored = table.select(rows);
  std::vector<Index> all = all_indices(rows.size());
  std::vector<Warning> told;
  return read_weights(scored, scored.column(column), {}, all, told);
}

/// The best single answer for these very rows.
double best_answer(const TableModel& model, const std::vector<double>& truth,
                   const std::vector<double>& weights) {
  if (model.task() == TableTask::regression) return moments_of(truth, weights).mean;
  if (model.task() == TableTask::anomaly) return 0;
  // Shifted, so that the classes that the model does not know have a place.
  std::vector<double> places = truth;
  for (double& place : places) ++place;
  const std::vector<double> shares = class_shares(places, weights, model.classes().size() + 1);
  return static_cast<double>(std::max_element(shares.begin() + 1, shares.end()) - shares.begin() -
                             1);
}

void take_constant_baseline(Evidence& evidence) {
  const Evaluation& scored = evidence.scored.value();
  const std::vector<double> answers(scored.truth.size(),
                                    best_answer(evidence.model, scored.truth, evidence.weights));
  const Metric first = metrics_for(evidence.model.task() != TableTask::regression)[0];
  const Comparison constant = {scored.truth, answers, evidence.weights};
  const double score = first.score(constant);
  if (std::isnan(score)) return;
  // Blocks that were dealt in turn from sorted rows would be too alike.
  std::mt19937_64 random(evidence.seed);
  std::vector<Index> blocks(answers.size());
  for (Index& block : blocks) block = static_cast<Index>(random() % jackknife_blocks);
  const Lead lead =
      lead_of(first, {scored.truth, scored.predicted.values, evidence.weights}, constant, blocks);
  evidence.baselines = {{"constant", score}};
  evidence.lead_errors = {{"constant", lead.error}};
}

/// Such labels are nearly always the same classes in another spelling.
void refuse_foreign_labels(const TableModel& model, const Table& table,
                           const std::vector<double>& truth) {
  if (model.task() != TableTask::classification || std::ranges::max(truth) >= 0) return;
  throw InputError(
      fmt::format("{}: no value of {} is one of the model's classes, such as {} and {}; spell the "
                  "labels as in training",
                  table.source, quote_cell(model.target()), quote_cell(model.classes().front()),
                  quote_cell(model.classes().back())));
}

std::size_t trained_rows(const TableFit& fit) {
  for (const auto& [name, value] : fit.model.facts()) {
    if (name == "training rows") return std::stoull(value);
  }
  return fit.plan.rows.size();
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
                                        fit.choice,
                                        trained_rows(fit)},
                       .seed = plan.request.seed,
                       .scored = fit.held_out,
                       .baselines = fit.baselines,
                       .lead_errors = fit.lead_errors,
                       .warnings = fit.warnings};
  if (fit.held_out) {
    std::vector<Index> rows;
    for (const HeldOutFold& fold : fit.folds) append(fold.rows, rows);
    evidence.weights = weights_of_rows(table, plan.request.weight_column, rows);
  }
  take_sample(table, plan.rows, evidence);
  take_examples(table, fit.folds, evidence);
  return evidence;
}

Evidence evidence_of_rows(const TableModel& model, const Table& table,
                          const std::string& weight_column, const Context& context) {
  check_lengths(table);
  Evidence evidence = {.model = model};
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
  refuse_foreign_labels(model, table, evidence.scored->truth);
  evidence.warnings = evidence.scored->predicted.warnings;

  // evaluate() has warned of the rows that it left out. These are the others.
  std::vector<Warning> told;
  const std::vector<double> truth = model.data().read_target(table, told);
  std::vector<Index> rows;
  for (std::size_t row = 0; row < truth.size(); ++row) {
    if (!std::isnan(truth[row])) rows.push_back(static_cast<Index>(row));
  }
  if (!weight_column.empty()) {
    const std::vector<double> weights =
        read_weights(table, table.column(weight_column), {}, rows, told);
    evidence.weights = gather(weights, rows);
  }
  take_constant_baseline(evidence);
  take_sample(table, rows, evidence);
  take_examples(table, {{model, rows}}, evidence);
  return evidence;
}

}  // namespace gramian::report
