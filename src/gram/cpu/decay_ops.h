#ifndef GRAMIAN_GRAM_CPU_DECAY_OPS_H
#define GRAMIAN_GRAM_CPU_DECAY_OPS_H

#include <array>
#include <cstddef>

#include "gram/cpu/tile_ops.h"

namespace gramian {

/// A tile whose entries are exp(-rate · sum), for the sums of products that `operands` describe.
template <class T>
struct DecayTile {
  ProductOperands<T> operands;
  double rate;
  std::size_t rows;
  std::size_t columns;  ///< A multiple of the panel width.
};

/// The RBF kernel's loops, for one SIMD target. Each keeps an entry in a register from its first
/// product to its last use. They round exactly as the separate loops of TileOps do, so a caller may
/// choose between the two for each tile.
///
/// A sparse row must be short enough to be summed in one chain.
template <class T>
struct DecayOps {
  /// Whether these loops also beat the separate ones on sparse rows whose values are mostly not
  /// leading ones.
  bool suits_scattered_rows;
  /// out[r][offset + c] = tile(r, c)
  void (*store)(const DecayTile<T>& tile, T* const* out, std::size_t offset);
  /// out[c] += Σ_r coefficients[r] tile(r, c)
  void (*add_rows)(const DecayTile<T>& tile, const T* coefficients, double* out);
  /// out[k][r · stride] += Σ_c tile(r, c) weights[k][c], for both values of k. The second
  /// output may be null.
  void (*add_row_dots)(const DecayTile<T>& tile, std::array<const T*, 2> weights,
                       std::array<double*, 2> out, std::size_t stride);
};

/// The loops for the best target that this CPU runs.
template <class T>
const DecayOps<T>& decay_ops();

template <>
const DecayOps<float>& decay_ops<float>();
template <>
const DecayOps<double>& decay_ops<double>();

}  // namespace gramian

#endif
