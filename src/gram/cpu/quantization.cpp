#include "gram/cpu/quantization.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "data/row_storage.h"
#include "gram/gram.h"

namespace gramian {
namespace {

constexpr std::size_t least_quantized_rows = 256;
constexpr std::size_t least_quantized_columns = 64;
constexpr double top_byte = 255;

/// Flags pay even on narrow rows. A position in their panel must fit 16 bits, and a panel has one
/// more feature, which is always zero.
bool suits_flags(std::size_t columns, double mean_nonzeros) {
  return columns >= 16 && (columns + 1) * panel_width <= 0x10000 &&
         static_cast<double>(columns) <= 40 * mean_nonzeros;
}

/// Pairs and bytes multiply the zeros too.
bool suits_words(std::size_t columns, double mean_nonzeros) {
  return columns >= least_quantized_columns && static_cast<double>(columns) <= 6 * mean_nonzeros;
}

/// The levels that occur in some rows.
struct Levels {
  double least = 0;
  double greatest = 0;
  double deviation = 0;  ///< In steps.
  std::size_t most_nonzeros = 0;

  void include(const Levels& other) {
    least = std::min(least, other.least);
    greatest = std::max(greatest, other.greatest);
    deviation = std::max(deviation, other.deviation);
    most_nonzeros = std::max(most_nonzeros, other.most_nonzeros);
  }
};

Levels levels_of_row(const RowStorage& storage, std::size_t row, double per_step) {
  Levels levels;
  storage.for_each_stored(row, [&levels, per_step](std::size_t, double value) {
    const double level = value * per_step;
    const double off = std::abs(level - nearest_whole(level));
    // These branches are seldom taken, so one value need not wait for the one before it.
    if (off > levels.deviation) [[unlikely]]
      levels.deviation = off;
    if (level < levels.least) [[unlikely]]
      levels.least = level;
    if (level > levels.greatest) [[unlikely]]
      levels.greatest = level;
    levels.most_nonzeros += value != 0 ? 1 : 0;
  });
  return levels;
}

/// Stops early once a value deviates by more than `allowed`.
Levels find_levels(const Rows& rows, double step, double allowed, const Runtime& runtime) {
  const std::size_t share = 1 + (std::size_t{1} << 18) / rows.columns();
  std::vector<Levels> parts(divide_up(rows.size(), share));
  runtime.for_ranges(rows.size(), share, [&](std::size_t begin, std::size_t end) {
    runtime.check_stop();
    Levels levels;
    for (std::size_t row = begin; row < end && levels.deviation <= allowed; ++row) {
      levels.include(levels_of_row(rows.storage(), row, 1 / step));
    }
    parts[begin / share] = levels;
  });
  Levels all;
  for (const Levels& part : parts) all.include(part);
  return all;
}

}  // namespace

std::optional<Quantization> find_quantization(const Rows& rows, const Runtime& runtime) {
  const std::size_t columns = rows.columns();
  if (integer_ops() == nullptr || rows.size() < least_quantized_rows || columns < 16) {
    return std::nullopt;
  }
  // The step is guessed from a sample, and then checked on every row.
  constexpr std::size_t samples = 128;
  double least = std::numeric_limits<double>::infinity();
  double greatest = 0;
  double mean_nonzeros = 0;
  for (const Index row : evenly_spaced(samples, rows.size())) {
    rows.storage().for_each_nonzero(row, [&](std::size_t, double value) {
      least = std::min(least, std::abs(value));
      greatest = std::max(greatest, std::abs(value));
      mean_nonzeros += 1.0 / samples;
    });
  }
  const bool may_be_flags = least == greatest && suits_flags(columns, mean_nonzeros);
  const bool may_be_words = suits_words(columns, mean_nonzeros);
  // A squared distance must fit 31 bits.
  const double top = std::floor(std::sqrt(0x1p29 / static_cast<double>(columns))) - 1;
  if (!(may_be_flags || may_be_words) || greatest / least > top || least < 1e-12 ||
      greatest > 1e12) {
    return std::nullopt;
  }
  const double step = greatest / nearest_whole(greatest / least);
  const double allowed = 1e-6 * greatest / step;
  const Levels levels = find_levels(rows, step, allowed, runtime);
  const double lowest = nearest_whole(levels.least);
  const double highest = nearest_whole(levels.greatest);
  if (!(levels.deviation <= allowed && -lowest <= top && highest <= top)) return std::nullopt;

  Quantization found = {IntegerPacking::pairs, step, levels.deviation * step, -top, top,
                        levels.most_nonzeros};
  // A dot product of flags is counted in a byte.
  if (may_be_flags && lowest == 0 && highest == 1 && levels.most_nonzeros <= 255) {
    found.packing = IntegerPacking::flags;
    found.bottom_level = 0;
    found.top_level = 1;
    return found;
  }
  if (!may_be_words) return std::nullopt;
  if (integer_ops()->multiplies_bytes && lowest == 0 && highest <= top_byte && top >= top_byte) {
    found.packing = IntegerPacking::bytes;
    found.bottom_level = 0;
    found.top_level = top_byte;
  }
  return found;
}

}  // namespace gramian
