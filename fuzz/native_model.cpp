#include <zlib.h>

#include <string>

#include "gramian/front/sections.h"
#include "gramian/table.h"
#include "prediction.h"
#include "target.h"

namespace gramian::fuzz {
namespace {

using fuzz::predict_with;

/// A mutated file would otherwise almost never get past its checksum.
std::string with_right_checksum(std::string_view bytes) {
  if (bytes.size() < sizeof(std::uint32_t)) return std::string(bytes);
  std::string mended(bytes.substr(0, bytes.size() - sizeof(std::uint32_t)));
  const auto checksum = static_cast<std::uint32_t>(
      crc32_z(0, reinterpret_cast<const Bytef*>(mended.data()), mended.size()));
  return mended.append(reinterpret_cast<const char*>(&checksum), sizeof(checksum));
}

/// `transform` must refuse rows, or give a row of finite values for each.
template <class Transform>
void transform_with(const Rows& stored, Transform transform) {
  for (const Rows& rows : queries_for(stored)) {
    const auto result = unless_refused([&] { return transform(rows); });
    if (!result) continue;
    require(result->rows == rows.size());
    require_finite(result->values);
  }
}

void predict_with(const Expansion& expansion) {
  transform_with(expansion.centres(),
                 [&](const Rows& rows) { return expansion(rows, one_thread()); });
}

void predict_with(const RidgeModel& model) { predict_with(model.predict); }

void predict_with(const PcaModel& model) { predict_with(model.transform); }

void predict_with(const PerceptronModel& model) {
  predict_with(model.decide);
  predict_with(model.latest);
  for (const Rows& rows : queries_for(model.decide.centres())) {
    const auto labels = unless_refused([&] { return model.predict(rows, one_thread()); });
    require(!labels || labels->size() == rows.size());
  }
}

void predict_with(const LogisticModel& model) {
  transform_with(model.decide.centres(),
                 [&](const Rows& rows) { return model.probabilities(rows, one_thread()); });
}

void predict_with(const CompressedModel& model) {
  const Rows& centres = model.expansion().centres();
  transform_with(centres,
                 [&](const Rows& rows) { return model.decision_values(rows, one_thread()); });
  transform_with(centres,
                 [&](const Rows& rows) { return model.probabilities(rows, one_thread()); });
  for (const Rows& rows : queries_for(centres)) {
    const auto answers = unless_refused([&] { return model.predict(rows, one_thread()); });
    if (answers) require_finite(*answers);
  }
}

void predict_with(const LinearModel& model) {
  transform_with(Rows::view(model.weights.values, model.weights.columns),
                 [&](const Rows& rows) { return model.decision_values(rows, one_thread()); });
}

void predict_with(const KernelProjection& map) {
  transform_with(map.landmarks,
                 [&](const Rows& rows) { return map.transform(rows, one_thread()); });
}

void predict_with(const FourierFeatures& map) {
  transform_with(map.frequencies,
                 [&](const Rows& rows) { return map.transform(rows, one_thread()); });
}

void predict_with(const TableModel& model) {
  Table table = {.source = "table"};
  if (model.first_index()) table.features = Rows::sparse({0, 0, 2}, {1, 40}, {0.5, 1e6}, 41);
  for (const ColumnSummary& column : model.columns()) {
    const char* const cell = column.type == ColumnType::number ? "1.5"
                             : column.type == ColumnType::date ? "2024-01-31"
                                                               : "ACGT a";
    table.columns.push_back({column.name, {"", cell}});
  }
  const auto result = unless_refused([&] { return model.predict(table, one_thread()); });
  if (!result) return;
  require(result->values.size() == table.size());
  require_finite(result->probabilities.values);
}

/// If `get` accepts the file, its model must predict, and read back as `put` writes it.
template <class Get, class Put>
void try_kind(const Sections& file, Get get, Put put) {
  const auto model = unless_refused([&] { return get(file); });
  if (!model) return;
  predict_with(*model);
  const auto bytes_of = [&put](const auto& machine) {
    Sections sections;
    put(machine, sections);
    return encode_sections(sections);
  };
  const std::string saved = bytes_of(*model);
  require(bytes_of(get(decode_sections(saved, "saved"))) == saved);
}

template <class Get>
auto without_functions(Get get) {
  return [get](const Sections& sections) { return get(sections, {}); };
}

}  // namespace

void try_input(std::string_view bytes) {
  const auto file =
      unless_refused([&] { return decode_sections(with_right_checksum(bytes), "input"); });
  if (!file) return;
  const auto put = [](const auto& model, Sections& sections) { put_model(model, sections); };
  try_kind(*file, get_table_model, put);
  try_kind(*file, without_functions(get_model), put);
  try_kind(*file, without_functions(get_ridge_model), put);
  try_kind(*file, without_functions(get_pca_model), put);
  try_kind(*file, without_functions(get_perceptron_model), put);
  try_kind(*file, without_functions(get_logistic_model), put);
  try_kind(*file, without_functions(get_compressed_model), put);
  try_kind(*file, without_functions(get_kernel_projection), put_kernel_projection);
  try_kind(*file, get_linear_model, put);
  try_kind(*file, get_fourier_features, put_fourier_features);
}

}  // namespace gramian::fuzz
