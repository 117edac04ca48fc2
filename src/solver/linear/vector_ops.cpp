#include "solver/linear/vector_ops.h"

#include <bit>
#include <cstdint>

#include "base/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "solver/linear/vector_ops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gramian::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Wide = hn::ScalableTag<double>;
using Single = hn::CappedTag<double, 1>;
constexpr std::size_t lanes = hn::MaxLanes(Wide());

/// So many rows share each load of the vector that they meet.
constexpr std::size_t rows_at_once = 4;

template <class D>
HWY_INLINE auto load(D d, const double* values) {
  return hn::LoadU(d, values);
}

template <class D>
HWY_INLINE auto load(D d, const float* values) {
  return hn::PromoteTo(d, hn::LoadU(hn::Rebind<float, D>(), values));
}

template <class D, class V>
HWY_INLINE double total(D d, V sums) {
  return hn::GetLane(hn::SumOfLanes(d, sums));
}

/// Requires at least a vector of columns. The last vector overlaps the one before it, so that
/// nothing is read past the end of a row.
template <std::size_t Count, class D, class T>
HWY_INLINE void dots_of(D d, const T* values, const DenseView& view, const Index* rows,
                        const double* vector, double* out) {
  const std::size_t step = hn::Lanes(d);
  const T* starts[Count];
  hn::Vec<D> sums[Count][2];
  GRAMIAN_UNROLL for (std::size_t r = 0; r < Count; ++r) {
    starts[r] = values + static_cast<std::size_t>(view.ids[rows[r]]) * view.columns;
    sums[r][0] = sums[r][1] = hn::Zero(d);
  }
  std::size_t c = 0;
  for (; c + 2 * step <= view.columns; c += 2 * step) {
    GRAMIAN_UNROLL for (std::size_t half = 0; half < 2; ++half) {
      const std::size_t at = c + half * step;
      const auto centre = load(d, view.centre + at);
      const auto factors = load(d, vector + at);
      GRAMIAN_UNROLL for (std::size_t r = 0; r < Count; ++r) {
        sums[r][half] =
            hn::MulAdd(hn::Sub(load(d, starts[r] + at), centre), factors, sums[r][half]);
      }
    }
  }
  for (; c < view.columns; c += step) {
    const std::size_t at = HWY_MIN(c, view.columns - step);
    const auto centre = load(d, view.centre + at);
    const auto factors = hn::IfThenZeroElse(hn::FirstN(d, c - at), load(d, vector + at));
    GRAMIAN_UNROLL for (std::size_t r = 0; r < Count; ++r) {
      sums[r][0] = hn::MulAdd(hn::Sub(load(d, starts[r] + at), centre), factors, sums[r][0]);
    }
  }
  GRAMIAN_UNROLL for (std::size_t r = 0; r < Count; ++r) {
    out[r] = total(d, hn::Add(sums[r][0], sums[r][1]));
  }
}

/// Has the requirement of dots_of().
template <std::size_t Count, class D, class T>
HWY_INLINE void add_rows_of(D d, const T* values, const DenseView& view, const Index* rows,
                            const double* factors, double* out) {
  const std::size_t step = hn::Lanes(d);
  const std::size_t last = view.columns - step;
  const double* centres = view.centre;
  const T* starts[Count];
  hn::Vec<D> multiples[Count];
  GRAMIAN_UNROLL for (std::size_t r = 0; r < Count; ++r) {
    starts[r] = values + static_cast<std::size_t>(view.ids[rows[r]]) * view.columns;
    multiples[r] = hn::Set(d, factors[r]);
  }
  // The last vector is read before any store, so its overlap is not added twice.
  auto tail = load(d, out + last);
  GRAMIAN_UNROLL for (std::size_t r = 0; r < Count; ++r) {
    const auto row = hn::Sub(load(d, starts[r] + last), load(d, centres + last));
    tail = hn::MulAdd(row, multiples[r], tail);
  }
  for (std::size_t c = 0; c < last; c += step) {
    const auto centre = load(d, centres + c);
    auto sum = load(d, out + c);
    GRAMIAN_UNROLL for (std::size_t r = 0; r < Count; ++r) {
      sum = hn::MulAdd(hn::Sub(load(d, starts[r] + c), centre), multiples[r], sum);
    }
    hn::StoreU(sum, d, out + c);
  }
  hn::StoreU(tail, d, out + last);
}

template <class D, class T>
void all_dots(D d, const T* values, const DenseView& view, std::span<const Index> rows,
              const double* vector, double* out) {
  std::size_t k = 0;
  for (; k + rows_at_once <= rows.size(); k += rows_at_once)
    dots_of<rows_at_once>(d, values, view, &rows[k], vector, out + k);
  for (; k < rows.size(); ++k) dots_of<1>(d, values, view, &rows[k], vector, out + k);
}

template <class D, class T>
void add_all_rows(D d, const T* values, const DenseView& view, std::span<const Index> rows,
                  const double* factors, double* out) {
  if (view.columns == 0) return;
  std::size_t k = 0;
  for (; k + rows_at_once <= rows.size(); k += rows_at_once)
    add_rows_of<rows_at_once>(d, values, view, &rows[k], factors + k, out);
  for (; k < rows.size(); ++k) add_rows_of<1>(d, values, view, &rows[k], factors + k, out);
}

void linear_dots(const DenseView& view, std::span<const Index> rows, const double* vector,
                 double* out) {
  const bool wide = view.columns >= lanes;
  if (view.doubles != nullptr) {
    if (wide) return all_dots(Wide(), view.doubles, view, rows, vector, out);
    return all_dots(Single(), view.doubles, view, rows, vector, out);
  }
  if (wide) return all_dots(Wide(), view.floats, view, rows, vector, out);
  all_dots(Single(), view.floats, view, rows, vector, out);
}

void linear_add_rows(const DenseView& view, std::span<const Index> rows, const double* factors,
                     double* out) {
  const bool wide = view.columns >= lanes;
  if (view.doubles != nullptr) {
    if (wide) return add_all_rows(Wide(), view.doubles, view, rows, factors, out);
    return add_all_rows(Single(), view.doubles, view, rows, factors, out);
  }
  if (wide) return add_all_rows(Wide(), view.floats, view, rows, factors, out);
  add_all_rows(Single(), view.floats, view, rows, factors, out);
}

double linear_dot(const double* left, const double* right, std::size_t size) {
  const Wide d;
  auto even = hn::Zero(d);
  auto odd = hn::Zero(d);
  std::size_t k = 0;
  for (; k + 2 * lanes <= size; k += 2 * lanes) {
    even = hn::MulAdd(load(d, left + k), load(d, right + k), even);
    odd = hn::MulAdd(load(d, left + k + lanes), load(d, right + k + lanes), odd);
  }
  double sum = total(d, hn::Add(even, odd));
  for (; k < size; ++k) sum += left[k] * right[k];
  return sum;
}

void linear_add(double factor, const double* values, std::size_t size, double* out) {
  const Wide d;
  std::size_t k = 0;
  for (; k + lanes <= size; k += lanes)
    hn::StoreU(hn::MulAdd(hn::Set(d, factor), load(d, values + k), load(d, out + k)), d, out + k);
  for (; k < size; ++k) out[k] += factor * values[k];
}

void linear_add_outer(const OuterFactors& factors, std::size_t begin, std::size_t end,
                      double* out) {
  const Wide d;
  // The sums of a patch take half of the vector registers.
  constexpr std::size_t height = lanes == 8 ? 8 : 4;
  const auto [left, right, depth, stride] = factors;
  for (std::size_t j = begin; j < stride; j += 2 * lanes) {
    for (std::size_t i = begin; i < HWY_MIN(end, j + 2 * lanes); i += height) {
      double* patch = out + i * stride + j;
      hn::Vec<Wide> sums[height][2];
      GRAMIAN_UNROLL for (auto& pair : sums) pair[0] = pair[1] = hn::Zero(d);
      for (std::size_t k = 0; k < depth; ++k) {
        const auto first = load(d, right + k * stride + j);
        const auto second = load(d, right + k * stride + j + lanes);
        GRAMIAN_UNROLL for (std::size_t r = 0; r < height; ++r) {
          const auto factor = hn::Set(d, left[k * stride + i + r]);
          sums[r][0] = hn::MulAdd(factor, first, sums[r][0]);
          sums[r][1] = hn::MulAdd(factor, second, sums[r][1]);
        }
      }
      GRAMIAN_UNROLL for (std::size_t r = 0; r < height; ++r) {
        double* row = patch + r * stride;
        hn::StoreU(hn::Add(load(d, row), sums[r][0]), d, row);
        hn::StoreU(hn::Add(load(d, row + lanes), sums[r][1]), d, row + lanes);
      }
    }
  }
}

/// Gives the shares of the rows from `i` on at these residuals, and says which rows are curved.
template <class D, class V>
HWY_INLINE auto shares_at(D d, const RoundedLosses& losses, std::size_t i, V residual, V& share) {
  const auto tube = hn::Set(d, losses.stiffness * losses.epsilon);
  const auto pull = hn::MulAdd(hn::Set(d, losses.stiffness), residual, load(d, losses.anchors + i));
  const auto unclamped = hn::Sub(pull, hn::Min(hn::Max(pull, hn::Neg(tube)), tube));
  share = hn::Min(hn::Max(unclamped, load(d, losses.lower + i)), load(d, losses.upper + i));
  return hn::And(hn::Eq(share, unclamped), hn::Ge(hn::Abs(pull), tube));
}

template <class D, class Mask>
HWY_INLINE unsigned bits_of(D d, Mask mask) {
  static_assert(lanes <= 8, "a mask must fit one byte");
  std::uint8_t bits[8] = {};
  hn::StoreMaskBits(d, mask, bits);
  return bits[0];
}

/// Takes the rows from `i` on, as far as they fill whole vectors. Advances `i`.
template <class D>
HWY_INLINE void set_some_shares(D d, const RoundedLosses& losses, std::size_t& i,
                                ShareChanges& found) {
  auto distance = hn::Zero(d);
  for (; i + hn::Lanes(d) <= losses.size; i += hn::Lanes(d)) {
    auto share = hn::Zero(d);
    unsigned curved = bits_of(d, shares_at(d, losses, i, load(d, losses.residuals + i), share));
    const auto cost = load(d, losses.costs + i);
    const auto move = hn::Mul(cost, hn::Sub(share, load(d, losses.shares + i)));
    const auto away = hn::Sub(share, load(d, losses.anchors + i));
    hn::StoreU(share, d, losses.shares + i);
    distance = hn::MulAdd(hn::Mul(cost, away), away, distance);
    found.nonzero_count += hn::CountTrue(d, hn::Ne(share, hn::Zero(d)));
    unsigned moved = bits_of(d, hn::Ne(move, hn::Zero(d)));
    if ((curved | moved) == 0) continue;
    for (; curved != 0; curved &= curved - 1)
      found.curved[found.curved_count++] = static_cast<Index>(i) + std::countr_zero(curved);
    double moves[lanes];
    hn::StoreU(move, d, moves);
    for (; moved != 0; moved &= moved - 1) {
      found.moves[found.moved_count] = moves[std::countr_zero(moved)];
      found.moved[found.moved_count++] = static_cast<Index>(i) + std::countr_zero(moved);
    }
  }
  found.squared_distance += total(d, distance);
}

// The arguments are copies, so that the compiler knows that no store changes them.
ShareChanges linear_shares(RoundedLosses losses, ShareChanges found) {
  std::size_t i = 0;
  set_some_shares(Wide(), losses, i, found);
  set_some_shares(Single(), losses, i, found);
  return found;
}

/// Takes the rows as set_some_shares() does.
template <class D>
HWY_INLINE void add_derivatives(D d, const RoundedLosses& losses, const double* changes,
                                double step, std::size_t& i, LineDerivatives& result) {
  auto slope = hn::Zero(d);
  auto curvature = hn::Zero(d);
  for (; i + hn::Lanes(d) <= losses.size; i += hn::Lanes(d)) {
    const auto change = load(d, changes + i);
    const auto residual = hn::MulAdd(hn::Set(d, -step), change, load(d, losses.residuals + i));
    auto share = hn::Zero(d);
    const auto curved = shares_at(d, losses, i, residual, share);
    const auto weighted = hn::Mul(load(d, losses.costs + i), change);
    slope = hn::MulAdd(weighted, hn::Sub(load(d, losses.shares + i), share), slope);
    curvature = hn::MulAdd(hn::IfThenElseZero(curved, weighted), change, curvature);
  }
  result.slope += total(d, slope);
  result.curvature += losses.stiffness * total(d, curvature);
}

LineDerivatives linear_derivatives(const RoundedLosses& losses, const double* changes,
                                   double step) {
  LineDerivatives result;
  std::size_t i = 0;
  add_derivatives(Wide(), losses, changes, step, i, result);
  add_derivatives(Single(), losses, changes, step, i, result);
  return result;
}

}  // namespace gramian::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gramian {

HWY_EXPORT(linear_dots);
HWY_EXPORT(linear_add_rows);
HWY_EXPORT(linear_dot);
HWY_EXPORT(linear_add);
HWY_EXPORT(linear_add_outer);
HWY_EXPORT(linear_shares);
HWY_EXPORT(linear_derivatives);

void dense_dots(const DenseView& view, std::span<const Index> rows, const double* vector,
                double* out) {
  HWY_DYNAMIC_DISPATCH(linear_dots)(view, rows, vector, out);
}

void add_dense_rows(const DenseView& view, std::span<const Index> rows, const double* factors,
                    double* out) {
  HWY_DYNAMIC_DISPATCH(linear_add_rows)(view, rows, factors, out);
}

double dot_of(const double* left, const double* right, std::size_t size) {
  return HWY_DYNAMIC_DISPATCH(linear_dot)(left, right, size);
}

void add_multiple(double factor, const double* values, std::size_t size, double* out) {
  HWY_DYNAMIC_DISPATCH(linear_add)(factor, values, size, out);
}

void add_outer_products(const OuterFactors& factors, std::size_t begin, std::size_t end,
                        double* out) {
  HWY_DYNAMIC_DISPATCH(linear_add_outer)(factors, begin, end, out);
}

void set_shares(const RoundedLosses& losses, ShareChanges& found) {
  found = HWY_DYNAMIC_DISPATCH(linear_shares)(losses, {found.curved, found.moved, found.moves});
}

LineDerivatives derivatives_at(const RoundedLosses& losses, const double* changes, double step) {
  return HWY_DYNAMIC_DISPATCH(linear_derivatives)(losses, changes, step);
}

}  // namespace gramian
#endif
