// The micro-kernels that multiply packed rows by packed columns. Included once for each SIMD
// target.
#if defined(GRAMIAN_GRAM_CPU_TILE_PRODUCTS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef GRAMIAN_GRAM_CPU_TILE_PRODUCTS_INL_H
#undef GRAMIAN_GRAM_CPU_TILE_PRODUCTS_INL_H
#else
#define GRAMIAN_GRAM_CPU_TILE_PRODUCTS_INL_H
#endif

#include "gram/cpu/strips-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gramian::HWY_NAMESPACE {

/// A term says what one feature of a row and of a column adds to their measure. A `Shared` term is
/// zero if either is.
struct ProductTerm {
  template <class V>
  static HWY_INLINE V add(V x, V z, V sum) {
    return hn::MulAdd(x, z, sum);
  }
};

struct SquaredDifferenceTerm {
  template <class V>
  static HWY_INLINE V add(V x, V z, V sum) {
    const auto apart = hn::Sub(x, z);
    return hn::MulAdd(apart, apart, sum);
  }
};

struct MinimumTerm {
  template <class V>
  static HWY_INLINE V add(V x, V z, V sum) {
    return hn::Add(sum, hn::Min(x, z));
  }
};

struct L1Term {
  template <class V>
  static HWY_INLINE V add(V x, V z, V sum) {
    return hn::Add(sum, hn::Abs(hn::Sub(x, z)));
  }
};

/// |x - z| - |x| - |z| is -2 times the size of z, once z is clamped between 0 and x. That is exact,
/// and takes only three operations for each z.
template <class T>
struct SharedL1Term {
  static HWY_INLINE Vector<T> add(Vector<T> x, Vector<T> z, Vector<T> sum) {
    const auto zero = hn::Zero(Tag<T>());
    const auto clamped = hn::Min(hn::Max(z, hn::Min(x, zero)), hn::Max(x, zero));
    return hn::NegMulAdd(hn::CopySignToAbs(splat<T>(2), x), clamped, sum);
  }
};

/// A term times its feature's weight.
template <class Term>
struct WeightedTerm {
  using Unweighted = Term;
};

template <class T, class Term>
HWY_INLINE Vector<T> add_dense_term(const ProductOperands<T>& in, std::size_t slot, Vector<T> x,
                                    Vector<T> z, Vector<T> sum) {
  if constexpr (requires { typename Term::Unweighted; }) {
    const auto term = Term::Unweighted::add(x, z, hn::Zero(Tag<T>()));
    return hn::MulAdd(splat<T>(in.weights[slot]), term, sum);
  } else {
    return Term::add(x, z, sum);
  }
}

template <class T, bool Shared>
struct Chi2Term {
  static HWY_INLINE Vector<T> add(Vector<T> x, Vector<T> z, Vector<T> sum) {
    const auto top =
        Shared ? hn::Mul(splat<T>(-4), hn::Mul(x, z)) : hn::Mul(hn::Sub(x, z), hn::Sub(x, z));
    const auto bottom = hn::Max(hn::Add(x, z), splat<T>(std::numeric_limits<T>::min()));
    return hn::Add(sum, hn::Div(top, bottom));
  }
};

template <class T>
void pack_scaled_strips(const TileRow<T>* rows, std::size_t depth, T factor, T* out) {
  pack_strips(rows, depth, out);
  for (std::size_t k = 0; k < depth * panel_width; ++k) out[k] *= factor;
}

/// Features [begin, end) of `Height` rows by `Width` vectors of columns, in registers.
template <class T, class Term, std::size_t Height, std::size_t Width, bool Prefetch = false>
HWY_INLINE void dense_patch(const ProductOperands<T>& in, Tile<T> tile, std::size_t row,
                            std::size_t column, std::size_t begin, std::size_t end) {
  const Tag<T> d;
  Vector<T> sums[Height][Width];
  T* out = tile.row(row) + column;
  const T* left[Height];
  GRAMIAN_UNROLL
  for (std::size_t r = 0; r < Height; ++r) {
    const TileRow<T>& source = in.rows[std::min(row + r, tile.rows - 1)];
    left[r] = source.values;
    GRAMIAN_UNROLL
    for (std::size_t v = 0; v < Width; ++v) {
      sums[r][v] = begin == 0 ? hn::Add(hn::Set(d, source.term),
                                        hn::Load(d, in.column_terms + column + v * lanes<T>))
                              : hn::Load(d, out + r * tile.columns + v * lanes<T>);
    }
  }
  const T* right = in.column_values + column * in.depth + begin * strip_width<T>;
  const std::size_t strip_size = in.depth * strip_width<T>;
  // Unless it is unrolled, this loop is limited by its instruction count, not by its arithmetic.
  // But unrolled, it takes many minutes to compile with the sanitizers.
#ifndef __SANITIZE_ADDRESS__
#pragma GCC unroll 4
#endif
  for (std::size_t k = begin; k < end; ++k) {
    Vector<T> z[Width];
    GRAMIAN_UNROLL
    for (std::size_t v = 0; v < Width; ++v) {
      z[v] = hn::Load(d, right + v / 2 * strip_size + v % 2 * lanes<T>);
    }
    GRAMIAN_UNROLL
    for (std::size_t r = 0; r < Height; ++r) {
      const auto x = hn::Set(d, left[r][k]);
      GRAMIAN_UNROLL
      for (std::size_t v = 0; v < Width; ++v) {
        sums[r][v] = add_dense_term<T, Term>(in, k, x, z[v], sums[r][v]);
      }
    }
    if constexpr (Prefetch) __builtin_prefetch(right + (end - begin) * strip_width<T>, 0, 2);
    right += strip_width<T>;
  }
  GRAMIAN_UNROLL
  for (std::size_t r = 0; r < Height; ++r) {
    GRAMIAN_UNROLL
    for (std::size_t v = 0; v < Width; ++v) {
      hn::Store(sums[r][v], d, out + r * tile.columns + v * lanes<T>);
    }
  }
}

template <class T, class Term, std::size_t Height = patch_height>
HWY_NOINLINE void dense_product(const ProductOperands<T>& operands, Tile<T> tile) {
  const ProductOperands<T> in = operands;  // A local copy cannot alias the tile.
  // One or two rows left over are cheaper alone than as a padded patch.
  const std::size_t left_over = tile.rows % Height;
  const std::size_t grouped = left_over <= 2 ? tile.rows - left_over : tile.rows;
  // So many features of a strip stay in the first-level cache while the rows pass.
  constexpr std::size_t longest_run = 16384 / (strip_width<T> * sizeof(T));
  const std::size_t run =
      in.depth <= longest_run ? in.depth : divide_up(in.depth, divide_up(in.depth, longest_run));
  for (std::size_t column = 0; grouped > 0 && column < tile.columns; column += strip_width<T>) {
    for (std::size_t begin = 0; begin < in.depth; begin += run) {
      const std::size_t end = std::min(in.depth, begin + run);
      for (std::size_t row = 0; row < grouped; row += Height) {
        // Long columns come from memory, so the next run is fetched while this one is in use.
        if (row == Height && in.depth >= 128) {
          dense_patch<T, Term, Height, 2, true>(in, tile, row, column, begin, end);
        } else {
          dense_patch<T, Term, Height, 2>(in, tile, row, column, begin, end);
        }
      }
    }
  }
  for (std::size_t row = grouped; row < tile.rows; ++row) {
    for (std::size_t column = 0; column < tile.columns; column += row_vectors<T> * lanes<T>) {
      dense_patch<T, Term, 1, row_vectors<T>>(in, tile, row, column, 0, in.depth);
    }
  }
}

/// Adds the terms of a sparse row's values [begin, end) against some columns of a panel.
template <class T, class Term>
HWY_INLINE void add_sparse_terms(const TileRow<T>& source, const T* panel, std::size_t begin,
                                 std::size_t end, Vector<T> (&sums)[row_vectors<T>]) {
  const Tag<T> d;
  for (std::size_t k = begin; k < end; ++k) {
    const auto x = hn::Set(d, source.values[k]);
    const T* z = panel + source.slots[k] * panel_width;
    GRAMIAN_UNROLL
    for (std::size_t v = 0; v < row_vectors<T>; ++v) {
      sums[v] = Term::add(x, hn::Load(d, z + v * lanes<T>), sums[v]);
    }
  }
}

template <class T, class Term>
HWY_INLINE void sum_in_one_chain(const TileRow<T>& source, const T* panel, const T* column_terms,
                                 T* out) {
  const Tag<T> d;
  Vector<T> sums[row_vectors<T>];
  GRAMIAN_UNROLL
  for (std::size_t v = 0; v < row_vectors<T>; ++v) {
    sums[v] = hn::Add(hn::Set(d, source.term), hn::Load(d, column_terms + v * lanes<T>));
  }
  add_sparse_terms<T, Term>(source, panel, 0, source.in_panels, sums);
  GRAMIAN_UNROLL
  for (std::size_t v = 0; v < row_vectors<T>; ++v) hn::Store(sums[v], d, out + v * lanes<T>);
}

template <class T, class Term>
HWY_INLINE void sum_in_short_chains(const TileRow<T>& source, const T* panel, const T* column_terms,
                                    T* out) {
  constexpr std::size_t columns = row_vectors<T> * lanes<T>;
  HWY_ALIGN double totals[columns];
  for (std::size_t c = 0; c < columns; ++c) totals[c] = column_terms[c] + source.term;
  for (std::size_t first = 0; first < source.in_panels; first += longest_sparse_chain) {
    Vector<T> sums[row_vectors<T>];
    GRAMIAN_UNROLL
    for (auto& sum : sums) sum = hn::Zero(Tag<T>());
    const std::size_t end = std::min<std::size_t>(source.in_panels, first + longest_sparse_chain);
    add_sparse_terms<T, Term>(source, panel, first, end, sums);
    add_to_doubles<T>(sums, totals);
  }
  for (std::size_t c = 0; c < columns; ++c) out[c] = static_cast<T>(totals[c]);
}

template <class T, class Term>
HWY_NOINLINE void sparse_product(const ProductOperands<T>& operands, Tile<T> tile) {
  const ProductOperands<T> in = operands;
  for (std::size_t column = 0; column < tile.columns; column += row_vectors<T> * lanes<T>) {
    const std::size_t within = column % panel_width;
    const T* panel = in.column_values + (column - within) * in.depth + within;
    for (std::size_t row = 0; row < tile.rows; ++row) {
      const TileRow<T> source = in.rows[row];
      T* out = tile.row(row) + column;
      if (sizeof(T) == sizeof(float) && source.in_panels > in.leading + longest_sparse_chain) {
        sum_in_short_chains<T, Term>(source, panel, in.column_terms + column, out);
      } else {
        sum_in_one_chain<T, Term>(source, panel, in.column_terms + column, out);
      }
    }
  }
}

template <class T>
void dense_measure(FeatureTerm term, const ProductOperands<T>& operands, Tile<T> tile) {
  switch (term) {
    case FeatureTerm::product:
      return dense_product<T, ProductTerm>(operands, tile);
    case FeatureTerm::l1:
      return dense_product<T, L1Term, 4>(operands, tile);
    case FeatureTerm::chi2:
      return dense_product<T, Chi2Term<T, false>, 4>(operands, tile);
    case FeatureTerm::minimum:
      return dense_product<T, MinimumTerm, 4>(operands, tile);
    // NOLINTNEXTLINE(bugprone-branch-clone): these cases are alike only in float, which has none.
    case FeatureTerm::squared_difference:
      if constexpr (sizeof(T) == sizeof(double))
        dense_product<T, SquaredDifferenceTerm, 4>(operands, tile);
      return;
    case FeatureTerm::weighted_l1:
      if constexpr (sizeof(T) == sizeof(double))
        dense_product<T, WeightedTerm<L1Term>, 4>(operands, tile);
      return;
    case FeatureTerm::weighted_squared_difference:
      if constexpr (sizeof(T) == sizeof(double))
        dense_product<T, WeightedTerm<SquaredDifferenceTerm>, 4>(operands, tile);
  }
}

template <class T>
void sparse_measure(FeatureTerm term, const ProductOperands<T>& operands, Tile<T> tile) {
  switch (term) {
    case FeatureTerm::product:
      return sparse_product<T, ProductTerm>(operands, tile);
    case FeatureTerm::l1:
      return sparse_product<T, SharedL1Term<T>>(operands, tile);
    case FeatureTerm::chi2:
      return sparse_product<T, Chi2Term<T, true>>(operands, tile);
    case FeatureTerm::minimum:
      return sparse_product<T, MinimumTerm>(operands, tile);
    case FeatureTerm::squared_difference:
    case FeatureTerm::weighted_l1:
    case FeatureTerm::weighted_squared_difference:
      break;
  }
}

}  // namespace gramian::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
