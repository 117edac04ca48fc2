#include "gramian/approximation.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "gramian/error.h"

namespace gramian {
namespace {

/// In the order of ApproximateMethod.
constexpr std::array<std::string_view, 4> approximate_names = {"none", "auto", "cells", "low_rank"};

constexpr std::size_t fewest_cell_rows = 50;
/// The solver holds several square matrices of this size, of half a gigabyte each.
constexpr std::size_t most_landmarks = 8192;

}  // namespace

std::string_view name_of(ApproximateMethod method) {
  return approximate_names.at(static_cast<std::size_t>(method));
}

Approximation parse_approximation(std::string_view text) {
  const std::string_view name = text.substr(0, text.find(':'));
  const auto* found = std::ranges::find(approximate_names, name);
  Approximation parsed;
  bool is_valid = found != approximate_names.end();
  if (name.size() < text.size()) {
    const char* end = text.data() + text.size();
    is_valid &= std::from_chars(text.data() + name.size() + 1, end, parsed.size).ptr == end &&
                parsed.size > 0;
  }
  if (!is_valid) {
    throw InputError(fmt::format(
        "'{}' is not an approximation; the methods are auto, cells and low_rank, and the last two "
        "may have a size, as in cells:16000 or low_rank:4000",
        text));
  }
  parsed.method = static_cast<ApproximateMethod>(found - approximate_names.begin());
  validate(parsed);
  return parsed;
}

void validate(const Approximation& approximation) {
  using enum ApproximateMethod;
  const auto [method, size] = approximation;
  if (method < none || method > low_rank) throw InputError("unknown method of approximation");
  if (size == 0) return;
  if (method == none || method == automatic) {
    throw InputError("only the approximations cells and low_rank take a size");
  }
  if (method == cells && size < fewest_cell_rows) {
    throw InputError(
        fmt::format("a cell needs at least {} rows, but its size is {}", fewest_cell_rows, size));
  }
  if (method == low_rank && size > most_landmarks) {
    throw InputError(fmt::format("low_rank takes at most {} landmarks, but its size is {}",
                                 most_landmarks, size));
  }
}

}  // namespace gramian
