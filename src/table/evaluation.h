#ifndef GRAMIAN_TABLE_EVALUATION_H
#define GRAMIAN_TABLE_EVALUATION_H

#include <string>
#include <utility>
#include <vector>

#include "table/table_model.h"

namespace gramian {

/// Predictions set against the truth, on the rows that have a target.
struct Evaluation {
  std::vector<double> truth;  ///< As from TableModel::read_target.
  TablePredictions predicted;
  /// By name, the main one first: accuracy or R².
  std::vector<std::pair<std::string, double>> scores;
  /// Counts, with the true class as the row. Empty for regression.
  Matrix confusion;
};

Evaluation evaluate_table(const TableModel& model, const Table& table, const Context& context);

}  // namespace gramian

#endif
