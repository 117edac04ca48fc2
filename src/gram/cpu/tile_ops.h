#ifndef GRAMIAN_GRAM_CPU_TILE_OPS_H
#define GRAMIAN_GRAM_CPU_TILE_OPS_H

#include <cstddef>
#include <cstdint>

#include "kernel/tile_program.h"

namespace gramian {

/// Dense rows are multiplied up to this many at a time.
constexpr std::size_t patch_height = 6;

/// A sparse row with more values than this in the panels, after its leading ones, is summed in
/// float in chains of this length, and those are added up in double. Its rounding error then does
/// not grow with its length.
constexpr std::size_t longest_sparse_chain = 16;
/// Up to this many of a row's values in the inverted index are added in float. More are added in
/// double.
constexpr std::size_t longest_indexed_chain = 64;

/// Row-major entries in aligned memory. `columns` is a multiple of the panel width.
template <class T>
struct Tile {
  T* values;
  std::size_t rows;
  std::size_t columns;

  [[nodiscard]] T* row(std::size_t r) const { return values + r * columns; }
};

/// One row's features, ready to multiply. A dense row has a value for every slot, and no `slots`.
template <class T>
struct TileRow {
  const T* values;
  const std::uint32_t* slots;
  std::uint32_t in_panels;  ///< How many entries are for the panels. The rest are for the index.
  std::uint32_t size;
  T term;
};

/// What one feature adds to a measure. The last three are only for dense rows in double.
enum class FeatureTerm {
  product,
  l1,
  chi2,
  minimum,
  squared_difference,
  weighted_l1,
  weighted_squared_difference
};

/// entry(r, c) = rows[r].term + column_terms[c] + Σ_k term(row(r, k), column(c, k))
template <class T>
struct ProductOperands {
  const TileRow<T>* rows;
  const T* column_values;
  const T* column_terms;
  std::size_t depth;
  std::size_t leading;  ///< Every row starts with the values of this many slots, in order.
  const double* weights = nullptr;  ///< For a weighted term: one for each slot.
};

/// The vectorised loops, for one SIMD target.
template <class T>
struct TileOps {
  std::size_t lanes;  ///< The number of values in a vector.
  /// Interleaves a panel's worth of dense rows, times a factor, into strips of two vectors.
  void (*pack_strips)(const TileRow<T>* rows, std::size_t depth, T factor, T* out);
  /// Multiplies dense rows by strips. The tile has room for its rows rounded up to twice the patch
  /// height.
  void (*dense_product)(FeatureTerm term, const ProductOperands<T>& operands, Tile<T> tile);
  /// Multiplies sparse rows by columns that are interleaved in whole panels. It visits only the
  /// features that both have. So a distance must start from the two rows' distances from zero.
  void (*sparse_product)(FeatureTerm term, const ProductOperands<T>& operands, Tile<T> tile);
  void (*apply)(const Step& step, const T* x, const T* y, T* out, std::size_t count);

  /// out[r][offset + c] = tile(r, c)
  void (*store)(Tile<T> tile, T* const* out, std::size_t offset);
  /// out[c] += Σ_r coefficients[r] rows[r][c], for c below a padded width.
  void (*add_rows)(const T* const* rows, const T* coefficients, std::size_t count,
                   std::size_t width, double* out);
  /// A decay step and add_rows in one pass, with the same rounding.
  void (*add_decayed_rows)(double rate, Tile<T> tile, const T* coefficients, double* out);
  /// out[r · stride] += Σ_c tile(r, first + c) weights[c]
  void (*add_row_dots)(Tile<T> tile, std::size_t first, const T* weights, std::size_t size,
                       double* out, std::size_t stride);
  /// Σ x[k] y[k], in which no term meets more than dot_roundings() roundings. It reads up to a
  /// panel's width past the ends, and ignores what it finds there.
  T (*dot)(const T* x, const T* y, std::size_t size);

  [[nodiscard]] double dot_roundings(std::size_t size) const {
    return static_cast<double>(size) / static_cast<double>(lanes) + 8;
  }
};

/// The loops for the best target that this CPU runs.
template <class T>
const TileOps<T>& tile_ops();

template <>
const TileOps<float>& tile_ops<float>();
template <>
const TileOps<double>& tile_ops<double>();

}  // namespace gramian

#endif
