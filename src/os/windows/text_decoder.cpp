#include "os/text_decoder.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <map>
#include <optional>

#include "os/windows/system.h"

namespace gramian::os {
namespace {

// Windows has numbers for these encodings too, but its decoder does not take them.
constexpr UINT utf16_little_endian = 1200;
constexpr UINT utf16_big_endian = 1201;
constexpr UINT ascii = 20127;

std::optional<UINT> number_after(std::string_view prefix, std::string_view name) {
  if (!name.starts_with(prefix)) return std::nullopt;
  UINT number = 0;
  const char* const end = name.data() + name.size();
  const bool is_number = std::from_chars(name.data() + prefix.size(), end, number).ptr == end;
  return is_number && number > 0 ? std::optional(number) : std::nullopt;
}

/// `name` has no capitals, hyphens or underscores.
std::optional<UINT> code_page_named(std::string_view name) {
  const std::map<std::string_view, UINT> named = {{"utf8", CP_UTF8},
                                                  {"utf16", utf16_little_endian},
                                                  {"utf16le", utf16_little_endian},
                                                  {"utf16be", utf16_big_endian},
                                                  {"ascii", ascii},
                                                  {"usascii", ascii},
                                                  {"latin1", 28591},
                                                  {"latin2", 28592},
                                                  {"latin9", 28605},
                                                  {"koi8r", 20866},
                                                  {"macintosh", 10000},
                                                  {"shiftjis", 932},
                                                  {"sjis", 932},
                                                  {"gbk", 936},
                                                  {"gb2312", 936},
                                                  {"euckr", 949},
                                                  {"big5", 950}};
  if (const auto found = named.find(name); found != named.end()) return found->second;
  std::optional<UINT> page = number_after("windows", name);
  if (!page) page = number_after("cp", name);
  constexpr UINT before_iso_8859 = 28590;
  if (const auto part = number_after("iso8859", name)) page = before_iso_8859 + *part;
  if (page == CP_UTF8) return page;
  // Pages 0 to 3 are aliases for the system's defaults. Pages with characters of over two bytes
  // are not supported, because they cannot be decoded a block at a time.
  CPINFO facts = {};
  const bool is_simple =
      page > CP_THREAD_ACP && ::GetCPInfo(*page, &facts) && facts.MaxCharSize <= 2;
  return is_simple ? page : std::nullopt;
}

class CodePageDecoder final : public TextDecoder {
 public:
  CodePageDecoder(UINT page, bool reads_byte_order)
      : page_(page), reads_byte_order_(reads_byte_order) {}

  bool decode(std::string_view& bytes, bool is_last, std::string& text) override {
    if (reads_byte_order_ && bytes.starts_with("\xFE\xFF")) page_ = utf16_big_endian;
    reads_byte_order_ = false;
    std::size_t whole = 0;
    while (whole < bytes.size()) {
      const std::size_t end = whole + character_size(bytes.substr(whole));
      if (end > bytes.size()) break;
      whole = end;
    }
    if (whole == 0 || append(bytes.substr(0, whole), text)) {
      bytes.remove_prefix(whole);
      return bytes.empty() || !is_last;
    }
    // Windows does not say where it failed, so that place is found a character at a time.
    while (!bytes.empty() && append(bytes.substr(0, character_size(bytes)), text)) {
      bytes.remove_prefix(std::min(character_size(bytes), bytes.size()));
    }
    return false;
  }

 private:
  [[nodiscard]] bool is_utf16() const {
    return page_ == utf16_little_endian || page_ == utf16_big_endian;
  }

  [[nodiscard]] wchar_t utf16_unit(std::string_view bytes) const {
    const auto first = static_cast<unsigned char>(bytes[0]);
    const auto second = static_cast<unsigned char>(bytes[1]);
    return static_cast<wchar_t>(page_ == utf16_big_endian ? first << 8 | second
                                                          : second << 8 | first);
  }

  /// The bytes that the first character should have.
  [[nodiscard]] std::size_t character_size(std::string_view bytes) const {
    if (is_utf16()) return bytes.size() >= 2 && IS_HIGH_SURROGATE(utf16_unit(bytes)) ? 4 : 2;
    const auto lead = static_cast<unsigned char>(bytes[0]);
    if (lead < 0x80) return 1;
    if (page_ == CP_UTF8) return static_cast<std::size_t>(std::min(std::countl_one(lead), 4));
    return ::IsDBCSLeadByteEx(page_, lead) ? 2 : 1;
  }

  /// Appends nothing unless all the characters are valid.
  bool append(std::string_view characters, std::string& text) const {
    // Windows would drop the highest bit of such a byte.
    if (page_ == ascii && std::ranges::any_of(characters, [](char c) { return c < 0; }))
      return false;
    std::wstring wide;
    if (is_utf16()) {
      for (std::size_t k = 0; k + 1 < characters.size(); k += 2) {
        wide += utf16_unit(characters.substr(k));
      }
    } else {
      const auto size = static_cast<int>(characters.size());
      wide.resize(characters.size());
      wide.resize(::MultiByteToWideChar(page_, MB_ERR_INVALID_CHARS, characters.data(), size,
                                        wide.data(), size));
    }
    // This only measures. It gives 0 for empty text, and for half of a surrogate pair.
    if (::WideCharToMultiByte(CP_UTF8, WC_ERR_INVALID_CHARS, wide.data(),
                              static_cast<int>(wide.size()), nullptr, 0, nullptr, nullptr) == 0) {
      return false;
    }
    text += to_utf8(wide);
    return true;
  }

  UINT page_;
  bool reads_byte_order_;
};

}  // namespace

std::unique_ptr<TextDecoder> open_text_decoder(const std::string& encoding) {
  std::string name;
  for (const char c : encoding) {
    if (c != '-' && c != '_') name += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }
  const std::optional<UINT> page = code_page_named(name);
  return page ? std::make_unique<CodePageDecoder>(*page, name == "utf16") : nullptr;
}

std::string_view known_encodings() {
  return "--encoding takes UTF-8, UTF-16, ISO-8859-1 and the like, or a code page such as cp1252";
}

}  // namespace gramian::os
