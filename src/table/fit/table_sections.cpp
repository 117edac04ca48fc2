

#include <initializer_list>
#include <utility>

#include "data/arrays.h"
#include "gramian/error.h"
#include "gramian/front/sections.h"
#include "store/compressed_sections.h"
#include "store/predictor_sections.h"
#include "table/encode/encoder_sections.h"
#include "table/fit/table_model.h"

namespace gramian {
namespace {

using Doubles = std::vector<double>;
using Strings = std::vector<std::string>;

void put_string_rows(Strings strings, const std::string& prefix, Sections& sections) {
  put_rows(Rows::strings(std::move(strings)), prefix, sections);
}

Strings get_string_rows(const Sections& sections, const std::string& prefix) {
  if (!sections.contains(prefix + ".text")) throw_missing_section(prefix + ".text");
  const Rows rows = get_rows(sections, prefix);
  Strings strings;
  strings.reserve(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) strings.push_back(rows.text(row));
  return strings;
}

template <class Value>
std::pair<Strings, std::vector<Value>> unzip(const NamedValues<Value>& pairs) {
  std::pair<Strings, std::vector<Value>> lists;
  for (const auto& [name, value] : pairs) {
    lists.first.push_back(name);
    lists.second.push_back(value);
  }
  return lists;
}

template <class Value>
NamedValues<Value> get_named(const Sections& sections, const std::string& prefix,
                             const std::vector<Value>& values) {
  const Strings names = get_string_rows(sections, prefix + ".names");
  if (names.size() != values.size()) throw_missing_section(prefix + ".values");
  NamedValues<Value> pairs;
  pairs.reserve(names.size());
  for (std::size_t k = 0; k < names.size(); ++k) pairs.emplace_back(names[k], values[k]);
  return pairs;
}

template <class Enum>
Enum get_one_of(const Sections& sections, std::string_view name, std::initializer_list<Enum> all) {
  for (const Enum value : all) {
    if (name_of(value) == section<std::string>(sections, name)) return value;
  }
  throw_missing_section(name);
}

TargetScale get_target_scale(const Sections& sections) {
  const auto& scale = sized_section<Doubles>(sections, "table.target_scale", 2);
  if (!sections.contains("table.target_squaring")) return {scale[0], scale[1]};
  const auto& squaring = sized_section<Doubles>(sections, "table.target_squaring", 2);
  if (!all_finite(squaring)) throw_missing_section("table.target_squaring");
  return {scale[0], scale[1], Squaring{squaring[0], squaring[1]}};
}

std::optional<Threshold> get_threshold(const Sections& sections) {
  if (!sections.contains("table.threshold")) return {};
  const auto& values = sized_section<Doubles>(sections, "table.threshold", 2);
  if (values[0] != 0 && values[0] != 1) throw_missing_section("table.threshold");
  return Threshold{static_cast<std::size_t>(values[0]), values[1]};
}

}  // namespace

void put_model(const TableModel& model, Sections& sections) {
  const TableModelData& data = model.data();
  check_storable(model.kernel());
  put_predictor(data.machine, "table", sections);
  put_encoder(data.encoder, sections);
  sections["table.task"] = std::string(name_of(data.task));
  sections["table.target"] = data.target;
  sections["table.target_scale"] = Doubles{data.target_scale.centre, data.target_scale.scale};
  if (const auto& squaring = data.target_scale.squaring)
    sections["table.target_squaring"] = Doubles{squaring->offset, squaring->factor};
  sections["table.normal_label"] = data.normal_label;
  if (data.threshold) {
    sections["table.threshold"] =
        Doubles{static_cast<double>(data.threshold->positive), data.threshold->probability};
  }
  if (data.background.size() > 0) put_rows(data.background, "table.background", sections);
  if (data.calibration) put_calibration(*data.calibration, sections);
  if (data.compression) put_compression(*data.compression, sections);
  put_rules({data.target_rules}, "table.target_rules", sections);
  put_string_rows(data.classes, "table.classes", sections);
  const auto parameters = unzip(data.parameters);
  put_string_rows(parameters.first, "table.parameters.names", sections);
  sections["table.parameters.values"] = parameters.second;
  const auto facts = unzip(data.facts);
  put_string_rows(facts.first, "table.facts.names", sections);
  put_string_rows(facts.second, "table.facts.values", sections);
}

TableModel get_table_model(const Sections& sections) {
  expect_machine(sections, "table", "the table model that gramian fit writes");
  const TargetScale target_scale = get_target_scale(sections);
  // GCC 12 destroys a nested aggregate twice if a later member throws, so this one is made first.
  Predictor machine = get_predictor(sections, "table");
  TableModelData model = {
      .task = get_one_of(sections, "table.task",
                         {TableTask::classification, TableTask::regression, TableTask::anomaly}),
      .target = section<std::string>(sections, "table.target"),
      .classes = get_string_rows(sections, "table.classes"),
      .encoder = get_encoder(sections),
      .machine = std::move(machine),
      .parameters = get_named(sections, "table.parameters",
                              section<Doubles>(sections, "table.parameters.values")),
      .facts = get_named(sections, "table.facts", get_string_rows(sections, "table.facts.values")),
      .target_scale = target_scale,
      .normal_label = section<std::string>(sections, "table.normal_label"),
      .target_rules = get_rules(sections, "table.target_rules", 1)[0],
      .threshold = get_threshold(sections)};
  if (sections.contains("table.background.shape") || sections.contains("table.background.values"))
    model.background = get_rows(sections, "table.background");
  model.calibration = get_calibration(sections);
  if (sections.contains("compression.metric")) model.compression = get_compression(sections);
  model.machine.classes = class_places(model.classes.size());
  return TableModel(std::move(model));
}

void save_model(const TableModel& model, const std::filesystem::path& path) {
  save_with(model, model.kernel(), path);
}

TableModel load_table_model(const std::filesystem::path& path) {
  return load_with(path, get_table_model);
}

}  // namespace gramian
