#ifndef GRAMIAN_EXPORT_EXPORT_SOURCE_H
#define GRAMIAN_EXPORT_EXPORT_SOURCE_H

#include <cstddef>
#include <filesystem>
#include <optional>
#include <vector>

#include "export/portable_model.h"
#include "gramian/compress.h"
#include "gramian/linear.h"

namespace gramian {

/// A model to export, with the way in which its user sees it. The defaults are those of the
/// estimator that Python's gramian.load makes of the model.
struct ExportSource {
  Predictor machine;
  std::optional<TableModel> table = {};  ///< If present, `machine` is its machine.
  /// The user's labels, in the user's order. Without them, the model's own are used.
  std::optional<ExportedLabels> labels = {};
  /// For a table: the place among its classes of each of the user's. Empty for its own order.
  std::vector<std::size_t> class_order = {};
  std::size_t features = 0;  ///< The width of the rows, or 0 to take it from the model.
  bool shows_pairs = false;  ///< Whether class pairs give a decision value each.
  bool breaks_ties = false;
  bool has_flat_target = true;  ///< Whether one function gives a number, and not a list of one.
  /// Whether a table's anomalies are given as by a one-class machine.
  bool as_one_class = false;
  bool has_numbered_columns = false;     ///< Whether a table's columns 1, 2, ... are x0, x1, ...
  std::optional<double> amplitude = {};  ///< As in ValueRule.
};

ExportSource source_of(const Model& model);
ExportSource source_of(const RidgeModel& model);
ExportSource source_of(const LogisticModel& model);
ExportSource source_of(const PerceptronModel& model);
ExportSource source_of(const LinearModel& model);
ExportSource source_of(const CompressedModel& model);
ExportSource source_of(const TableModel& model);

/// The functions directions[f] · K(centres, x), as a machine that predicts them.
Predictor machine_of_directions(const Kernel& kernel, const Rows& centres, const Rows& directions);

/// The functions weights[f] · x + offsets[f], as a machine that predicts them.
Predictor machine_of_weights(const Rows& weights, std::vector<double> offsets);

/// Does the work of export_model() in gramian/export.h.
void export_source(const ExportSource& source, const std::filesystem::path& path);

}  // namespace gramian

#endif
