#include "gramian/front/sections.h"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <span>
#include <utility>

#include "base/bytes.h"
#include "base/huge_pages.h"
#include "gramian/error.h"
#include "gramian/front/files.h"
#include "store/messages.h"

namespace gramian {
namespace {

// The high byte and the line ends show up a transfer that treated the file as text.
constexpr std::string_view magic = "\x89GRAMIAN\r\n\x1a\n";

std::uint32_t checksum(std::string_view bytes) {
  return static_cast<std::uint32_t>(
      crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

/// The oldest version whose readers take these sections rightly. A reader of version 1 would pass
/// over the parts of a table model that are listed here, and so predict something else. It
/// would also take an approximate model for an exact one.
std::uint32_t version_needed(const Sections& sections) {
  for (const char* name : {"table.target_rules.forms", "table.threshold", "table.target_squaring",
                           "encoder.warps.counts", "encoder.unseen", "encoder.cycles_only"}) {
    if (sections.contains(name)) return 2;
  }
  const auto is_new = [](const auto& section) {
    return section.first.ends_with(".approximation") || section.first.starts_with("svm.functions.");
  };
  return std::ranges::any_of(sections, is_new) ? 2 : 1;
}

void check_magic(std::string_view bytes, std::string_view source) {
  if (!bytes.empty() && magic.starts_with(bytes.substr(0, magic.size()))) return;
  throw InputError(fmt::format("{}: {}", source,
                               bytes.starts_with("svm_type")
                                   ? "this is a LIBSVM model, which has a loader of its own"
                                   : "this is not a gramian model file"));
}

class Cursor : public ByteReader {
 public:
  Cursor(std::string_view bytes, std::string_view source)
      : ByteReader(bytes, fmt::format("{}: the model is incomplete", source)), source_(source) {}

  Sections sections() {
    Sections found;
    for (auto count = value<std::uint32_t>(); count > 0; --count) {
      const std::string_view name = take(value<std::uint32_t>());
      if (!found.emplace(name, content(value<std::uint8_t>())).second) {
        fail("damaged: two sections have one name");
      }
    }
    return found;
  }

  template <std::size_t Code = 0>
  Section content(std::uint8_t code) {
    if constexpr (Code == std::variant_size_v<Section>) {
      fail("damaged: a section is of an unknown type");
    } else {
      if (code != Code) return content<Code + 1>(code);
      return array<std::variant_alternative_t<Code, Section>>();
    }
  }

  [[noreturn]] void fail(std::string_view state) const {
    throw InputError(fmt::format("{}: the model is {}", source_, state));
  }

 private:
  std::string_view source_;
};

/// An empty string with room for the sections as a file, so that it is not copied as it grows.
std::string room_for(const Sections& sections) {
  constexpr std::size_t most_bytes_of_framing = 32;
  std::size_t size = most_bytes_of_framing;
  for (const auto& [name, content] : sections) {
    size += most_bytes_of_framing + name.size() +
            std::visit([](const auto& values) { return std::span(values).size_bytes(); }, content);
  }
  std::string room;
  reserve_in_huge_pages(room, size);
  return room;
}

void append_sections(std::string& out, const Sections& sections) {
  append_value(out, static_cast<std::uint32_t>(sections.size()));
  for (const auto& [name, content] : sections) {
    append_value(out, static_cast<std::uint32_t>(name.size()));
    out += name;
    append_value(out, static_cast<std::uint8_t>(content.index()));
    std::visit([&out](const auto& values) { append_array(out, values); }, content);
  }
}

}  // namespace

std::string encode_message(const Sections& sections) {
  std::string out = room_for(sections);
  append_sections(out, sections);
  return out;
}

Sections decode_message(std::string_view bytes) {
  return Cursor(bytes, "a message between workers").sections();
}

std::string encode_sections(const Sections& sections) {
  std::string out = room_for(sections);
  out += magic;
  append_value(out, version_needed(sections));
  append_sections(out, sections);
  append_value(out, checksum(out));
  return out;
}

Sections decode_sections(std::string_view bytes, std::string_view source) {
  check_magic(bytes, source);
  Cursor cursor(bytes, source);
  cursor.take(magic.size());
  const auto version = cursor.value<std::uint32_t>();
  if (version == 0) cursor.fail("damaged: there is no format version 0");
  if (version > model_format_version) {
    cursor.fail(
        fmt::format("in format version {}, but this release of gramian reads up to version "
                    "{}; upgrade gramian",
                    version, model_format_version));
  }
  Sections sections = cursor.sections();
  const std::uint32_t expected = checksum(bytes.substr(0, bytes.size() - cursor.rest().size()));
  if (cursor.value<std::uint32_t>() != expected) cursor.fail("damaged: its checksum is wrong");
  if (!cursor.rest().empty()) cursor.fail("damaged: there are bytes after its end");
  return sections;
}

void save_sections(const Sections& sections, const std::filesystem::path& path) {
  AtomicFile file(path);
  file.write(encode_sections(sections));
  file.commit();
}

Sections load_sections(const std::filesystem::path& path) {
  InputFile file(path);
  std::string bytes;
  for (std::size_t wanted = 4096, got = wanted; got == wanted;) {
    const std::size_t held = bytes.size();
    wanted = std::max(wanted, held);
    bytes.resize(held + wanted);
    got = file.read({bytes.data() + held, wanted});
    bytes.resize(held + got);
    check_magic(bytes, file.name());
  }
  return decode_sections(bytes, file.name());
}

void expect_machine(const Sections& sections, std::string_view name, std::string description) {
  const auto& machine = section<std::string>(sections, "machine");
  if (machine == name) return;
  if (description.empty()) description = fmt::format(R"(a "{}")", name);
  throw InputError(fmt::format(R"(the file holds a "{}", not {})", machine, description));
}

void throw_missing_section(std::string_view name) {
  throw InputError(fmt::format("the model has no section \"{}\" of the right type", name));
}

}  // namespace gramian
