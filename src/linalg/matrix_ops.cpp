#include "linalg/matrix_ops.h"

#include <algorithm>

#include "base/simd_targets.h"

// With the sanitizers, unrolled loops take much longer to compile than they save in the tests.
#ifdef __SANITIZE_ADDRESS__
#undef GRAMIAN_UNROLL
#define GRAMIAN_UNROLL
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "linalg/matrix_ops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gramian::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
struct MatrixLoops {
  using Tag = hn::ScalableTag<T>;
  using Vector = hn::Vec<Tag>;
  static constexpr std::size_t lanes = hn::MaxLanes(Tag());
  /// The sums of a patch take three quarters of the registers. AVX-512 has 32 registers, and the
  /// others are treated as having 16.
  static constexpr std::size_t patch_vectors = lanes * sizeof(T) == 64 ? 4 : 2;
  static constexpr std::size_t patch_rows = patch_vectors * lanes;

  /// Copies `Count` adjacent values.
  template <std::size_t Count>
  static HWY_INLINE void copy_vectors(const T* from, T* to) {
    GRAMIAN_UNROLL
    for (std::size_t k = 0; k < Count; k += lanes)
      hn::StoreU(hn::LoadU(Tag(), from + k), Tag(), to + k);
  }

  static void pack_strips(ReadView<T> matrix, T* strips) {
    const std::size_t depth = matrix.columns;
    const std::size_t whole = matrix.row_step == 1 ? matrix.rows / patch_rows * patch_rows : 0;
    for (std::size_t k = 0; k < depth; ++k) {
      // The columns are too short for the processor to see that they are read in order.
      const T* ahead = &matrix(0, std::min(k + 6, depth - 1));
      for (std::size_t row = 0; row < whole; row += 64 / sizeof(T)) __builtin_prefetch(ahead + row);
      for (std::size_t row = 0; row < whole; row += patch_rows)
        copy_vectors<patch_rows>(&matrix(row, k), strips + row * depth + k * patch_rows);
    }
    for (std::size_t row = whole; row < matrix.rows; row += patch_rows) {
      const std::size_t height = std::min(patch_rows, matrix.rows - row);
      T* strip = strips + row * depth;
      for (std::size_t k = 0; k < depth; ++k) {
        hn::StoreU(hn::Zero(Tag()), Tag(), strip + k * patch_rows + (height - 1) / lanes * lanes);
        for (std::size_t r = 0; r < height; ++r) strip[k * patch_rows + r] = matrix(row + r, k);
      }
    }
  }

  /// add_patch() for exactly `Vectors` vectors of rows.
  template <std::size_t Vectors>
  static HWY_NOINLINE void add_whole_patch(const MatrixView<T>& patch, T factor,
                                           const ReadView<T>& left, const ReadView<T>& right) {
    const Tag d;
    Vector sums[patch_columns][Vectors];
    const T* columns[patch_columns];
    GRAMIAN_UNROLL
    for (std::size_t c = 0; c < patch_columns; ++c) {
      // A narrow patch repeats its last column, and drops those sums below.
      const std::size_t column = std::min(c, patch.columns - 1);
      columns[c] = &right(0, column);
      GRAMIAN_UNROLL
      for (std::size_t v = 0; v < Vectors; ++v) {
        sums[c][v] = hn::Zero(d);
        __builtin_prefetch(&patch(v * lanes, column));
      }
    }
    // With few rows, the time goes to reading `right` from memory. So each step asks for one cache
    // line of the columns that later patches will read.
    const bool by_columns = right.row_step == 1;
    const T* ahead =
        right.data + (by_columns ? patch_columns * right.column_step : 128 / sizeof(T));
    const std::size_t across = by_columns ? 7 : 0;
    for (std::size_t k = 0; k < left.columns; ++k) {
      if constexpr (Vectors <= 2)
        __builtin_prefetch(ahead + (k & across) * right.column_step +
                           (k & ~across) * right.row_step);
      Vector x[Vectors];
      GRAMIAN_UNROLL
      for (std::size_t v = 0; v < Vectors; ++v)
        x[v] = hn::LoadU(d, left.data + k * left.column_step + v * lanes);
      GRAMIAN_UNROLL
      for (std::size_t c = 0; c < patch_columns; ++c) {
        const Vector z = hn::Set(d, columns[c][k * right.row_step]);
        GRAMIAN_UNROLL
        for (std::size_t v = 0; v < Vectors; ++v) sums[c][v] = hn::MulAdd(x[v], z, sums[c][v]);
      }
    }
    const MatrixView<T> out = patch;  // A copy, which the stores below cannot be taken to change.
    GRAMIAN_UNROLL
    for (std::size_t c = 0; c < patch_columns; ++c) {
      if (c >= out.columns) continue;
      GRAMIAN_UNROLL
      for (std::size_t v = 0; v < Vectors; ++v) {
        T* place = out.data + c * out.column_step + v * lanes;
        hn::StoreU(hn::MulAdd(hn::Set(d, factor), sums[c][v], hn::LoadU(d, place)), d, place);
      }
    }
  }

  template <std::size_t Vectors = patch_vectors>
  static void add_patch(MatrixView<T> patch, T factor, ReadView<T> left, ReadView<T> right) {
    constexpr std::size_t rows = Vectors * lanes;
    if (patch.rows == rows) return add_whole_patch<Vectors>(patch, factor, left, right);
    if constexpr (Vectors > 1) {
      if (patch.rows <= rows - lanes) return add_patch<Vectors - 1>(patch, factor, left, right);
    }
    // The last vector is not full. A padded copy lets its entries round as all others do.
    T values[rows * patch_columns] = {};
    const MatrixView<T> padded = {values, rows, patch.columns, 1, rows};
    for (std::size_t c = 0; c < patch.columns; ++c)
      std::copy_n(&patch(0, c), patch.rows, &padded(0, c));
    add_whole_patch<Vectors>(padded, factor, left, right);
    for (std::size_t c = 0; c < patch.columns; ++c)
      std::copy_n(&padded(0, c), patch.rows, &patch(0, c));
  }

  /// Reads `Width` columns side by side, so that `sums` and `vector` are read once for all.
  template <bool Sums, bool Dots, std::size_t Width>
  static HWY_INLINE void read_columns(T* sums, T* dots, T factor, ReadView<T> matrix,
                                      std::size_t first, const T* weights, const T* vector) {
    const Tag d;
    const T* columns[Width];
    T scales[Width];
    Vector products[Width];
    GRAMIAN_UNROLL
    for (std::size_t c = 0; c < Width; ++c) {
      columns[c] = &matrix(0, first + c);
      scales[c] = Sums ? factor * weights[first + c] : 0;
      products[c] = hn::Zero(d);
    }
    const std::size_t whole = matrix.rows / lanes * lanes;
    for (std::size_t row = 0; row < whole; row += lanes) {
      Vector sum = Sums ? hn::LoadU(d, sums + row) : hn::Zero(d);
      const Vector x = Dots ? hn::LoadU(d, vector + row) : hn::Zero(d);
      GRAMIAN_UNROLL
      for (std::size_t c = 0; c < Width; ++c) {
        const Vector entries = hn::LoadU(d, columns[c] + row);
        if constexpr (Sums) sum = hn::MulAdd(entries, hn::Set(d, scales[c]), sum);
        if constexpr (Dots) products[c] = hn::MulAdd(entries, x, products[c]);
      }
      if constexpr (Sums) hn::StoreU(sum, d, sums + row);
    }
    T totals[Width];
    GRAMIAN_UNROLL
    for (std::size_t c = 0; c < Width; ++c) totals[c] = hn::GetLane(hn::SumOfLanes(d, products[c]));
    for (std::size_t row = whole; row < matrix.rows; ++row) {
      T sum = 0;
      for (std::size_t c = 0; c < Width; ++c) {
        sum += columns[c][row] * scales[c];
        if constexpr (Dots) totals[c] += columns[c][row] * vector[row];
      }
      if constexpr (Sums) sums[row] += sum;
    }
    for (std::size_t c = 0; Dots && c < Width; ++c) dots[first + c] += factor * totals[c];
  }

  template <bool Sums, bool Dots>
  static HWY_INLINE void read_matrix(T* sums, T* dots, T factor, ReadView<T> matrix,
                                     const T* weights, const T* vector) {
    constexpr std::size_t width = 2 * patch_vectors;
    if (matrix.empty()) return;
    std::size_t c = 0;
    for (; c + width <= matrix.columns; c += width)
      read_columns<Sums, Dots, width>(sums, dots, factor, matrix, c, weights, vector);
    for (; c < matrix.columns; ++c)
      read_columns<Sums, Dots, 1>(sums, dots, factor, matrix, c, weights, vector);
  }

  static void add_columns(T* sums, T factor, ReadView<T> matrix, const T* weights) {
    read_matrix<true, false>(sums, nullptr, factor, matrix, weights, nullptr);
  }

  static void add_dots(T* dots, T factor, ReadView<T> matrix, const T* vector) {
    read_matrix<false, true>(nullptr, dots, factor, matrix, nullptr, vector);
  }

  static void add_columns_and_dots(T* sums, T* dots, ReadView<T> matrix, const T* weights,
                                   const T* vector) {
    read_matrix<true, true>(sums, dots, 1, matrix, weights, vector);
  }

  static void substitute(MatrixView<T> sides, ReadView<T> lower, bool backward) {
    constexpr std::size_t vectors = 4;
    constexpr std::size_t height = vectors * lanes;
    const Tag d;
    const std::size_t size = lower.rows;
    // In the opposite order of the unknowns, the backward substitution is a forward one.
    const auto place = [&](std::size_t j) { return backward ? size - 1 - j : j; };
    T triangle[most_substituted][most_substituted];
    for (std::size_t j = 0; j < size; ++j) {
      for (std::size_t k = 0; k < j; ++k)
        triangle[j][k] = backward ? lower(place(k), place(j)) : lower(j, k);
      triangle[j][j] = 1 / lower(place(j), place(j));
    }
    HWY_ALIGN T unknowns[most_substituted][height] = {};
    for (std::size_t row = 0; row < sides.rows; row += height) {
      const std::size_t count = std::min(height, sides.rows - row);
      const bool whole = count == height && sides.row_step == 1;
      for (std::size_t j = 0; j < size; ++j) {
        if (whole) copy_vectors<height>(&sides(row, place(j)), unknowns[j]);
        for (std::size_t r = 0; !whole && r < count; ++r) unknowns[j][r] = sides(row + r, place(j));
      }
      for (std::size_t j = 0; j < size; ++j) {
        Vector rest[vectors];
        GRAMIAN_UNROLL
        for (std::size_t v = 0; v < vectors; ++v) rest[v] = hn::Load(d, unknowns[j] + v * lanes);
        for (std::size_t k = 0; k < j; ++k) {
          const Vector entry = hn::Set(d, triangle[j][k]);
          GRAMIAN_UNROLL
          for (std::size_t v = 0; v < vectors; ++v)
            rest[v] = hn::NegMulAdd(hn::Load(d, unknowns[k] + v * lanes), entry, rest[v]);
        }
        GRAMIAN_UNROLL
        for (std::size_t v = 0; v < vectors; ++v)
          hn::Store(hn::Mul(rest[v], hn::Set(d, triangle[j][j])), d, unknowns[j] + v * lanes);
      }
      for (std::size_t j = 0; j < size; ++j) {
        if (whole) copy_vectors<height>(unknowns[j], &sides(row, place(j)));
        for (std::size_t r = 0; !whole && r < count; ++r) sides(row + r, place(j)) = unknowns[j][r];
      }
    }
  }

  static const MatrixOps<T>* table() {
    static constexpr MatrixOps<T> loops = {
        lanes,       patch_rows, pack_strips,          add_patch<>,
        add_columns, add_dots,   add_columns_and_dots, substitute};
    return &loops;
  }
};

const MatrixOps<float>* float_matrix_ops() { return MatrixLoops<float>::table(); }
const MatrixOps<double>* double_matrix_ops() { return MatrixLoops<double>::table(); }

}  // namespace
}  // namespace gramian::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gramian {

HWY_EXPORT(float_matrix_ops);
HWY_EXPORT(double_matrix_ops);

template <>
const MatrixOps<float>& matrix_ops<float>() {
  return *HWY_DYNAMIC_DISPATCH(float_matrix_ops)();
}

template <>
const MatrixOps<double>& matrix_ops<double>() {
  return *HWY_DYNAMIC_DISPATCH(double_matrix_ops)();
}

}  // namespace gramian
#endif
