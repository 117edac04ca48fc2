#include <zlib.h>

#include <string>

#include "io/model_sections.h"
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

}  // namespace

void try_input(std::string_view bytes) {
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
