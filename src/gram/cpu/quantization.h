#ifndef GRAMIAN_GRAM_CPU_QUANTIZATION_H
#define GRAMIAN_GRAM_CPU_QUANTIZATION_H

#include <cstddef>
#include <optional>

#include "base/runtime.h"
#include "gram/cpu/integer_ops.h"
#include "gramian/data.h"

namespace gramian {

/// Describes values that are all small multiples of one step, as pixels, counts and flags are. The
/// multiple is the value's level.
struct Quantization {
  IntegerPacking packing = IntegerPacking::pairs;
  double step = 1;
  double deviation = 0;  ///< The most that a value is off a multiple, as after printing.
  /// The least and the greatest level that the packing holds.
  double bottom_level = 0;
  double top_level = 0;
  std::size_t most_nonzeros = 0;  ///< In one row.

  /// Whether the values are multiples of the step as nearly as double can tell.
  [[nodiscard]] bool is_exact() const { return deviation <= 0x1p-43 * step; }
};

/// Faster than std::rint, which is a call on the baseline instruction set.
inline double nearest_whole(double value) {
  constexpr double rounder = 0x1.8p52;
  return (value + rounder) - rounder;
}

/// Finds the quantization of some rows, if they have one that makes their products faster here.
std::optional<Quantization> find_quantization(const Rows& rows, const Runtime& runtime);

}  // namespace gramian

#endif
