#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "data/arrays.h"
#include "report/chart.h"
#include "report/markup.h"
#include "report/page/column_cells.h"
#include "report/page/html.h"
#include "report/page/sections.h"
#include "report/table_picture.h"

namespace gramian::report {
namespace {

/// Two columns stand for a model of more if they have this share of the influence.
constexpr double least_dominance = 0.75;
/// With more, the legend cannot tell the colours apart.
constexpr std::size_t most_pictured_classes = 12;
/// In predictions × centres × features. It is work and not time, as for the effects.
constexpr double slice_budget = 1e10;
/// A kernel value costs as much as so many more features, and encoding a row as so many more
/// centres.
constexpr double features_for_kernel = 20;
constexpr double centres_for_encoding = 1000;

bool can_afford_slice(const TableModel& model) {
  // For classes, each point takes the decision values and also the prediction.
  const double predictions = (model.classes().empty() ? 1.0 : 2.0) * grid_columns * grid_rows;
  return predictions * (centres_per_row(model.data()) + centres_for_encoding) *
             (static_cast<double>(model.features()) + features_for_kernel) <=
         slice_budget;
}

bool has_no_typical_value(const ColumnSpec& column) {
  return column.type == ColumnType::text || column.type == ColumnType::sequence;
}

/// A row that has the column's median or its commonest category.
Index typical_row(const Findings& findings, const ColumnSpec& column) {
  const Table& rows = findings.evidence.sample;
  if (column.type == ColumnType::category) {
    const std::vector<std::string> labels = categories_in(findings, rows, column);
    std::map<std::string, std::size_t> counts;
    for (const std::string& label : labels) ++counts[label];
    const auto commonest =
        std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
    return static_cast<Index>(std::ranges::find(labels, commonest->first) - labels.begin());
  }
  const std::vector<double> values = numbers_in(findings, rows, column.name);
  std::vector<double> present = values;
  std::erase_if(present, [](double value) { return std::isnan(value); });
  if (present.empty()) return 0;
  return static_cast<Index>(std::ranges::find(values, median_of(present)) - values.begin());
}

Table typical_values(const Findings& findings) {
  const Table& sample = findings.evidence.sample;
  const ColumnIndex by_name = findings.model.encoder.index(sample, findings.model.target);
  Table typical = {.source = "the picture", .date_order = sample.date_order};
  for (const ColumnSpec& spec : findings.model.encoder.columns) {
    if (spec.type == ColumnType::ignored) continue;
    const TableColumn& column = by_name[spec.name];
    const std::vector<Index> row = {typical_row(findings, spec)};
    typical.columns.push_back(
        {spec.name, column.cells.select(row), gather(column.numbers, row), column.decimal_mark});
  }
  return typical;
}

double share_of_main_two(const Influence& influence) {
  if (!influence.is_known() || influence.order.size() < 3) return 0;
  return influence.shares[influence.order[0]] + influence.shares[influence.order[1]];
}

std::optional<ColumnView> main_slice(const Findings& findings) {
  const Influence& influence = findings.influence;
  const Encoder& encoder = findings.model.encoder;
  if (encoder.indexed || share_of_main_two(influence) < least_dominance) return std::nullopt;
  if (std::ranges::any_of(encoder.columns, has_no_typical_value) ||
      !can_afford_slice(findings.evidence.model))
    return std::nullopt;
  std::vector<std::size_t> places;
  for (const std::size_t feature : {influence.order[0], influence.order[1]}) {
    const ColumnSpec* column = findings.column_of(influence.explanation.feature_names[feature]);
    places.push_back(static_cast<std::size_t>(column - encoder.columns.data()));
  }
  return ColumnView::slice(encoder, places, typical_values(findings));
}

}  // namespace

std::string boundary_section(const Findings& findings) {
  const Evidence& evidence = findings.evidence;
  if (findings.model.classes.size() > most_pictured_classes) return "";
  TablePicture::Options options = {.columns = ColumnView::of(findings.model.encoder),
                                   .all_rows = evidence.rows,
                                   .names = findings.wording.names,
                                   .seed = evidence.seed};
  std::string note = "The model uses no other column, so this picture shows all of it.";
  if (!options.columns) {
    options.columns = main_slice(findings);
    if (!options.columns) return "";
    options.is_slice = true;
    note = fmt::format(
        "These two columns have {} of the influence. The background is the model’s answer when the "
        "others have typical values, so its answer for a row can differ.",
        percent_text(share_of_main_two(findings.influence)));
  }
  const TablePicture picture(findings.model, evidence.sample, options, findings.context);
  const std::string pictures = html::by_width(picture.svg(narrow_width), picture.svg(wide_width));
  return html::section(
      "The model in one picture",
      html::paragraph(note) + html::figures(html::figure("", pictures, "", "whole")));
}

}  // namespace gramian::report
