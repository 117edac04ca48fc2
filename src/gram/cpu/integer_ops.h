#ifndef GRAMIAN_GRAM_CPU_INTEGER_OPS_H
#define GRAMIAN_GRAM_CPU_INTEGER_OPS_H

#include <cstddef>
#include <cstdint>

#include "gram/cpu/tile_ops.h"

namespace gramian {

/// How a row of small whole numbers is packed into 32-bit words.
enum class IntegerPacking {
  pairs,  ///< Two signed 16-bit numbers in a word.
  bytes,  ///< Four numbers from 0 to 255 in a word. The columns hold each less `byte_offset`.
  flags   ///< For numbers that are 0 or 1: where each one's feature starts in a panel, two to a
          ///< word.
};

/// The processor multiplies unsigned bytes only by signed ones.
constexpr std::int32_t byte_offset = 128;

/// With dot = Σ_k row(r, k) column(c, k), a distance is scale · (rows[r].term + column_terms[c] -
/// 2 dot), and a dot product is scale · (rows[r].term + dot).
///
/// Columns of pairs and of bytes are in strips. A panel of flags has, for each feature, one byte of
/// each column. The depth is the number of words for each column.
struct IntegerProduct {
  IntegerPacking packing;
  ProductOperands<std::int32_t> operands;
  bool is_distance;
  double scale;
};

/// The loops for features that are small whole numbers, for one SIMD target. Their sums are exact.
struct IntegerOps {
  bool multiplies_bytes;  ///< Whether the packing in bytes may be used.
  /// Interleaves a panel's worth of rows into strips of two vectors.
  void (*pack_strips)(const TileRow<std::int32_t>* rows, std::size_t depth, std::int32_t* out);
  /// These take up to `rows_per_sum` rows.
  void (*fill_floats)(const IntegerProduct& product, Tile<float> tile);
  void (*fill_doubles)(const IntegerProduct& product, Tile<double> tile);
};

/// Null on a CPU without vectors.
const IntegerOps* integer_ops();

}  // namespace gramian

#endif
