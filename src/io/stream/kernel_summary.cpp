#include <fmt/format.h>

#include <algorithm>

#include "base/from_chars.h"
#include "gramian/front/text.h"

namespace gramian {
namespace {

/// Rounds each decimal fraction outside quotes to three digits.
std::string round_fractions(std::string_view kernel) {
  std::string text;
  bool in_quotes = false;
  while (!kernel.empty()) {
    double value = 0;
    std::string_view token = kernel.substr(0, 1);
    if (token == "\"") in_quotes = !in_quotes;
    if (!in_quotes && is_digit(kernel[0])) {
      const char* const end = from_chars(kernel.data(), kernel.data() + kernel.size(), value).ptr;
      token = {kernel.data(), end};
    }
    const bool is_fraction = value != 0 && token.find('.') != std::string_view::npos;
    text += is_fraction ? fmt::format("{:.3g}", value) : std::string(token);
    kernel.remove_prefix(token.size());
  }
  return text;
}

}  // namespace

std::string shorten_weights(std::string_view kernel) {
  constexpr std::string_view opening = "weights=[";
  constexpr std::ptrdiff_t most_in_full = 6;
  constexpr std::ptrdiff_t shown = 3;
  std::string text;
  for (std::size_t start = kernel.find(opening); start != std::string_view::npos;
       start = kernel.find(opening)) {
    text += kernel.substr(0, start + opening.size());
    kernel.remove_prefix(start + opening.size());
    const std::string_view list = kernel.substr(0, kernel.find(']'));
    const std::ptrdiff_t count = 1 + std::ranges::count(list, ',');
    if (count <= most_in_full) continue;
    std::size_t end = 0;
    for (std::ptrdiff_t k = 0; k < shown; ++k) end = list.find(',', end) + 1;
    text += fmt::format("{} ... {} more", list.substr(0, end), count - shown);
    kernel.remove_prefix(list.size());
  }
  return text.empty() ? std::string(kernel) : round_fractions(text.append(kernel));
}

}  // namespace gramian
