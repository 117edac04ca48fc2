#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "data/arrays.h"
#include "evaluate/metrics.h"
#include "table/fit/row_roles.h"
#include "table/fit/table_model.h"
#include "table/fit/target.h"

namespace gramian {
namespace {

std::vector<double> coverage_by_class(const Matrix& sets, const std::vector<double>& truth,
                                      const std::vector<double>& weights) {
  std::vector<double> covered(sets.columns);
  std::vector<double> totals(sets.columns);
  for (std::size_t row = 0; row < sets.rows; ++row) {
    if (truth[row] < 0) continue;
    const auto place = static_cast<std::size_t>(truth[row]);
    const double weight = weights.empty() ? 1 : weights[row];
    covered[place] += weight * sets(row, place);
    totals[place] += weight;
  }
  for (std::size_t c = 0; c < covered.size(); ++c)
    covered[c] = totals[c] > 0 ? covered[c] / totals[c] : std::nan("");
  return covered;
}

}  // namespace

Evaluation evaluate_predictions(TableTask task, std::vector<double> truth,
                                TablePredictions predicted, const std::vector<double>& weights) {
  const bool classes = task != TableTask::regression;
  const Comparison rows = {truth, predicted.values, weights, &predicted.probabilities};
  NamedValues<double> scores;
  for (const Metric& metric : metrics_for(classes)) {
    // The probabilities of anomalies only rank the rows, so their loss would mean nothing.
    if (task == TableTask::anomaly && metric.kind == MetricKind::log_loss) continue;
    if (const double score = metric.score(rows); !std::isnan(score))
      scores.emplace_back(metric.name, score);
  }
  Matrix confusion = classes ? confusion_matrix(rows) : Matrix();
  NamedValues<double> coverage = coverage_of(predicted, truth, weights);
  std::vector<double> by_class = coverage_by_class(predicted.sets, truth, weights);
  return {std::move(truth),     std::move(predicted), std::move(scores),
          std::move(confusion), std::move(coverage),  std::move(by_class)};
}

std::string format_score(double score) {
  const bool near_one = std::abs(score) >= 0.01 && std::abs(score) < 10;
  return near_one ? fmt::format("{:.4f}", score) : fmt::format("{:.6g}", score);
}

Evaluation TableModel::evaluate(const Table& table, const Context& context,
                                const std::string& weight_column,
                                std::optional<double> confidence_level) const {
  check_lengths(table);
  const TableModelData& model = data();
  std::vector<Warning> warnings;
  std::vector<double> truth = model.read_target(table, warnings);
  std::vector<Index> rows =
      rows_with_target(table, table.column(model.target), model.target_rules, truth, warnings);
  std::vector<double> weights;
  if (!weight_column.empty()) {
    weights = read_weights(table, table.column(weight_column), {}, rows, warnings);
    for (std::size_t row = 0; row < truth.size(); ++row) {
      if (weights[row] == 0) truth[row] = std::nan("");
    }
  }
  const auto unseen = std::ranges::find(truth, -1.0);
  if (model.task == TableTask::classification && unseen != truth.end()) {
    warnings.push_back(
        {Warning::Kind::data,
         fmt::format("\"{}\" has a class that training did not see in {} of {} rows (first at {}); "
                     "they count as errors, and are not in the confusion matrix",
                     model.target, std::ranges::count(truth, -1.0), rows.size(),
                     table.locate(static_cast<std::size_t>(unseen - truth.begin())))});
  }
  std::erase_if(truth, [](double value) { return std::isnan(value); });
  const auto predict_for = [&](const Table& scored) {
    return confidence_level ? predict_with_confidence(scored, *confidence_level, context)
                            : predict(scored, context);
  };
  TablePredictions predicted =
      rows.size() == table.size() ? predict_for(table) : predict_for(table.select(rows));
  append(warnings, predicted.warnings);
  return evaluate_predictions(model.task, std::move(truth), std::move(predicted),
                              gather(weights, rows));
}

}  // namespace gramian
