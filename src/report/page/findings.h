#ifndef GRAMIAN_REPORT_PAGE_FINDINGS_H
#define GRAMIAN_REPORT_PAGE_FINDINGS_H

#include <optional>
#include <string>
#include <vector>

#include "evaluate/curves.h"
#include "gramian/front/report.h"
#include "report/page/evidence.h"
#include "report/page/influence.h"

namespace gramian::report {

/// The evidence, with what several sections work out from it. It keeps references to its arguments.
struct Findings {
  Findings(const Evidence& given, const ReportWording& spelling, const Context& resources);

  const Evidence& evidence;
  const TableModelData& model;
  const ReportWording& wording;
  const Context& context;

  TablePredictions on_sample;  ///< By the final model.
  Influence influence;
  std::vector<Outcomes> outcomes;  ///< For each class, on the scored rows.
  /// Of two classes, the one that is looked for: the threshold's, or one that is mostly missed, or
  /// a clearly rarer one, or else the second.
  std::size_t sought = 1;

  [[nodiscard]] bool has_two_classes() const { return model.classes.size() == 2; }
  /// Whether one class has so many of the scored rows that accuracy says little about the others.
  [[nodiscard]] bool is_lopsided() const;
  /// Requires scored rows, as the next four do.
  [[nodiscard]] std::optional<double> score(std::string_view name) const;
  /// One class against the rest.
  [[nodiscard]] ThresholdCurve curve_of(std::size_t place) const;
  /// The same as a score, so the rows count by their weights. NaN if either side has no row.
  [[nodiscard]] double roc_area_of(std::size_t place) const;
  /// For the sought class if there are two, and otherwise for the predicted one.
  [[nodiscard]] std::vector<ReliabilityBin> reliability() const;
  /// Whether a scored row's interval or set holds its truth. Requires one of those.
  [[nodiscard]] bool is_covered(std::size_t row) const;

  /// Such as "600 held-out rows", or "600 scored rows" if they are not from a fit.
  [[nodiscard]] std::string scored_rows(std::size_t count) const;
  [[nodiscard]] std::string class_name(std::size_t place) const;  ///< In quotes.
  [[nodiscard]] std::string column_name(const std::string& column) const;
  [[nodiscard]] std::string feature_name(std::size_t feature) const;
  [[nodiscard]] std::string target_name() const { return column_name(model.target); }
  [[nodiscard]] std::string respell(const std::string& message) const;
  /// Null for a feature of LIBSVM text.
  [[nodiscard]] const ColumnSpec* column_of(const std::string& feature) const;
};

}  // namespace gramian::report

#endif
