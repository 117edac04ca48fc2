#include "table/cells/unicode_text.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>
#include <span>

namespace gramian {
namespace {

bool is_ascii(std::string_view text) {
  return std::all_of(text.begin(), text.end(), [](char c) { return (c & 0x80) == 0; });
}

bool starts_character(char c) { return (c & 0xC0) != 0x80; }

/// Takes the first character from `text`. A byte that is not UTF-8 is taken alone, and gives -1.
std::int32_t take_character(std::string_view& text) {
  std::int32_t c = -1;
  const auto size =
      utf8proc_iterate(reinterpret_cast<const std::uint8_t*>(text.data()), std::ssize(text), &c);
  text.remove_prefix(size > 0 ? static_cast<std::size_t>(size) : 1);
  return size > 0 ? c : -1;
}

struct CodeRange {
  std::int32_t first;
  std::int32_t last;
};

bool is_among(std::span<const CodeRange> ranges, std::int32_t c) {
  return std::ranges::any_of(ranges, [c](CodeRange r) { return c >= r.first && c <= r.last; });
}

/// Unicode keeps these for invisible characters, and folding drops them. utf8proc drops only those
/// that are assigned.
constexpr std::array<CodeRange, 3> invisible = {
    {{0x2065, 0x2065}, {0xFFF0, 0xFFF8}, {0xE0000, 0xE0FFF}}};

/// The letters and digits of the scripts Han, Hiragana and Katakana, once text is folded.
constexpr std::array<CodeRange, 13> unspaced_scripts = {{{0x3005, 0x3005},
                                                         {0x3007, 0x3029},
                                                         {0x303B, 0x303B},
                                                         {0x3041, 0x3096},
                                                         {0x309D, 0x30FA},
                                                         {0x30FD, 0x30FE},
                                                         {0x31F0, 0x31FF},
                                                         {0x3400, 0x9FFF},
                                                         {0xFA0E, 0xFA29},
                                                         {0x16FE3, 0x16FE3},
                                                         {0x16FF0, 0x16FF1},
                                                         {0x1AFF0, 0x1B167},
                                                         {0x20000, 0x3FFFF}}};

constexpr int composing = UTF8PROC_STABLE | UTF8PROC_COMPOSE;
constexpr int folding = composing | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE;

/// Requires UTF-8.
std::string mapped(std::string_view text, int options) {
  std::uint8_t* bytes = nullptr;
  const auto size = utf8proc_map(reinterpret_cast<const std::uint8_t*>(text.data()),
                                 std::ssize(text), &bytes, static_cast<utf8proc_option_t>(options));
  if (size < 0) throw std::bad_alloc();
  const std::unique_ptr<void, void (*)(void*)> owner(bytes, std::free);
  return {bytes, bytes + size};
}

/// Bytes that are not UTF-8 stay as they are.
std::string normalised(std::string_view text, int options) {
  // This old Korean vowel joins nothing, but some versions of utf8proc drop it after a syllable.
  constexpr std::int32_t o_yae = 0x11A7;
  std::string result;
  std::string run;
  while (!text.empty()) {
    const char* const start = text.data();
    const std::int32_t c = take_character(text);
    if (c < 0 || c == o_yae) {
      result += mapped(run, options);
      result.append(start, text.data());
      run.clear();
    } else if (options != folding || !is_among(invisible, c)) {
      run.append(start, text.data());
    }
  }
  return result + mapped(run, options);
}

enum class Role { gap, part_of_word, whole_word };

Role role_of(std::int32_t c) {
  if (c < 0) return Role::gap;
  const utf8proc_category_t category = utf8proc_category(c);
  if (category == UTF8PROC_CATEGORY_SC || category == UTF8PROC_CATEGORY_SO) return Role::whole_word;
  // The categories of letters, marks and numbers are these two and those between them.
  if (category < UTF8PROC_CATEGORY_LU || category > UTF8PROC_CATEGORY_NO) return Role::gap;
  return c >= 0x80 && is_among(unspaced_scripts, c) ? Role::whole_word : Role::part_of_word;
}

}  // namespace

std::string compose(std::string_view text) {
  return is_ascii(text) ? std::string(text) : normalised(text, composing);
}

std::string fold(std::string_view text) {
  if (!is_ascii(text)) return normalised(text, folding);
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::string label_key(std::string_view label) {
  std::string key;
  for (const char c : fold(label)) {
    if (static_cast<unsigned char>(c) > ' ') {
      key += c;
    } else if (!key.ends_with(' ')) {
      key += ' ';
    }
  }
  if (key.size() > 1 && key.ends_with('.')) key.pop_back();
  return key;
}

std::string name_key(std::string_view name) {
  std::string key = fold(name);
  std::erase_if(key, [](char c) { return c == '_' || static_cast<unsigned char>(c) <= ' '; });
  return key;
}

std::string_view without_comment_mark(std::string_view name) {
  const std::size_t start = name.find_first_not_of(' ', 1);
  return name.starts_with("# ") && start != std::string_view::npos ? name.substr(start) : name;
}

std::vector<std::string> words_of(std::string_view text) {
  const std::string folded = fold(text);
  std::vector<std::string> words;
  Role previous = Role::gap;
  for (std::string_view rest = folded; !rest.empty();) {
    const char* const start = rest.data();
    const Role role = role_of(take_character(rest));
    if (role != Role::gap) {
      if (role == Role::whole_word || previous != Role::part_of_word) words.emplace_back();
      words.back().append(start, rest.data());
    }
    previous = role;
  }
  return words;
}

std::string quote_cell(std::string_view text, std::size_t longest) {
  std::string quoted = "'";
  std::size_t characters = 0;
  for (const char c : text) {
    if (starts_character(c) && ++characters > longest) return quoted + "...'";
    const auto byte = static_cast<unsigned char>(c);
    quoted += byte < ' ' || byte == 0x7F ? fmt::format("\\x{:02x}", byte) : std::string(1, c);
  }
  return quoted + "'";
}

}  // namespace gramian
