#include "table/fit/table_model.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <set>

#include "gramian/error.h"
#include "kernel/kernel_node.h"
#include "learn/learner.h"
#include "model/cell_sums.h"
#include "model/model_shape.h"
#include "model/predictor.h"
#include "table/cells/numbers.h"
#include "table/cells/unicode_text.h"
#include "table/fit/target.h"

namespace gramian {
namespace {

void require(bool holds, std::string_view fault) {
  if (!holds) throw InputError(fmt::format("the table model is not valid: {}", fault));
}

bool machine_suits_task(const TableModelData& model) {
  const std::size_t classes = model.classes.size();
  if (const auto* svm = std::get_if<Model>(&model.machine.model)) {
    const ModelData& data = svm->data();
    if (model.task == TableTask::anomaly) return data.formulation == Formulation::one_class;
    if (model.task == TableTask::regression) return is_regression(data.formulation);
    return data.classes == class_places(classes) && svm->has_probabilities();
  }
  if (const auto* perceptron = std::get_if<PerceptronModel>(&model.machine.model)) {
    return model.task == TableTask::classification && perceptron->classes == class_places(classes);
  }
  if (const auto* logistic = std::get_if<LogisticModel>(&model.machine.model)) {
    return model.task == TableTask::classification && logistic->classes == class_places(classes);
  }
  return model.task != TableTask::anomaly &&
         std::get<RidgeModel>(model.machine.model).predict.offsets().size() ==
             (classes > 2 ? classes : 1);
}

void check_shape(const TableModelData& model) {
  const std::size_t classes = model.classes.size();
  const bool regression = model.task == TableTask::regression;
  require(
      regression ? classes == 0 : classes == 2 || (classes > 2 && model.task != TableTask::anomaly),
      "the number of classes does not suit the task");
  require(std::set(model.classes.begin(), model.classes.end()).size() == classes,
          "a class is named twice");
  require(machine_suits_task(model), "the machine does not suit the task and the classes");
  const bool holds_its_own =
      model.machine.fits_probabilities() ||
      (model.task == TableTask::classification && model.machine.kind() == MachineKind::svm);
  const std::size_t pairs = regression || holds_its_own ? 0 : classes * (classes - 1) / 2;
  const auto is_finite = [](Sigmoid s) { return std::isfinite(s.a) && std::isfinite(s.b); };
  require(model.machine.sigmoids.size() == pairs &&
              std::ranges::all_of(model.machine.sigmoids, is_finite),
          "there is not one finite sigmoid for each class pair");
  require(std::isfinite(model.target_scale.centre) && std::isfinite(model.target_scale.scale) &&
              model.target_scale.scale > 0,
          "the target's scale is not finite and positive");
  if (const auto& threshold = model.threshold) {
    require(model.task == TableTask::classification && classes == 2 && threshold->positive < 2 &&
                threshold->probability > 0 && threshold->probability < 1,
            "the threshold is not a probability of one of two classes");
  }
  require(!model.calibration || model.calibration->is_valid(model.encoder.feature_count()),
          "the calibration is malformed");
  const Rows& centres = model.machine.centres();
  require(!is_precomputed(model.machine.kernel()) && !centres.is_text() &&
              (centres.size() == 0 || centres.columns() == model.encoder.feature_count()),
          "the machine does not take the encoder's features");
  require(
      model.background.size() == 0 || (!model.background.is_text() &&
                                       model.background.columns() == model.encoder.feature_count()),
      "the background does not have the encoder's features");
}

}  // namespace

std::string_view name_of(TableTask task) {
  constexpr std::array names = {"classification", "regression", "anomaly"};
  return names.at(static_cast<std::size_t>(task));
}

std::string_view name_of(MachineKind machine) { return learner_of(machine).traits().name; }

double centres_per_row(const TableModelData& model) {
  const KernelSums& sums = model.machine.expansion().evaluator().sums();
  return static_cast<double>(sums.centres.size()) /
         static_cast<double>(sums.cells ? sums.cells->cells.size() : 1);
}

std::vector<double> class_places(std::size_t count) {
  std::vector<double> places(count);
  std::iota(places.begin(), places.end(), 0);
  return places;
}

Threshold make_threshold(TableTask task, const std::vector<std::string>& classes,
                         double probability, const std::string& positive_class) {
  if (task != TableTask::classification) {
    throw InputError(
        fmt::format("--threshold needs two classes, but the task is {}", name_of(task)));
  }
  if (classes.size() != 2) {
    throw InputError(
        fmt::format("--threshold needs two classes, but there are {}", classes.size()));
  }
  if (std::isnan(probability) || probability <= 0 || probability >= 1) {
    throw InputError(fmt::format("the threshold is {}, but must be between 0 and 1", probability));
  }
  if (positive_class.empty() || positive_class == classes[1]) return {1, probability};
  if (positive_class == classes[0]) return {0, probability};
  throw InputError(fmt::format("the threshold is for the class {}, but the classes are {} and {}",
                               quote_cell(positive_class), quote_cell(classes[0]),
                               quote_cell(classes[1])));
}

void apply_threshold(Threshold threshold, const Matrix& probabilities,
                     std::vector<double>& labels) {
  for (std::size_t row = 0; row < labels.size(); ++row) {
    const bool positive = probabilities(row, threshold.positive) >= threshold.probability;
    labels[row] = static_cast<double>(positive ? threshold.positive : 1 - threshold.positive);
  }
}

TableModel::TableModel(TableModelData data)
    : data_(std::make_shared<const TableModelData>(std::move(data))) {
  check_shape(*data_);
}

TableTask TableModel::task() const { return data_->task; }
const std::string& TableModel::target() const { return data_->target; }
const std::vector<std::string>& TableModel::classes() const { return data_->classes; }
std::vector<ColumnSummary> TableModel::columns() const {
  return summaries_of(data_->encoder.columns);
}
std::size_t TableModel::features() const { return data_->encoder.feature_count(); }
MachineKind TableModel::machine() const { return data_->machine.kind(); }
const Kernel& TableModel::kernel() const { return data_->machine.kernel(); }
ApproximateMethod TableModel::approximation() const {
  return data_->machine.expansion().approximation();
}
const Rows& TableModel::centres() const { return data_->machine.centres(); }
const NamedValues<double>& TableModel::parameters() const { return data_->parameters; }
const NamedValues<std::string>& TableModel::facts() const { return data_->facts; }
const std::optional<Compression>& TableModel::compression() const { return data_->compression; }
std::optional<Threshold> TableModel::threshold() const { return data_->threshold; }

TableModel TableModel::with_threshold(double probability, const std::string& positive_class) const {
  TableModelData changed = *data_;
  const auto& present = data_->threshold;
  changed.threshold = make_threshold(
      task(), classes(), probability,
      positive_class.empty() && present ? classes()[present->positive] : positive_class);
  return TableModel(std::move(changed));
}

std::optional<Index> TableModel::first_index() const {
  const auto& indexed = data_->encoder.indexed;
  if (!indexed) return {};
  return !indexed->indices.empty() && indexed->indices[0] == 0 ? 0 : 1;
}

TableOptions TableModel::reading_options(TableOptions options) const {
  options.one_decimal_mark = data_->target_rules.form == CellForm::version_1;
  for (const ColumnSpec& column : data_->encoder.columns) {
    if (column.type != ColumnType::ignored) options.expected_columns.push_back(column.name);
  }
  return options;
}

TablePredictions TableModel::predict(const Table& table, const Context& context) const {
  check_lengths(table);
  std::vector<Warning> warnings;
  TablePredictions predicted =
      data_->predict_encoded(data_->encoder.encode(table, warnings, target()), context);
  predicted.warnings = std::move(warnings);
  return predicted;
}

TablePredictions TableModelData::predict_encoded(const Rows& rows, const Context& context) const {
  if (rows.size() == 0) return {.probabilities = {0, classes.size()}};
  const bool regression = task == TableTask::regression;
  Predictions made = machine.evaluate(rows, {.probabilities = !regression}, context);
  if (regression) {
    for (double& value : made.labels) value = target_scale.restore(value);
  } else if (!machine.fits_probabilities()) {
    favour_decided(made.labels, made.probabilities);
  }
  if (threshold) apply_threshold(*threshold, made.probabilities, made.labels);
  TablePredictions predicted = {std::move(made.labels), std::move(made.probabilities)};
  if (task != TableTask::anomaly) return predicted;
  predicted.anomaly_scores = std::move(made.decision_values.values);
  if (!calibration) return predicted;
  for (const double score : predicted.anomaly_scores)
    predicted.p_values.push_back(calibration->ranks.p_value(score));
  return predicted;
}

const TableColumn* TableModelData::find_target(const Table& table) const {
  return target.empty() ? nullptr : encoder.index(table, target).find(target);
}

std::vector<double> TableModelData::read_target(const Table& table,
                                                std::vector<Warning>& warnings) const {
  if (target.empty())
    throw InputError("the model was fitted without a target, so there is nothing to score it by");
  const ColumnIndex by_name = encoder.index(table, target);
  const TableColumn& column = by_name[target];
  if (task == TableTask::regression) return read_numbers(table, column, target_rules, warnings);
  return task == TableTask::anomaly ? read_anomalies(column, target_rules, normal_label)
                                    : read_classes(column, target_rules, classes);
}

}  // namespace gramian
