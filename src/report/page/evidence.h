#ifndef GRAMIAN_REPORT_PAGE_EVIDENCE_H
#define GRAMIAN_REPORT_PAGE_EVIDENCE_H

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "report/model_text.h"
#include "table/fit/table_model.h"

namespace gramian::report {

/// A row that the page explains.
struct Example {
  std::string title;  ///< Why it was chosen, such as "The worst mistake".
  std::string place;  ///< Such as "line 17".
  Table row;
  TableModel model;    ///< The one that made the prediction.
  std::size_t scored;  ///< Its place among the predictions.
};

/// How a model came about.
struct FitRecord {
  FitPlan plan;  ///< Without its rows.
  Tuning tuning;
  MachineChoice choice;
  std::size_t trained_rows = 0;  ///< A time limit may leave out some of the plan's rows.
};

/// All that the page is written from.
struct Evidence {
  TableModel model;
  std::optional<FitRecord> fit = {};  ///< Absent for a model that is scored on other rows.
  std::size_t rows = 0;               ///< How many were fitted, or given.
  std::uint64_t seed = 0;
  Table sample = {};                    ///< Of those rows.
  std::vector<Index> sample_rows = {};  ///< Their places in the whole table.
  std::optional<Evaluation> scored = {};
  std::vector<double> weights = {};  ///< Of the scored rows. Empty if each counts once.
  NamedValues<double> baselines = {};
  NamedValues<double> lead_errors = {};  ///< As in TableFit.
  std::vector<Warning> warnings = {};
  std::vector<Example> examples = {};  ///< Of the scored rows.

  [[nodiscard]] bool was_fitted_on_all() const { return fit && fit->trained_rows == rows; }
  [[nodiscard]] bool is_weighted() const { return !weights.empty(); }
};

Evidence evidence_of_fit(const Table& table, const TableFit& fit);
Evidence evidence_of_rows(const TableModel& model, const Table& table,
                          const std::string& weight_column, const Context& context);

/// Such as "line 17", or "row 15" for a table that is not from a file. `row` is the place in
/// `table`, and `number` that in the table from which it was selected.
std::string place_text(const Table& table, std::size_t row, Index number);

}  // namespace gramian::report

#endif
