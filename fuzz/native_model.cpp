#include <zlib.h>

#include <string>

#include "io/model_sections.h"
#include "io/table_sections.h"
#include "prediction.h"
#include "target.h"

namespace gramian::fuzz {
namespace {

/// A mutated file would otherwise almost never get past its checksum.
std::string with_right_checksum(std::string_view bytes) {
  if (bytes.size() < sizeof(std::uint32_t)) return std::string(bytes);
  std::string mended(bytes.substr(0, bytes.size() - sizeof(std::uint32_t)));
  const auto checksum = static_cast<std::uint32_t>(
      crc32_z(0, reinterpret_cast<const Bytef*>(mended.data()), mended.size()));
  return mended.append(reinterpret_cast<const char*>(&checksum), sizeof(checksum));
}

std::string bytes_of(const Model& model) {
  Sections sections;
  put_model(model, sections);
  return encode_sections(sections);
}

void predict_with_table(const TableModel& model) {
  Table table = {.source = "table"};
  if (model.encoder.indexed) table.features = Rows::sparse({0, 0, 2}, {1, 40}, {0.5, 1e6}, 41);
  for (const ColumnSpec& column : model.encoder.columns) {
    const char* const cell = column.type == ColumnType::number ? "1.5"
                             : column.type == ColumnType::date ? "2024-01-31"
                                                               : "ACGT a";
    table.columns.push_back({column.name, {"", cell}});
  }
  const auto result = unless_refused([&] { return model.predict(table, one_thread()); });
  if (!result) return;
  require(result->values.size() == table.size());
  require(
      std::ranges::all_of(result->probabilities.values, [](double p) { return std::isfinite(p); }));
}

}  // namespace

void try_input(std::string_view bytes) {
  const auto table_model = unless_refused(
      [&] { return get_table_model(decode_sections(with_right_checksum(bytes), "input")); });
  if (table_model) predict_with_table(*table_model);

  const auto parse = [](std::string_view file) {
    return get_model(decode_sections(file, "input"));
  };
  const auto model = unless_refused([&] { return parse(with_right_checksum(bytes)); });
  if (!model) return;
  predict_with(*model);
  const std::string saved = bytes_of(*model);
  require(bytes_of(parse(saved)) == saved);
}

}  // namespace gramian::fuzz
