#include "gram/cpu/tile_ops.h"

#include <cmath>

#include "base/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gram/cpu/tile_ops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "gram/cpu/tile_math-inl.h"
#include "gram/cpu/tile_products-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gramian::HWY_NAMESPACE {

template <class T>
struct Power {
  Vector<T> a;
  Vector<T> b;
  unsigned degree;
  HWY_INLINE Vector<T> operator()(Vector<T> x) const {
    return power<T>(hn::MulAdd(a, x, b), degree);
  }
};

template <class T>
struct Tanh {
  Vector<T> a;
  Vector<T> b;
  HWY_INLINE Vector<T> operator()(Vector<T> x) const { return tanh<T>(hn::MulAdd(a, x, b)); }
};

template <class T>
struct Exp {
  HWY_INLINE Vector<T> operator()(Vector<T> x) const {
    constexpr double limit = (std::numeric_limits<T>::max_exponent - 3) * std::numbers::ln2;
    const auto within = hn::Min(hn::Max(x, splat<T>(-limit)), splat<T>(limit));
    const auto value = Exp2<T>(within, splat<T>(std::numbers::log2e)).value();
    // Overflow, and NaN, must stay visible.
    return hn::IfThenElse(hn::Le(x, splat<T>(limit)), value, splat<T>(HUGE_VAL));
  }
};

template <class T>
struct Matern {
  Vector<T> a;
  Vector<T> linear;
  Vector<T> quadratic;
  HWY_INLINE Vector<T> operator()(Vector<T> x) const {
    // Beyond this the decay has levelled off, and must not be multiplied up again.
    const auto far = splat<T>(sizeof(T) == sizeof(float) ? 42 : 700);
    const auto r = hn::Min(hn::Sqrt(hn::Max(hn::Mul(a, x), splat<T>(0))), far);
    return hn::Mul(hn::MulAdd(hn::MulAdd(quadratic, r, linear), r, splat<T>(1)), Decay<T>(1)(r));
  }
};

template <class T, class Map>
HWY_INLINE void map_entries(const Map& map, const T* x, T* out, std::size_t count) {
  const Tag<T> d;
  constexpr std::size_t width = 4;
  for (std::size_t i = 0; i < count; i += width * lanes<T>) {
    Vector<T> values[width];
    GRAMIAN_UNROLL
    for (std::size_t v = 0; v < width; ++v) values[v] = map(hn::Load(d, x + i + v * lanes<T>));
    GRAMIAN_UNROLL
    for (std::size_t v = 0; v < width; ++v) hn::Store(values[v], d, out + i + v * lanes<T>);
  }
}

template <class T>
void apply(const Step& step, const T* x, const T* y, T* out, std::size_t count) {
  const Tag<T> d;
  const auto a = splat<T>(step.a);
  const auto b = splat<T>(step.b);
  switch (step.kind) {
    case StepKind::constant:
      std::fill_n(out, count, static_cast<T>(step.b));
      return;
    case StepKind::power:
      // The usual degrees are spelled out so that their loops are unrolled.
      if (step.degree == 1) return map_entries(Power<T>{a, b, 1}, x, out, count);
      if (step.degree == 2) return map_entries(Power<T>{a, b, 2}, x, out, count);
      if (step.degree == 3) return map_entries(Power<T>{a, b, 3}, x, out, count);
      return map_entries(Power<T>{a, b, step.degree}, x, out, count);
    case StepKind::decay:
      return map_entries(Decay<T>(step.a), x, out, count);
    case StepKind::exp:
      return map_entries(Exp<T>(), x, out, count);
    case StepKind::matern:
      return map_entries(
          Matern<T>{a, splat<T>(step.degree > 0 ? 1 : 0), splat<T>(step.degree > 1 ? 1.0 / 3 : 0)},
          x, out, count);
    case StepKind::tanh:
      return map_entries(Tanh<T>{a, b}, x, out, count);
    case StepKind::add:
      for (std::size_t i = 0; i < count; i += lanes<T>) {
        hn::Store(hn::MulAdd(a, hn::Load(d, x + i), hn::Load(d, y + i)), d, out + i);
      }
      return;
    case StepKind::multiply:
    case StepKind::rescale:
      for (std::size_t i = 0; i < count; i += lanes<T>) {
        hn::Store(hn::Mul(hn::Load(d, x + i), hn::Load(d, y + i)), d, out + i);
      }
      return;
  }
}

template <class T>
void store(Tile<T> tile, T* const* out, std::size_t offset) {
  const Tag<T> d;
  for (std::size_t r = 0; r < tile.rows; ++r) {
    const T* from = tile.row(r);
    T* to = out[r] + offset;
    for (std::size_t c = 0; c < tile.columns; c += 4 * lanes<T>) {
      GRAMIAN_UNROLL
      for (std::size_t v = 0; v < 4; ++v) {
        hn::StoreU(hn::Load(d, from + c + v * lanes<T>), d, to + c + v * lanes<T>);
      }
    }
  }
}

template <class T>
void add_rows(const T* const* rows, const T* coefficients, std::size_t count, std::size_t width,
              double* out) {
  const Tag<T> d;
  // A few rows at a time over a long stretch, because the prefetcher follows only a few streams.
  constexpr std::size_t stretch = 2048;
  constexpr std::size_t streams = rows_per_group;
  HWY_ALIGN T sums[stretch];
  for (std::size_t begin = 0; begin < width; begin += stretch) {
    const std::size_t size = std::min(stretch, width - begin);
    std::fill_n(sums, size, T{0});
    for (std::size_t first = 0; first < count; first += streams) {
      const T* from[streams];
      Vector<T> factor[streams];
      GRAMIAN_UNROLL
      for (std::size_t s = 0; s < streams; ++s) {
        const bool present = first + s < count;
        from[s] = rows[present ? first + s : first] + begin;
        factor[s] = hn::Set(d, present ? coefficients[first + s] : T{0});
      }
      for (std::size_t c = 0; c < size; c += lanes<T>) {
        auto sum = hn::Zero(d);
        GRAMIAN_UNROLL
        for (std::size_t s = 0; s < streams; ++s) {
          sum = hn::MulAdd(factor[s], hn::LoadU(d, from[s] + c), sum);
        }
        hn::Store(hn::Add(sum, hn::Load(d, sums + c)), d, sums + c);
      }
    }
    for (std::size_t c = 0; c < size; ++c) out[begin + c] += sums[c];
  }
}

template <class T>
void add_decayed_rows(double rate, Tile<T> tile, const T* coefficients, double* out) {
  const Tag<T> d;
  const Decay<T> decay(rate);
  constexpr std::size_t width = 4;
  for (std::size_t c = 0; c < tile.columns; c += width * lanes<T>) {
    Vector<T> sums[width];
    GRAMIAN_UNROLL
    for (auto& sum : sums) sum = hn::Zero(d);
    for (std::size_t first = 0; first < tile.rows; first += rows_per_group) {
      Vector<T> group[width];
      GRAMIAN_UNROLL
      for (auto& sum : group) sum = hn::Zero(d);
      for (std::size_t r = first; r < std::min(tile.rows, first + rows_per_group); ++r) {
        const auto factor = hn::Set(d, coefficients[r]);
        const T* x = tile.row(r) + c;
        GRAMIAN_UNROLL
        for (std::size_t v = 0; v < width; ++v) {
          group[v] = hn::MulAdd(factor, decay(hn::Load(d, x + v * lanes<T>)), group[v]);
        }
      }
      GRAMIAN_UNROLL
      for (std::size_t v = 0; v < width; ++v) sums[v] = hn::Add(sums[v], group[v]);
    }
    add_to_doubles<T>(sums, out + c);
  }
}

template <class T, std::size_t Height>
HWY_INLINE void add_dots(const T* rows, std::size_t row_stride, const T* weights, std::size_t size,
                         double* out, std::size_t stride) {
  const Tag<T> d;
  Vector<T> sums[Height];
  GRAMIAN_UNROLL
  for (auto& sum : sums) sum = hn::Zero(d);
  for (std::size_t c = 0; c < size; c += lanes<T>) {
    const auto weight = hn::LoadU(d, weights + c);
    GRAMIAN_UNROLL
    for (std::size_t r = 0; r < Height; ++r) {
      sums[r] = hn::MulAdd(weight, hn::Load(d, rows + r * row_stride + c), sums[r]);
    }
  }
  GRAMIAN_UNROLL
  for (std::size_t r = 0; r < Height; ++r) {
    out[r * stride] += hn::GetLane(hn::SumOfLanes(d, sums[r]));
  }
}

template <class T>
void add_row_dots(Tile<T> tile, std::size_t first, const T* weights, std::size_t size, double* out,
                  std::size_t stride) {
  constexpr std::size_t height = 8;
  std::size_t r = 0;
  for (; r + height <= tile.rows; r += height) {
    add_dots<T, height>(tile.row(r) + first, tile.columns, weights, size, out + r * stride, stride);
  }
  for (; r < tile.rows; ++r) {
    add_dots<T, 1>(tile.row(r) + first, tile.columns, weights, size, out + r * stride, stride);
  }
}

template <class T>
T dot(const T* x, const T* y, std::size_t size) {
  const Tag<T> d;
  Vector<T> sums[2] = {hn::Zero(d), hn::Zero(d)};
  std::size_t k = 0;
  for (; k + 2 * lanes<T> <= size; k += 2 * lanes<T>) {
    sums[0] = hn::MulAdd(hn::LoadU(d, x + k), hn::LoadU(d, y + k), sums[0]);
    sums[1] = hn::MulAdd(hn::LoadU(d, x + k + lanes<T>), hn::LoadU(d, y + k + lanes<T>), sums[1]);
  }
  for (; k < size; k += lanes<T>) {
    const auto terms = hn::Mul(hn::LoadU(d, x + k), hn::LoadU(d, y + k));
    sums[0] =
        hn::Add(sums[0], hn::IfThenElseZero(hn::FirstN(d, std::min(size - k, lanes<T>)), terms));
  }
  return hn::GetLane(hn::SumOfLanes(d, hn::Add(sums[0], sums[1])));
}

template <class T>
constexpr TileOps<T> ops = {
    lanes<T>, pack_scaled_strips<T>, dense_measure<T>,    sparse_measure<T>, apply<T>,
    store<T>, add_rows<T>,           add_decayed_rows<T>, add_row_dots<T>,   dot<T>};

const TileOps<float>* float_ops() { return &ops<float>; }
const TileOps<double>* double_ops() { return &ops<double>; }

}  // namespace gramian::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gramian {

HWY_EXPORT(float_ops);
HWY_EXPORT(double_ops);

template <>
const TileOps<float>& tile_ops<float>() {
  return *HWY_DYNAMIC_DISPATCH(float_ops)();
}

template <>
const TileOps<double>& tile_ops<double>() {
  return *HWY_DYNAMIC_DISPATCH(double_ops)();
}

}  // namespace gramian
#endif
