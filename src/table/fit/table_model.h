#ifndef GRAMIAN_TABLE_FIT_TABLE_MODEL_H
#define GRAMIAN_TABLE_FIT_TABLE_MODEL_H

#include <string>
#include <vector>

#include "gramian/table.h"
#include "model/predictor.h"
#include "table/encode/encoder.h"
#include "table/fit/table_calibration.h"
#include "table/fit/target_scale.h"

namespace gramian {

/// The content of a TableModel, whose accessors describe the members of the same names.
struct TableModelData {
  TableTask task = TableTask::classification;
  std::string target;
  std::vector<std::string> classes;
  Encoder encoder;
  /// Its labels are places in `classes`, and its regression target is scaled.
  Predictor machine;
  NamedValues<double> parameters;
  NamedValues<std::string> facts;
  TargetScale target_scale = {};
  /// For anomalies: the value of the target that marks a normal row.
  std::string normal_label = {};
  CellRules target_rules = {};
  std::optional<Threshold> threshold = {};
  /// Encoded training rows, which explanations compare with. Older models have none.
  Rows background = {};
  std::optional<TableCalibration> calibration = {};
  std::optional<Compression> compression = {};

  [[nodiscard]] TablePredictions predict_encoded(const Rows& rows, const Context& context) const;
  /// Null if the model has no target, or the table lacks it.
  [[nodiscard]] const TableColumn* find_target(const Table& table) const;
  /// The target column, in the terms of TablePredictions::values. NaN where it is missing, and -1
  /// for a class that training did not see.
  [[nodiscard]] std::vector<double> read_target(const Table& table,
                                                std::vector<Warning>& warnings) const;
};

/// How many centres a prediction takes: all of them, or the mean number in a cell.
double centres_per_row(const TableModelData& model);

/// 0, 1, ... count - 1, which are the labels of a table's machine.
std::vector<double> class_places(std::size_t count);

/// Throws InputError unless the task is to tell two classes apart, the probability is between 0 and
/// 1, and the class is one of them. An empty name stands for the second.
Threshold make_threshold(TableTask task, const std::vector<std::string>& classes,
                         double probability, const std::string& positive_class);

/// Replaces each label by the class that the threshold gives.
void apply_threshold(Threshold threshold, const Matrix& probabilities, std::vector<double>& labels);

/// Requires a truth for each prediction, and at least one. The weights may be empty.
Evaluation evaluate_predictions(TableTask task, std::vector<double> truth,
                                TablePredictions predicted,
                                const std::vector<double>& weights = {});

/// Four decimals, or six digits for a score that is very large or small.
std::string format_score(double score);

}  // namespace gramian

#endif
