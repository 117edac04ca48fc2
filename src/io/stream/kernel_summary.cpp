#include <fmt/format.h>

#include <algorithm>

#include "gramian/front/text.h"

namespace gramian {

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
  return text.append(kernel);
}

}  // namespace gramian
