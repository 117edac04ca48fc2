// Elementary functions on vectors. Included once for each SIMD target.
#if defined(GRAMIAN_GRAM_CPU_TILE_MATH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef GRAMIAN_GRAM_CPU_TILE_MATH_INL_H
#undef GRAMIAN_GRAM_CPU_TILE_MATH_INL_H
#else
#define GRAMIAN_GRAM_CPU_TILE_MATH_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <numbers>

#include "base/simd_targets.h"

HWY_BEFORE_NAMESPACE();
namespace gramian::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::ScalableTag<T>;
template <class T>
using Vector = hn::Vec<Tag<T>>;
template <class T>
constexpr std::size_t lanes = hn::MaxLanes(Tag<T>());

template <class T>
HWY_INLINE Vector<T> splat(double value) {
  return hn::Set(Tag<T>(), static_cast<T>(value));
}

/// (2^f - 1) / f for |f| <= 1/2, highest power first: a minimax fit for float, and a Chebyshev fit
/// for double.
template <class T>
constexpr auto exp2_coefficients() {
  if constexpr (sizeof(T) == sizeof(float)) {
    return std::array<double, 5>{1.3264727197e-3, 9.6715126397e-3, 5.5507337433e-2, 2.4022242085e-1,
                                 6.9314697760e-1};
  } else {
    return std::array<double, 11>{
        4.4549605981865186e-10, 7.072585949269223e-9,  1.0178062445845774e-7, 1.321544258792169e-6,
        1.525273382983612e-5,   1.540353044173605e-4,  1.3333558146416936e-3, 9.618129107606888e-3,
        5.55041086648216e-2,    2.4022650695910097e-1, 6.931471805599453e-1};
  }
}

/// 2^(x · factor) as 2^n (1 + f · slope). The product must be within the exponent's range.
template <class T>
struct Exp2 {
  HWY_INLINE Exp2(Vector<T> x, Vector<T> factor) {
    // Adding this leaves the nearest integer in the low bits of the mantissa.
    const auto rounder = splat<T>(1.5 * static_cast<double>(1ULL << mantissa_bits));
    shifted = hn::MulAdd(x, factor, rounder);
    fraction = hn::MulSub(x, factor, hn::Sub(shifted, rounder));
    constexpr auto coefficients = exp2_coefficients<T>();
    slope = splat<T>(coefficients[0]);
    if constexpr (sizeof(T) == sizeof(float)) {
      GRAMIAN_UNROLL
      for (std::size_t k = 1; k < coefficients.size(); ++k) {
        slope = hn::MulAdd(slope, fraction, splat<T>(coefficients[k]));
      }
    } else {
      // Even and odd powers are summed apart, since one long chain would be limited by latency.
      const auto square = hn::Mul(fraction, fraction);
      auto odd = splat<T>(coefficients[1]);
      GRAMIAN_UNROLL
      for (std::size_t k = 2; k < coefficients.size(); ++k) {
        auto& chain = k % 2 == 0 ? slope : odd;
        chain = hn::MulAdd(chain, square, splat<T>(coefficients[k]));
      }
      slope = hn::MulAdd(odd, fraction, slope);
    }
  }

  [[nodiscard]] HWY_INLINE Vector<T> times_whole_power(Vector<T> v) const {
    const hn::RebindToUnsigned<Tag<T>> bits;
    const auto exponent = hn::ShiftLeft<mantissa_bits>(hn::BitCast(bits, shifted));
    return hn::BitCast(Tag<T>(), hn::Add(hn::BitCast(bits, v), exponent));
  }

  [[nodiscard]] HWY_INLINE Vector<T> value() const {
    return times_whole_power(hn::MulAdd(slope, fraction, splat<T>(1)));
  }

  /// This is value() - 1, but does not lose digits near zero.
  [[nodiscard]] HWY_INLINE Vector<T> minus_one() const {
    const auto whole = times_whole_power(splat<T>(1));
    return hn::MulAdd(whole, hn::Mul(slope, fraction), hn::Sub(whole, splat<T>(1)));
  }

  static constexpr int mantissa_bits = std::numeric_limits<T>::digits - 1;
  Vector<T> shifted;
  Vector<T> fraction;
  Vector<T> slope;
};

/// Exp2::value() for vectors of eight doubles. One such vector is a table of 2^(k / 8), so the
/// fraction that is left is at most 1/16, and takes a shorter polynomial.
template <class V>
HWY_INLINE V exp2_by_eighths(V x, V factor) {
  const hn::DFromV<V> d;
  const hn::RebindToSigned<decltype(d)> bits;
  constexpr int shift = std::numeric_limits<double>::digits - 1 - 3;
  // Adding the whole number of eighths to the exponent also adds k to the mantissa. The table is
  // lower by that much.
  HWY_ALIGN static constexpr auto table = [] {
    std::array<double, 8> powers = {1.0,
                                    1.0905077326652577,
                                    1.189207115002721,
                                    1.2968395546510096,
                                    std::numbers::sqrt2,
                                    1.5422108254079407,
                                    1.681792830507429,
                                    1.8340080864093424};
    for (std::size_t k = 0; k < powers.size(); ++k) {
      powers[k] = std::bit_cast<double>(std::bit_cast<std::uint64_t>(powers[k]) -
                                        (std::uint64_t{k} << shift));
    }
    return powers;
  }();
  // A Chebyshev fit of (2^f - 1) / f, highest power first.
  constexpr std::array<double, 7> coefficients = {
      1.525342958649691e-5, 1.5404433819347582e-4, 1.3333558132838856e-3, 9.618129089983302e-3,
      5.550410866482224e-2, 2.4022650695910933e-1, 6.931471805599453e-1};
  const auto rounder = hn::Set(d, 1.5 * static_cast<double>(1ULL << shift));
  const auto shifted = hn::MulAdd(x, factor, rounder);
  const auto fraction = hn::MulSub(x, factor, hn::Sub(shifted, rounder));
  const auto eighths = hn::BitCast(bits, shifted);
  const auto entry = hn::TableLookupLanes(
      hn::Load(d, table.data()), hn::IndicesFromVec(d, hn::And(eighths, hn::Set(bits, 7))));
  const auto whole =
      hn::BitCast(d, hn::Add(hn::BitCast(bits, entry), hn::ShiftLeft<shift>(eighths)));
  auto slope = hn::Set(d, coefficients[0]);
  GRAMIAN_UNROLL
  for (std::size_t k = 1; k < coefficients.size(); ++k) {
    slope = hn::MulAdd(slope, fraction, hn::Set(d, coefficients[k]));
  }
  return hn::Mul(whole, hn::MulAdd(slope, fraction, hn::Set(d, 1)));
}

/// exp(-rate · x) for x >= 0, give or take rounding.
template <class T>
class Decay {
 public:
  HWY_INLINE explicit Decay(double rate)
      : factor_(splat<T>(-rate * std::numbers::log2e)),
        cutoff_(splat<T>(std::min<double>(last_bit / (rate * std::numbers::log2e),
                                          std::numeric_limits<T>::max()))) {}

  HWY_INLINE Vector<T> operator()(Vector<T> x) const {
    const auto within = hn::Min(x, cutoff_);
    if constexpr (sizeof(T) == sizeof(float)) {
      return Exp2<T>(within, factor_).value();
    } else if constexpr (lanes<T> == 8) {
      return hn::IfThenZeroElse(hn::Gt(x, cutoff_), exp2_by_eighths(within, factor_));
    } else {
      return hn::IfThenZeroElse(hn::Gt(x, cutoff_), Exp2<T>(within, factor_).value());
    }
  }

 private:
  // Float values level off far above the subnormal numbers, which some CPUs multiply slowly.
  static constexpr double last_bit = sizeof(T) == sizeof(float) ? 60 : 1000;
  Vector<T> factor_;
  Vector<T> cutoff_;
};

template <class T>
HWY_INLINE Vector<T> tanh(Vector<T> x) {
  const auto size = hn::Min(hn::Abs(x), splat<T>(20));
  const auto grown = Exp2<T>(size, splat<T>(2 * std::numbers::log2e)).minus_one();
  return hn::CopySignToAbs(hn::Div(grown, hn::Add(grown, splat<T>(2))), x);
}

template <class T>
HWY_INLINE Vector<T> power(Vector<T> base, unsigned degree) {
  auto result = (degree & 1U) != 0 ? base : splat<T>(1);
  while ((degree >>= 1U) != 0) {
    base = hn::Mul(base, base);
    if ((degree & 1U) != 0) result = hn::Mul(result, base);
  }
  return result;
}

}  // namespace gramian::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
