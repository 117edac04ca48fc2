// The intervals, sets and p-values of a calibrated model.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "data/arrays.h"
#include "evaluate/metrics.h"
#include "gramian/error.h"
#include "table/fit/table_model.h"

namespace gramian {
namespace {

const TableCalibration& calibration_for(const TableModelData& model, std::string_view wanted) {
  if (model.calibration) return *model.calibration;
  if (model.compression) {
    throw InputError(fmt::format(
        "the model has no calibration, so it gives no {}: it was compressed on rows that could not "
        "calibrate it; compress the original on new rows, with all the columns of its fit",
        wanted));
  }
  throw InputError(fmt::format(
      "the model has no calibration, so it gives no {}: it is from an older release, or its fit "
      "had too few rows or too little time to hold any out; refit it, on more rows if they were "
      "too few",
      wanted));
}

/// Rounded down, so that the level in a message can be asked for.
double highest_level_of(const ScoreRanks& ranks) {
  const auto units = static_cast<double>(ranks.units);
  const double scale = std::pow(10.0, std::ceil(std::log10(units + 1)) + 1);
  return std::floor(scale * units / (units + 1)) / scale;
}

double bound_for(const TableModelData& model, double level) {
  if (model.task == TableTask::anomaly)
    throw InputError("an anomaly model gives p-values, and no intervals or sets");
  if (std::isnan(level) || level <= 0 || level >= 1) {
    throw InputError(fmt::format(
        "the confidence level is {}, but must be between 0 and 1, such as 0.9 for 90%", level));
  }
  const ScoreRanks& ranks =
      calibration_for(model, model.task == TableTask::regression ? "intervals" : "sets").ranks;
  if (const auto bound = ranks.bound_at_level(level)) return *bound;
  throw InputError(fmt::format(
      "there are too few rows for a confidence level of {}, which needs {:.0f}: the model was "
      "calibrated on {}, so the highest level is {}; ask for a lower level, or {} on more rows",
      level, units_needed(level), evidence_text(ranks), highest_level_of(ranks),
      model.compression ? "compress the original" : "refit"));
}

Matrix intervals_for(const TableModelData& model, const TableCalibration& calibration,
                     const Rows& features, const std::vector<double>& values, double bound,
                     const Context& context) {
  const ErrorScale& scale = calibration.scale;
  const std::vector<double> factors = scale.factors(features, values);
  const std::vector<double> remote = calibration.remoteness.errors(
      model.machine.kernel(), model.machine.centres(), features, context);
  constexpr double largest = std::numeric_limits<double>::max();
  Matrix ends = zeros(values.size(), 2);
  for (std::size_t row = 0; row < values.size(); ++row) {
    const auto margin = [&](double size) {
      return bound * std::min(std::hypot(size * factors[row], remote[row]), largest);
    };
    const double lowest = calibration.is_never_negative ? std::min(values[row], 0.0) : -largest;
    ends(row, 0) = std::max(values[row] - margin(scale.below), lowest);
    ends(row, 1) = std::min(values[row] + margin(scale.above), largest);
  }
  return ends;
}

}  // namespace

std::string evidence_text(const ScoreRanks& ranks) {
  if (ranks.units == ranks.rows) return fmt::format("{} held-out rows", ranks.rows);
  return fmt::format(
      "{} held-out rows, which count as {} because of their groups, weights or copies", ranks.rows,
      ranks.units);
}

void add_confidence(const TableModelData& model, const Rows& features, double level,
                    TablePredictions& predicted, const Context& context) {
  const double bound = bound_for(model, level);
  predicted.confidence_level = level;
  if (model.task == TableTask::regression) {
    predicted.intervals = intervals_for(model, calibration_for(model, "intervals"), features,
                                        predicted.values, bound, context);
    return;
  }
  predicted.sets = predicted.probabilities;
  for (double& entry : predicted.sets.values) entry = -entry <= bound ? 1 : 0;
}

NamedValues<double> coverage_of(const TablePredictions& predicted, std::span<const double> truth,
                                std::span<const double> weights) {
  if (!predicted.confidence_level) return {};
  const bool has_sets = predicted.sets.columns > 0;
  std::vector<double> covered(truth.size());
  std::vector<double> sizes(truth.size());
  for (std::size_t row = 0; row < truth.size(); ++row) {
    if (has_sets) {
      const auto set = row_of(predicted.sets, row);
      covered[row] = truth[row] < 0 ? 0 : set[static_cast<std::size_t>(truth[row])];
      sizes[row] = std::accumulate(set.begin(), set.end(), 0.0);
    } else {
      const auto ends = row_of(predicted.intervals, row);
      covered[row] = ends[0] <= truth[row] && truth[row] <= ends[1] ? 1 : 0;
      sizes[row] = ends[1] - ends[0];
    }
  }
  return {{"coverage", moments_of(covered, weights).mean},
          {has_sets ? "mean_set_size" : "mean_width", moments_of(sizes, weights).mean}};
}

std::optional<CalibrationSummary> TableModel::calibration() const {
  const auto& calibration = data_->calibration;
  if (!calibration) return {};
  const ScoreRanks& ranks = calibration->ranks;
  CalibrationSummary summary = {ranks.rows, ranks.units, highest_level_of(ranks),
                                calibration->is_by_time};
  if (const auto& measured = calibration->measured) {
    summary.measured_coverage = measured->coverage;
    summary.measured_level = measured->level;
    summary.measured_rows = measured->rows;
  }
  // The boundary is at the score 0, and a row is flagged if its score is higher.
  if (task() == TableTask::anomaly)
    summary.false_alarm_rate = ranks.p_value(std::numeric_limits<double>::min());
  return summary;
}

TablePredictions TableModel::predict_with_confidence(const Table& table, double level,
                                                     const Context& context) const {
  bound_for(*data_, level);  // So that a wrong level is refused before any work.
  check_lengths(table);
  std::vector<Warning> warnings;
  const Rows features = data_->encoder.encode(table, warnings, target());
  TablePredictions predicted = data_->predict_encoded(features, context);
  predicted.warnings = std::move(warnings);
  add_confidence(*data_, features, level, predicted, context);
  return predicted;
}

TablePredictions TableModel::predict_with_p_values(const Table& table,
                                                   const Context& context) const {
  if (task() != TableTask::anomaly)
    throw InputError(
        fmt::format("p-values are for anomalies, but the task is {}", name_of(task())));
  calibration_for(*data_, "p-values");
  return predict(table, context);
}

}  // namespace gramian
