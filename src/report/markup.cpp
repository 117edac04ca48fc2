#include "report/markup.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "table/cells/unicode_text.h"

namespace gramian::report {
namespace {

bool is_continuation(char c) { return (c & 0xc0) == 0x80; }

/// The bytes of the first character if it is valid UTF-8 that XML allows, and otherwise 0.
std::size_t allowed_bytes(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return lead >= ' ' || lead == '\t' || lead == '\n' || lead == '\r' ? 1 : 0;
  const std::size_t size = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
  if (lead < 0xc0 || lead > 0xf4 || text.size() < size) return 0;
  char32_t code = lead & (0x7fU >> size);
  for (const char c : text.substr(1, size - 1)) {
    if (!is_continuation(c)) return 0;
    code = code << 6 | (c & 0x3f);
  }
  constexpr std::array<char32_t, 5> least_of_size = {0, 0, 0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xd800 && code < 0xe000;
  const bool is_allowed = code >= least_of_size[size] && code <= 0x10ffff && !is_surrogate &&
                          code != 0xfffe && code != 0xffff;
  return is_allowed ? size : 0;
}

}  // namespace

std::string escape(std::string_view text) {
  std::string escaped;
  while (!text.empty()) {
    const std::size_t size = allowed_bytes(text);
    if (size == 0) {
      escaped += "\ufffd";
    } else if (text[0] == '&') {
      escaped += "&amp;";
    } else if (text[0] == '<') {
      escaped += "&lt;";
    } else if (text[0] == '>') {
      escaped += "&gt;";
    } else if (text[0] == '"') {
      escaped += "&quot;";
    } else {
      escaped += text.substr(0, size);
    }
    text.remove_prefix(std::max<std::size_t>(size, 1));
  }
  return escaped;
}

std::string shorten(std::string_view text, std::size_t length) {
  if (count_characters(text) <= length) return std::string(text);
  std::size_t end = 0;
  for (std::size_t seen = 0; end < text.size(); ++end) {
    if (!is_continuation(text[end]) && ++seen >= length) break;
  }
  return std::string(text.substr(0, end)) + "…";
}

std::string shorten_name(std::string_view name) {
  constexpr std::size_t half = 60;
  if (count_characters(name) <= 2 * half) return std::string(name);
  std::size_t start = name.size();
  for (std::size_t seen = 0; start > 0 && seen < half;) {
    if (!is_continuation(name[--start])) ++seen;
  }
  return shorten(name, half) + std::string(name.substr(start));
}

std::string count_text(std::size_t count) {
  return count < 1000 ? std::to_string(count)
                      : fmt::format("{},{:03}", count_text(count / 1000), count % 1000);
}

std::string rows_text(std::size_t count, std::string_view kind) {
  return fmt::format("{} {}{}row{}", count_text(count), kind, kind.empty() ? "" : " ",
                     count == 1 ? "" : "s");
}

std::string percent_text(double share) {
  if (std::isnan(share)) return "–";
  if (share > 0 && share < 0.0005) return "<0.1%";
  if (share < 1 && share >= 0.9995) return ">99.9%";
  const bool is_near_end = std::abs(share - 0.5) > 0.405;
  std::string text = fmt::format("{:.{}f}", 100 * share, is_near_end ? 1 : 0);
  if (text.ends_with(".0")) text.resize(text.size() - 2);
  return text + '%';
}

std::string number_text(double value, int digits) {
  if (std::isnan(value)) return "undefined";
  if (value == 0) return "0";
  if (value < 0) return "−" + number_text(-value, digits);
  if (std::isinf(value)) return "∞";
  const bool is_long = value >= std::pow(10, digits) - 0.5 && value < 1e9;
  return is_long ? fmt::format("{:.0f}", value) : fmt::format("{:.{}g}", value, digits);
}

}  // namespace gramian::report
