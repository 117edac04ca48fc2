#include <algorithm>
#include <regex>

#include "base/from_chars.h"
#include "gramian/front/text.h"

namespace gramian {
namespace {

/// Whether a word of it names cells of a spreadsheet, as A1, $B$2, R1C1 and A:C do.
bool has_cell_reference(std::string_view text) {
  static const std::regex reference(
      R"((^|[^\w$])(\$?[a-z]{1,3}(\$?\d{1,7}|:\$?[a-z]{1,3})|r\d{1,7}c\d{1,5})(?!\w))",
      std::regex::icase);
  return std::regex_search(text.begin(), text.end(), reference);
}

}  // namespace

bool is_formula(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  if (text.size() < 2) return false;
  if (text[0] == '=') return true;
  if (text[0] != '+' && text[0] != '-' && text[0] != '@') return false;
  text.remove_prefix(1);
  double number = 0;
  const char* const end = text.data() + text.size();
  if (from_chars(text.data(), end, number).ptr == end) return false;
  if (has_cell_reference(text)) return true;
  return text.find_first_of("()|!+-*/^&=<>[{\"'") != std::string_view::npos &&
         text.find_first_not_of("+-") != std::string_view::npos;
}

std::string csv_field(const std::string& text) {
  if (text.find_first_of(",;\t\"\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::size_t count_characters(std::string_view text) {
  return std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; });
}

}  // namespace gramian
