#include "gram/cpu/decay_ops.h"

#include "base/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gram/cpu/decay_ops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "gram/cpu/strips-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gramian::HWY_NAMESPACE {

/// The sums of products of `Height` rows and `Width` vectors of columns, in registers. GCC keeps a
/// const Patch in memory instead, which is twice as slow.
template <class T, std::size_t Height, std::size_t Width>
class Patch {
 public:
  static constexpr std::size_t columns = Width * lanes<T>;

  HWY_INLINE Patch(const ProductOperands<T>& in, const TileRow<T>* rows, std::size_t column) {
    GRAMIAN_UNROLL
    for (std::size_t r = 0; r < Height; ++r) {
      GRAMIAN_UNROLL
      for (std::size_t v = 0; v < Width; ++v) {
        sums[r][v] =
            hn::Add(hn::Set(d, rows[r].term), hn::Load(d, in.column_terms + column + v * lanes<T>));
      }
    }
    // Dense rows meet columns in strips, and sparse rows meet them in whole panels.
    const bool dense = rows[0].slots == nullptr;
    const std::size_t within = dense ? 0 : column % panel_width;
    const T* values = in.column_values + (column - within) * in.depth + within;
    add_leading(rows, in.leading, values, dense ? strip_width<T> : panel_width,
                dense ? in.depth * strip_width<T> : strip_width<T>);
    if (!dense) add_scattered(rows, in.leading, values);
  }

  Vector<T> sums[Height][Width];

 private:
  static constexpr Tag<T> d = {};

  HWY_INLINE void add_leading(const TileRow<T>* rows, std::size_t count, const T* values,
                              std::size_t next_feature, std::size_t next_strip) {
    for (std::size_t k = 0; k < count; ++k, values += next_feature) {
      Vector<T> z[Width];
      GRAMIAN_UNROLL
      for (std::size_t v = 0; v < Width; ++v) {
        z[v] = hn::Load(d, values + v / 2 * next_strip + v % 2 * lanes<T>);
      }
      GRAMIAN_UNROLL
      for (std::size_t r = 0; r < Height; ++r) {
        const auto x = hn::Set(d, rows[r].values[k]);
        GRAMIAN_UNROLL
        for (std::size_t v = 0; v < Width; ++v) sums[r][v] = hn::MulAdd(x, z[v], sums[r][v]);
      }
    }
  }

  /// The rows take turns, so that no multiply-add has to wait for the one before it.
  HWY_INLINE void add_scattered(const TileRow<T>* rows, std::size_t first, const T* panel) {
    std::size_t end = 0;
    GRAMIAN_UNROLL
    for (std::size_t r = 0; r < Height; ++r) end = std::max<std::size_t>(end, rows[r].in_panels);
    for (std::size_t k = first; k < end; ++k) {
      GRAMIAN_UNROLL
      for (std::size_t r = 0; r < Height; ++r) {
        if (k >= rows[r].in_panels) continue;
        const auto x = hn::Set(d, rows[r].values[k]);
        const T* z = panel + rows[r].slots[k] * panel_width;
        GRAMIAN_UNROLL
        for (std::size_t v = 0; v < Width; ++v) {
          sums[r][v] = hn::MulAdd(x, hn::Load(d, z + v * lanes<T>), sums[r][v]);
        }
      }
    }
  }
};

template <class T, std::size_t Height, std::size_t Width>
HWY_INLINE void store_rows(const DecayTile<T>& tile, std::size_t begin, std::size_t end,
                           T* const* out, std::size_t offset) {
  const Decay<T> decay(tile.rate);
  for (std::size_t column = 0; column < tile.columns; column += Width * lanes<T>) {
    for (std::size_t row = begin; row < end; row += Height) {
      Patch<T, Height, Width> patch(tile.operands, tile.operands.rows + row, column);
      GRAMIAN_UNROLL
      for (std::size_t r = 0; r < Height; ++r) {
        T* to = out[row + r] + offset + column;
        GRAMIAN_UNROLL
        for (std::size_t v = 0; v < Width; ++v) {
          hn::StoreU(decay(patch.sums[r][v]), Tag<T>(), to + v * lanes<T>);
        }
      }
    }
  }
}

template <class T>
void store_decayed(const DecayTile<T>& source, T* const* out, std::size_t offset) {
  const DecayTile<T> tile = source;  // A local copy cannot alias the output.
  const std::size_t grouped = tile.rows - tile.rows % rows_per_group;
  if (grouped > 0) store_rows<T, rows_per_group, patch_vectors>(tile, 0, grouped, out, offset);
  if (grouped < tile.rows) store_rows<T, 1, row_vectors<T>>(tile, grouped, tile.rows, out, offset);
}

/// Fills up a last group of rows with copies of its first.
template <class T>
std::array<TileRow<T>, rows_per_group> last_group(const DecayTile<T>& tile) {
  const std::size_t first = (tile.rows - 1) / rows_per_group * rows_per_group;
  std::array<TileRow<T>, rows_per_group> group;
  for (std::size_t r = 0; r < rows_per_group; ++r) {
    group[r] = tile.operands.rows[first + r < tile.rows ? first + r : first];
  }
  return group;
}

template <class T>
void sum_decayed_rows(const DecayTile<T>& source, const T* coefficients, double* out) {
  using Group = Patch<T, rows_per_group, patch_vectors>;
  const Tag<T> d;
  const DecayTile<T> tile = source;
  const Decay<T> decay(tile.rate);
  const std::size_t grouped = tile.rows - tile.rows % rows_per_group;
  const auto last_rows = last_group(tile);
  T last_coefficients[rows_per_group] = {};
  std::copy(coefficients + grouped, coefficients + tile.rows, last_coefficients);
  for (std::size_t column = 0; column < tile.columns; column += Group::columns) {
    Vector<T> totals[patch_vectors];
    GRAMIAN_UNROLL
    for (auto& total : totals) total = hn::Zero(d);
    for (std::size_t row = 0; row < tile.rows; row += rows_per_group) {
      const bool whole = row < grouped;
      Group patch(tile.operands, whole ? tile.operands.rows + row : last_rows.data(), column);
      const T* factors = whole ? coefficients + row : last_coefficients;
      GRAMIAN_UNROLL
      for (std::size_t v = 0; v < patch_vectors; ++v) {
        auto sum = hn::Zero(d);
        GRAMIAN_UNROLL
        for (std::size_t r = 0; r < rows_per_group; ++r) {
          sum = hn::MulAdd(hn::Set(d, factors[r]), decay(patch.sums[r][v]), sum);
        }
        totals[v] = hn::Add(totals[v], sum);
      }
    }
    add_to_doubles<T>(totals, out + column);
  }
}

template <class T, std::size_t Height, std::size_t Width>
HWY_INLINE void dot_rows(const DecayTile<T>& tile, std::size_t row, std::array<const T*, 2> weights,
                         std::array<double*, 2> out, std::size_t stride) {
  const Tag<T> d;
  const Decay<T> decay(tile.rate);
  Vector<T> dots[Height][2];
  GRAMIAN_UNROLL
  for (auto& pair : dots) pair[0] = pair[1] = hn::Zero(d);
  for (std::size_t column = 0; column < tile.columns; column += Width * lanes<T>) {
    Patch<T, Height, Width> patch(tile.operands, tile.operands.rows + row, column);
    GRAMIAN_UNROLL
    for (std::size_t v = 0; v < Width; ++v) {
      const auto first = hn::LoadU(d, weights[0] + column + v * lanes<T>);
      const auto second = hn::LoadU(d, weights[1] + column + v * lanes<T>);
      GRAMIAN_UNROLL
      for (std::size_t r = 0; r < Height; ++r) {
        const auto entry = decay(patch.sums[r][v]);
        dots[r][0] = hn::MulAdd(first, entry, dots[r][0]);
        dots[r][1] = hn::MulAdd(second, entry, dots[r][1]);
      }
    }
  }
  GRAMIAN_UNROLL
  for (std::size_t r = 0; r < Height; ++r) {
    out[0][(row + r) * stride] += hn::GetLane(hn::SumOfLanes(d, dots[r][0]));
    if (out[1] != nullptr) out[1][(row + r) * stride] += hn::GetLane(hn::SumOfLanes(d, dots[r][1]));
  }
}

template <class T>
void dot_decayed_rows(const DecayTile<T>& source, std::array<const T*, 2> weights,
                      std::array<double*, 2> out, std::size_t stride) {
  const DecayTile<T> tile = source;
  std::size_t row = 0;
  for (; row + rows_per_group <= tile.rows; row += rows_per_group) {
    dot_rows<T, rows_per_group, patch_vectors>(tile, row, weights, out, stride);
  }
  for (; row < tile.rows; ++row) dot_rows<T, 1, row_vectors<T>>(tile, row, weights, out, stride);
}

template <class T>
constexpr DecayOps<T> decay_loops = {patch_vectors == row_vectors<T>, store_decayed<T>,
                                     sum_decayed_rows<T>, dot_decayed_rows<T>};

const DecayOps<float>* float_decay_ops() { return &decay_loops<float>; }
const DecayOps<double>* double_decay_ops() { return &decay_loops<double>; }

}  // namespace gramian::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gramian {

HWY_EXPORT(float_decay_ops);
HWY_EXPORT(double_decay_ops);

template <>
const DecayOps<float>& decay_ops<float>() {
  return *HWY_DYNAMIC_DISPATCH(float_decay_ops)();
}

template <>
const DecayOps<double>& decay_ops<double>() {
  return *HWY_DYNAMIC_DISPATCH(double_decay_ops)();
}

}  // namespace gramian
#endif
