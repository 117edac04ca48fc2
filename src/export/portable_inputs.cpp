#include "export/portable_inputs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "gramian/error.h"
#include "table/cells/cells.h"
#include "table/cells/unicode_text.h"
#include "table/fit/table_model.h"

namespace gramian {
namespace {

/// A float that is this many times a column's scale is rounded by up to 1/2000 of that scale.
constexpr double most_units_in_float = 8192;

/// Times of day would have given the column a daily cycle, if it spans two days.
bool holds_whole_days(const ColumnCoding& coding) {
  const double first = coding.number.low;
  const double last = coding.number.high;
  return first == std::floor(first) && last == std::floor(last) && last - first >= 2 &&
         !coding.is_cycles_only && std::ranges::count(coding.periods, 1.0) == 0;
}

bool is_too_fine_for_float(ColumnType type, const ColumnCoding& coding) {
  if (type == ColumnType::date && holds_whole_days(coding)) return false;
  double unit = coding.is_cycles_only ? HUGE_VAL : coding.number.scale;
  for (const double period : coding.periods) unit = std::min(unit, period / (2 * std::numbers::pi));
  const double size = std::max(std::abs(coding.number.low), std::abs(coding.number.high));
  const bool is_in_range = size < 1e30 && unit > 1e-30;
  const bool varies = coding.number.low < coding.number.high;
  return !is_in_range || (varies && std::abs(coding.number.centre) > most_units_in_float * unit);
}

void add_numeric_column(const ColumnSpec& spec, const ColumnCoding& coding, std::size_t feature,
                        PortableInputs& inputs) {
  const std::size_t input = inputs.columns.size();
  InputColumn column = {spec.name, spec.type};
  column.needs_double = is_too_fine_for_float(spec.type, coding);
  for (const std::string& text : spec.rules.missing) {
    const std::optional<double> number = parse_bare_number(text);
    if (number && spec.type == ColumnType::number) column.missing_numbers.push_back(*number);
  }
  inputs.columns.push_back(std::move(column));
  if (!coding.is_cycles_only) {
    inputs.numbers.push_back(
        {input, feature, coding.number.centre, coding.number.scale, coding.fill});
  }
  ++feature;
  for (const double period : coding.periods) {
    inputs.cycles.push_back({input, feature, period});
    feature += 2;
  }
  if (coding.flags_missing) inputs.missing_flags.push_back({input, feature});
}

/// The inputs of LIBSVM text are all its features, from the first index to the last that was used.
void add_indexed_features(const IndexedCoding& coding, Index first_index, PortableInputs& inputs) {
  for (std::size_t feature = 0; feature < coding.indices.size(); ++feature) {
    const auto input = static_cast<std::size_t>(coding.indices[feature] - first_index);
    const NumberScale& scale = coding.scales[feature];
    if (coding.unit_length) {
      inputs.unit_vector.push_back({input, feature});
    } else {
      inputs.numbers.push_back({input, feature, scale.centre, scale.scale, 0});
    }
    inputs.count = input + 1;
  }
}

/// Names all such columns at once, since each attempt costs the user a fit.
void refuse_text_columns(const Encoder& encoder) {
  std::vector<std::string> columns;
  std::vector<std::string> flags;
  for (std::size_t k = 0; k < encoder.columns.size(); ++k) {
    const ColumnSpec& spec = encoder.columns[k];
    const bool is_text = spec.type == ColumnType::text || spec.type == ColumnType::sequence;
    if (!is_text || encoder.width(k) == 0) continue;
    columns.push_back(fmt::format("the {} column {}", name_of(spec.type), quote_cell(spec.name)));
    flags.push_back("--ignore " + quote_cell(spec.name));
  }
  if (columns.empty()) return;
  throw InputError(fmt::format(
      "{} cannot be exported, since only numbers, dates and categories can; fit again with {}",
      fmt::join(columns, " and "), fmt::join(flags, " and ")));
}

}  // namespace

bool PortableInputs::needs_double() const {
  return std::ranges::any_of(columns, &InputColumn::needs_double);
}

PortableInputs portable_inputs(const TableModel& model) {
  const Encoder& encoder = model.data().encoder;
  refuse_text_columns(encoder);
  PortableInputs inputs = {.is_encoded = true};
  if (std::ranges::any_of(encoder.warps, [](const Warp& warp) { return !warp.knots.empty(); })) {
    inputs.warps = encoder.warps;
  }
  std::size_t feature = 0;
  for (std::size_t k = 0; k < encoder.columns.size(); feature += encoder.width(k++)) {
    const ColumnSpec& spec = encoder.columns[k];
    const ColumnCoding& coding = encoder.codings[k];
    if (encoder.width(k) == 0) continue;
    if (spec.type == ColumnType::category) {
      inputs.one_hots.push_back({inputs.columns.size(), feature, coding.unseen});
      inputs.columns.push_back({spec.name, spec.type, coding.terms});
    } else {
      add_numeric_column(spec, coding, feature, inputs);
    }
  }
  inputs.count = inputs.columns.size();
  if (encoder.indexed)
    add_indexed_features(*encoder.indexed, model.first_index().value_or(1), inputs);
  return inputs;
}

}  // namespace gramian
