#include "linalg/product.h"

#include <algorithm>
#include <cstring>
#include <utility>

#ifdef __SSE__
#include <xmmintrin.h>
#endif

#include "base/buffer.h"
#include "linalg/matrix_ops.h"

namespace gramian {
namespace {

/// So many terms are summed in registers at a time. Six columns of this depth stay in the
/// first-level cache.
constexpr std::size_t block_depth = 256;
/// A block of the left matrix takes 256 KB, which stays in the second-level cache.
template <class T>
constexpr std::size_t block_rows = 1024 / sizeof(T);
constexpr std::size_t block_columns = 96 * patch_columns;

/// If the product has so few columns, packing the left matrix takes longer than it saves. The same
/// holds for so few rows and the right matrix.
constexpr std::size_t most_columns_in_place = 2 * patch_columns;
constexpr std::size_t most_rows_in_place = 64;

/// While this lives, the thread takes results below the normal range as zero. The factor of a
/// narrow kernel is full of them in float, and some x86 processors are very slow to compute them.
template <class T>
class FlushTinyFloats {
#ifdef __SSE__
 public:
  FlushTinyFloats() {
    if (std::is_same_v<T, float>) _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
  }
  ~FlushTinyFloats() {
    if (std::is_same_v<T, float>) _MM_SET_FLUSH_ZERO_MODE(before_);
  }
  FlushTinyFloats(const FlushTinyFloats&) = delete;
  FlushTinyFloats& operator=(const FlushTinyFloats&) = delete;

 private:
  unsigned before_ = _MM_GET_FLUSH_ZERO_MODE();
#endif
};

/// From one strip of packed columns to the next. The gap keeps the strips from competing for the
/// same sets of the cache while they are written.
constexpr std::size_t column_strip_step = (block_depth + 4) * patch_columns;

/// Copies a matrix with a column step of 1 in strips of `patch_columns` columns.
template <class T>
void pack_column_strips(ReadView<T> matrix, T* strips) {
  const std::size_t whole = matrix.columns / patch_columns * patch_columns;
  for (std::size_t k = 0; k < matrix.rows; ++k) {
    const T* from = &matrix(k, 0);
    T* to = strips + k * patch_columns;
    const T* ahead = &matrix(std::min(k + 4, matrix.rows - 1), 0);
    for (std::size_t c = 0; c < whole; c += 64 / sizeof(T)) __builtin_prefetch(ahead + c);
    for (std::size_t c = 0; c < whole; c += patch_columns, to += column_strip_step)
      std::memcpy(to, from + c, patch_columns * sizeof(T));
    for (std::size_t c = whole; c < matrix.columns; ++c) *to++ = from[c];
  }
}

/// Requires that `out` has a row step of 1.
template <class T>
void add_blocked_product(MatrixView<T> out, T factor, ReadView<T> left, ReadView<T> right,
                         bool only_lower) {
  [[maybe_unused]] const FlushTinyFloats<T> flush;
  const MatrixOps<T>& ops = matrix_ops<T>();
  const std::size_t strip = ops.patch_rows;
  const bool is_compact = left.column_step * sizeof(T) <= 512;
  const bool packs_left =
      left.row_step != 1 || (!is_compact && out.columns > most_columns_in_place);
  const bool packs_right = right.row_step != 1 && out.rows > most_rows_in_place;
  const std::size_t most_depth = std::min(block_depth, left.columns);
  const std::size_t left_size = round_up(std::min(block_rows<T>, out.rows), strip) * most_depth;
  const std::size_t right_size =
      packs_right
          ? divide_up(std::min(block_columns, out.columns), patch_columns) * column_strip_step
          : 0;
  const Buffer<T> packed(left_size + right_size);
  T* const packed_right = packed.data() + left_size;

  const auto add_block = [&](std::size_t top, std::size_t first, ReadView<T> a, ReadView<T> b) {
    const std::size_t depth = a.columns;
    // A last strip that ends within a vector is always packed, since it is read in whole vectors.
    const std::size_t whole = a.rows % ops.lanes == 0 ? a.rows : a.rows / strip * strip;
    const std::size_t in_place = packs_left ? 0 : whole;
    ops.pack_strips(a.row_range(in_place, a.rows), packed.data());
    for (std::size_t c = 0; c < b.columns; c += patch_columns) {
      const std::size_t width = std::min(patch_columns, b.columns - c);
      const ReadView<T> columns =
          packs_right ? ReadView<T>{packed_right + c / patch_columns * column_strip_step, depth,
                                    width, patch_columns, 1}
                      : b.column_range(c, c + width);
      for (std::size_t r = 0; r < a.rows; r += strip) {
        const std::size_t height = std::min(strip, a.rows - r);
        if (only_lower && top + r + height <= first + c) continue;
        const ReadView<T> rows =
            r < in_place ? a.row_range(r, r + height)
                         : ReadView<T>{&packed[(r - in_place) * depth], strip, depth, 1, strip};
        ops.add_patch(out.block(top + r, first + c, height, width), factor, rows, columns);
      }
    }
  };
  for (std::size_t first = 0; first < out.columns; first += block_columns) {
    const std::size_t width = std::min(block_columns, out.columns - first);
    for (std::size_t k = 0; k < left.columns; k += block_depth) {
      const std::size_t depth = std::min(block_depth, left.columns - k);
      const ReadView<T> b = right.block(k, first, depth, width);
      if (packs_right) pack_column_strips<T>(b, packed_right);
      for (std::size_t top = 0; top < out.rows; top += block_rows<T>) {
        const std::size_t height = std::min(block_rows<T>, out.rows - top);
        add_block(top, first, left.block(top, k, height, depth), b);
      }
    }
  }
}

/// add_product() where `out` and `right` are single columns, whose entries may lie apart.
template <class T>
void add_vector_product(MatrixView<T> out, T factor, ReadView<T> left, ReadView<T> right) {
  const auto multiply = [&](T* sums, const T* vector) {
    if (left.row_step == 1 && (left.rows > 1 || left.column_step != 1)) {
      matrix_ops<T>().add_columns(sums, factor, left, vector);
    } else {
      matrix_ops<T>().add_dots(sums, factor, left.transposed(), vector);
    }
  };
  if (out.row_step == 1 && right.row_step == 1) return multiply(out.data, right.data);
  const Buffer<T> copies(out.rows + right.rows);
  for (std::size_t r = 0; r < out.rows; ++r) copies[r] = out(r, 0);
  for (std::size_t k = 0; k < right.rows; ++k) copies[out.rows + k] = right(k, 0);
  multiply(copies.data(), &copies[out.rows]);
  for (std::size_t r = 0; r < out.rows; ++r) out(r, 0) = copies[r];
}

}  // namespace

template <class T>
void add_product(MatrixView<T> out, std::type_identity_t<T> factor, ReadView<T> left,
                 ReadView<T> right) {
  if (out.empty() || left.empty()) return;
  if (out.columns > 1 && (out.rows == 1 || out.row_step != 1)) {
    out = out.transposed();
    left = std::exchange(right, left.transposed()).transposed();
  }
  if (out.columns == 1) return add_vector_product<T>(out, factor, left, right);
  add_blocked_product<T>(out, factor, left, right, false);
}

template <class T>
void add_product(MatrixView<T> out, std::type_identity_t<T> factor, ReadView<T> left,
                 ReadView<T> right, const Runtime& runtime) {
  if (out.empty() || left.empty()) return;
  // Large tiles spend the least on packing. They are halved until there are enough to share out,
  // unless a tile would then not repay waking a thread. The thread count has no say in this.
  constexpr std::size_t enough_tiles = 16;
  constexpr std::size_t least_side = 64;
  constexpr std::size_t least_tile_cost = 1 << 21;
  // A product with fewer vectors than this is limited by reading the matrix.
  constexpr std::size_t least_counted_side = 8;
  std::size_t height = 512;
  std::size_t width = 512;
  const auto tiles = [&] { return divide_up(out.rows, height) * divide_up(out.columns, width); };
  const auto counted = [&](std::size_t side) { return std::max(side, least_counted_side); };
  const std::size_t cost = counted(out.rows) * counted(out.columns) * left.columns;
  if (cost <= least_tile_cost) return add_product(out, factor, left, right);
  while (tiles() < std::min(enough_tiles, cost / least_tile_cost)) {
    std::size_t& longer =
        std::min(height, out.rows) > std::min(width, out.columns) ? height : width;
    if (longer <= least_side) break;
    longer /= 2;
  }
  // A long sum is cut too, so that a stop request is seen promptly.
  const std::size_t depth = 16 * block_depth;
  const std::size_t down = divide_up(out.rows, height);
  runtime.for_each(tiles(), [&](std::size_t tile) {
    const std::size_t row = tile % down * height;
    const std::size_t column = tile / down * width;
    const MatrixView<T> part = out.block(row, column, std::min(height, out.rows - row),
                                         std::min(width, out.columns - column));
    for (std::size_t k = 0; k < left.columns; k += depth) {
      runtime.check_stop();
      const std::size_t terms = std::min(depth, left.columns - k);
      add_product(part, factor, left.block(row, k, part.rows, terms),
                  right.block(k, column, terms, part.columns));
    }
  });
}

template <class T>
void add_lower_square(MatrixView<T> out, std::type_identity_t<T> factor, ReadView<T> rows) {
  if (!rows.empty()) add_blocked_product<T>(out, factor, rows, rows.transposed(), true);
}

template void add_product(MatrixView<float>, float, ReadView<float>, ReadView<float>);
template void add_product(MatrixView<double>, double, ReadView<double>, ReadView<double>);
template void add_product(MatrixView<float>, float, ReadView<float>, ReadView<float>,
                          const Runtime&);
template void add_product(MatrixView<double>, double, ReadView<double>, ReadView<double>,
                          const Runtime&);
template void add_lower_square(MatrixView<float>, float, ReadView<float>);
template void add_lower_square(MatrixView<double>, double, ReadView<double>);

}  // namespace gramian
