#ifndef GRAMIAN_TABLE_TABLE_FIT_H
#define GRAMIAN_TABLE_TABLE_FIT_H

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gramian/tune.h"
#include "table/evaluation.h"

namespace gramian {

/// What the user said. The rest is inferred or tuned.
struct FitRequest {
  std::string target = {};  ///< May be empty for anomalies, and for LIBSVM text.
  std::optional<TableTask> task = {};
  MachineKind machine = MachineKind::svm;
  std::map<std::string, ColumnType> column_types = {};
  SearchSpace space = {};
  std::uint64_t seed = 0;
};

/// What was inferred, which is known before any training.
struct FitPlan {
  FitRequest request;
  TableTask task = TableTask::classification;
  std::string task_reason = {};
  std::vector<ColumnSpec> columns = {};
  std::vector<Index> rows = {};  ///< Those that have a target.
  std::vector<Warning> warnings = {};
};

FitPlan plan_fit(const Table& table, const FitRequest& request);

struct TableFit {
  TableModel model;  ///< Trained on all the plan's rows.
  Tuning tuning;
  /// On rows that took no part in the preprocessing or the choice. Absent if there are too few, or
  /// there is no target.
  std::optional<Evaluation> held_out;
  /// The main score on the same rows, by name: "linear" and "constant".
  std::vector<std::pair<std::string, double>> baselines;
  std::vector<Warning> warnings;
};

/// `on_stage` is told what comes next, such as "tuning".
TableFit fit_table(const Table& table, const FitPlan& plan, const Context& context,
                   const std::function<void(std::string_view)>& on_stage = {});

}  // namespace gramian

#endif
