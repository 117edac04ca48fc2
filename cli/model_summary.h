#ifndef GRAMIAN_CLI_MODEL_SUMMARY_H
#define GRAMIAN_CLI_MODEL_SUMMARY_H

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "gramian/table.h"

namespace gramian::cli {

/// What `info` says about a model of any kind.
struct ModelSummary {
  using Value = std::variant<std::string, std::size_t, std::vector<std::string>>;

  NamedValues<Value> properties = {};
  /// The rest is known of a table's model only.
  NamedValues<double> parameters = {};
  NamedValues<std::string> facts = {};
  std::vector<ColumnSummary> columns = {};
  /// The class that has a threshold, and that threshold.
  std::optional<std::pair<std::string, double>> threshold = {};
  std::optional<CalibrationSummary> calibration = {};
  bool is_for_anomalies = false;
  std::optional<Compression> compression = {};  ///< Of any model that was compressed.
};

ModelSummary summarise(const TableModel& model);
ModelSummary summarise(const CompressedModel& model);
ModelSummary summarise_file(const std::string& path);

}  // namespace gramian::cli

#endif
