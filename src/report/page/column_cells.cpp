#include "report/page/column_cells.h"

#include <algorithm>

#include "report/markup.h"
#include "table/cells/dates.h"
#include "table/cells/labels.h"
#include "table/cells/numbers.h"

namespace gramian::report {
namespace {

const TableColumn& cells_of(const Findings& findings, const Table& rows, const std::string& name) {
  const ColumnIndex by_name = findings.model.encoder.index(rows, findings.model.target);
  return by_name[name];
}

std::vector<double> indexed_values(const Encoder& encoder, const Rows& rows,
                                   const std::string& feature) {
  const std::vector<Feature> features = encoder.features();
  const auto place = std::ranges::find(features, feature, &Feature::name) - features.begin();
  const Index index = encoder.indexed.value().indices.at(static_cast<std::size_t>(place));
  std::vector<double> values(rows.size());
  for (std::size_t row = 0; row < values.size(); ++row) {
    for (const auto [column, value] : rows.entries(row)) {
      if (column == index) values[row] = value;
    }
  }
  return values;
}

}  // namespace

std::vector<double> numbers_in(const Findings& findings, const Table& rows,
                               const std::string& feature) {
  const ColumnSpec* spec = findings.column_of(feature);
  if (spec == nullptr)
    return indexed_values(findings.model.encoder, rows.features.value(), feature);
  const TableColumn& column = cells_of(findings, rows, feature);
  if (spec->type == ColumnType::number) return read_numbers(rows, column, spec->rules);
  return read_dates(rows, column, choose_date_order(rows, column, spec->date_order), spec->rules);
}

std::vector<std::string> categories_in(const Findings& findings, const Table& rows,
                                       const ColumnSpec& column) {
  const Encoder& encoder = findings.model.encoder;
  const std::vector<std::string>& known = encoder.codings[&column - encoder.columns.data()].terms;
  const TableColumn& cells = cells_of(findings, rows, column.name);
  const LabelIndex index(known, cells, column.rules.form);
  const TextCells spelled = read_labels_as_spelled(cells, column.rules);
  std::vector<std::string> labels(spelled.begin(), spelled.end());
  for (std::string& label : labels) {
    const std::optional<std::size_t> place = index.find(label);
    label = label.empty() ? "(missing)" : place ? known[*place] : "(other)";
  }
  return labels;
}

std::string cell_in(const Findings& findings, const Table& rows, const std::string& feature) {
  if (rows.features) return number_text(numbers_in(findings, rows, feature)[0], 5);
  const TableColumn& column = cells_of(findings, rows, feature);
  const std::string text = column.text(0);
  if (text.empty()) return "(missing)";
  // A computed number has more digits than anyone reads.
  const ColumnSpec* spec = findings.column_of(feature);
  const bool is_long_number =
      spec != nullptr && spec->type == ColumnType::number && text.size() > 10;
  return is_long_number ? number_text(numbers_in(findings, rows, feature)[0], 5) : text;
}

}  // namespace gramian::report
