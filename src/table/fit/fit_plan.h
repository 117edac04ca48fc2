#ifndef GRAMIAN_TABLE_FIT_FIT_PLAN_H
#define GRAMIAN_TABLE_FIT_FIT_PLAN_H

#include <string>
#include <vector>

#include "evaluate/metrics.h"
#include "evaluate/row_links.h"
#include "table/fit/table_model.h"

namespace gramian {

/// A FitPlan, with what only the fit itself needs.
struct DetailedPlan : FitPlan {
  std::vector<ColumnSpec> specs = {};
  /// As in TableModelData.
  std::vector<std::string> classes = {};
  std::string normal_label = {};
  CellRules target_rules = {};
  std::vector<double> targets = {};  ///< For each row, as from TableModelData::read_target().
  std::vector<double> weights = {};  ///< For each row, if there is a column of them.
  RowLinks links = {};               ///< The groups and the times, for each row.
  Metric metric = {};                ///< What choices are made by.
  std::optional<Threshold> threshold = {};

  /// The machine that is tuned, unless the learned kernel is taken.
  [[nodiscard]] MachineKind machine() const { return request.machine.value_or(MachineKind::svm); }
  /// Whether the request says anything about the machine, its kernel or its parameters.
  [[nodiscard]] bool names_machine() const;
  [[nodiscard]] bool forbids_approximation() const {
    return request.approximate && !request.approximate->is_wanted();
  }
  /// Whether the number of folds is the user's choice.
  [[nodiscard]] bool gives_folds() const {
    return request.insists_on_folds || request.space.folds != SearchSpace().folds;
  }
  /// The request's factor for the class at this place, or else 1.
  [[nodiscard]] double class_factor(std::size_t place) const;
};

/// Throws as fit_table() does.
DetailedPlan plan_fit(const Table& table, const FitRequest& request);

}  // namespace gramian

#endif
