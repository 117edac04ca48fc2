#ifndef GRAMIAN_TABLE_FIT_TABLE_CALIBRATION_H
#define GRAMIAN_TABLE_FIT_TABLE_CALIBRATION_H

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "evaluate/conformal.h"
#include "evaluate/error_scale.h"
#include "evaluate/remoteness.h"
#include "evaluate/row_links.h"
#include "gramian/front/sections.h"
#include "gramian/table.h"

namespace gramian {

/// The level of the intervals and sets that a fit reports by itself.
constexpr double usual_confidence_level = 0.9;

/// How often the later held-out rows were covered by a calibration on the earlier ones.
struct MeasuredCoverage {
  double level = 0;
  double coverage = 0;
  std::size_t rows = 0;
};

/// What a table model needs for intervals, sets or p-values.
struct TableCalibration {
  /// A score is ErrorScale::score(), or the negative of the true class's probability, or the
  /// anomaly score.
  ScoreRanks ranks;
  bool is_by_time = false;
  std::optional<MeasuredCoverage> measured = {};  ///< Only by time, and with enough rows.
  // The rest is for regression.
  ErrorScale scale = {};
  Remoteness remoteness = {};
  bool is_never_negative = false;  ///< Whether no target was negative in training.

  [[nodiscard]] bool is_valid(std::size_t features) const;
};

/// Rows with what was predicted for them by models that had not seen them.
struct UnseenRows {
  Rows features;  ///< By the encoder of the model that is to be calibrated.
  TablePredictions predicted;
  std::vector<double> truth = {};    ///< Empty for anomalies, where all the rows must be normal.
  std::vector<double> weights = {};  ///< May be empty.
  RowLinks links = {};
  /// So many of the last rows only show where a regression's errors are large. They are not ranked,
  /// so they may come from a weaker model.
  std::size_t unranked = 0;
};

/// The values, probabilities and anomaly scores of these rows.
TablePredictions select_predictions(const TablePredictions& all, std::span<const Index> rows);

/// Requires a row to rank. With times, the coverage is measured at `level`.
TableCalibration calibrate_table_model(const TableModelData& model, const UnseenRows& rows,
                                       double level, const Context& context);

/// Adds intervals or sets to the predictions for these rows. Throws as
/// TableModel::predict_with_confidence() does.
void add_confidence(const TableModelData& model, const Rows& features, double level,
                    TablePredictions& predicted, const Context& context);

/// Evaluation::coverage. The weights may be empty.
NamedValues<double> coverage_of(const TablePredictions& predicted, std::span<const double> truth,
                                std::span<const double> weights);

/// Such as "40 held-out rows", for a message.
std::string evidence_text(const ScoreRanks& ranks);

/// The sections "calibration.*", of which a model may have none.
void put_calibration(const TableCalibration& calibration, Sections& sections);
std::optional<TableCalibration> get_calibration(const Sections& sections);

}  // namespace gramian

#endif
