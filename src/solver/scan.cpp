#include "solver/scan.h"

#include <bit>
#include <cstdint>
#include <limits>

#include "base/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "solver/scan.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gramian::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Wide = hn::ScalableTag<double>;
using Single = hn::CappedTag<double, 1>;

/// Widens `range` by the variables from `i` on, as far as they fill whole vectors. Advances `i`.
template <class D>
HWY_INLINE void widen_range(D d, const VariableRun& run, std::size_t& i, GradientRange& range) {
  const auto far = hn::Set(d, std::numeric_limits<double>::infinity());
  auto top = hn::Set(d, range.top);
  auto bottom = hn::Set(d, range.bottom);
  auto finite = hn::IsFinite(hn::Zero(d));
  for (; i + hn::Lanes(d) <= run.size; i += hn::Lanes(d)) {
    const auto beta = hn::LoadU(d, run.beta + i);
    const auto g = hn::LoadU(d, run.gradient + i);
    top = hn::Max(top, hn::IfThenElse(hn::Lt(beta, hn::LoadU(d, run.upper + i)), g, hn::Neg(far)));
    bottom = hn::Min(bottom, hn::IfThenElse(hn::Gt(beta, hn::LoadU(d, run.lower + i)), g, far));
    finite = hn::And(finite, hn::Lt(hn::Abs(g), far));
  }
  range = {hn::GetLane(hn::MaxOfLanes(d, top)), hn::GetLane(hn::MinOfLanes(d, bottom)),
           range.finite && hn::AllTrue(d, finite)};
}

GradientRange range_of(const VariableRun& run) {
  const double far = std::numeric_limits<double>::infinity();
  GradientRange range = {-far, far, true};
  std::size_t i = 0;
  widen_range(Wide(), run, i, range);
  widen_range(Single(), run, i, range);
  return range;
}

template <class D>
HWY_INLINE auto is_beyond(D d, const VariableRun& run, std::size_t i, double above, double below) {
  const auto beta = hn::LoadU(d, run.beta + i);
  const auto g = hn::LoadU(d, run.gradient + i);
  return hn::Or(hn::And(hn::Lt(beta, hn::LoadU(d, run.upper + i)), hn::Gt(g, hn::Set(d, above))),
                hn::And(hn::Gt(beta, hn::LoadU(d, run.lower + i)), hn::Lt(g, hn::Set(d, below))));
}

std::size_t count_of(const VariableRun& run, double above, double below) {
  std::size_t count = 0;
  std::size_t i = 0;
  for (; i + hn::Lanes(Wide()) <= run.size; i += hn::Lanes(Wide())) {
    count += hn::CountTrue(Wide(), is_beyond(Wide(), run, i, above, below));
  }
  for (; i < run.size; ++i)
    count += hn::CountTrue(Single(), is_beyond(Single(), run, i, above, below));
  return count;
}

void list_of(const VariableRun& run, double above, double below, std::size_t first,
             std::vector<Index>& out) {
  static_assert(hn::MaxLanes(Wide()) <= 8, "a mask must fit one byte");
  constexpr std::size_t word = 64;
  std::size_t i = 0;
  for (; i + word <= run.size; i += word) {
    std::uint64_t found = 0;
    for (std::size_t k = 0; k < word; k += hn::Lanes(Wide())) {
      std::uint8_t bits[8] = {};
      hn::StoreMaskBits(Wide(), is_beyond(Wide(), run, i + k, above, below), bits);
      found |= std::uint64_t{bits[0]} << k;
    }
    for (; found != 0; found &= found - 1) {
      out.push_back(static_cast<Index>(first + i) + std::countr_zero(found));
    }
  }
  for (; i < run.size; ++i) {
    if (hn::AllFalse(Single(), is_beyond(Single(), run, i, above, below))) continue;
    out.push_back(static_cast<Index>(first + i));
  }
}

std::vector<Index> places_above(std::span<const float> values, float threshold) {
  const hn::ScalableTag<float> d;
  static_assert(hn::MaxLanes(d) <= 16, "a mask must fit two bytes");
  constexpr std::size_t word = 64;
  std::vector<Index> places;
  std::size_t i = 0;
  for (; i + word <= values.size(); i += word) {
    std::uint64_t found = 0;
    for (std::size_t k = 0; k < word; k += hn::Lanes(d)) {
      std::uint8_t bits[8] = {};
      hn::StoreMaskBits(d, hn::Gt(hn::LoadU(d, &values[i + k]), hn::Set(d, threshold)), bits);
      found |= (bits[0] | std::uint64_t{bits[1]} << 8U) << k;
    }
    for (; found != 0; found &= found - 1)
      places.push_back(static_cast<Index>(i) + std::countr_zero(found));
  }
  for (; i < values.size(); ++i) {
    if (values[i] > threshold) places.push_back(static_cast<Index>(i));
  }
  return places;
}

}  // namespace gramian::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gramian {

HWY_EXPORT(range_of);
HWY_EXPORT(count_of);
HWY_EXPORT(list_of);
HWY_EXPORT(places_above);

std::vector<Index> list_above(std::span<const float> values, float threshold) {
  return HWY_DYNAMIC_DISPATCH(places_above)(values, threshold);
}

GradientRange scan_range(const VariableRun& run) { return HWY_DYNAMIC_DISPATCH(range_of)(run); }

std::size_t count_beyond(const VariableRun& run, double rise_above, double fall_below) {
  return HWY_DYNAMIC_DISPATCH(count_of)(run, rise_above, fall_below);
}

void list_beyond(const VariableRun& run, double rise_above, double fall_below, std::size_t first,
                 std::vector<Index>& out) {
  HWY_DYNAMIC_DISPATCH(list_of)(run, rise_above, fall_below, first, out);
}

}  // namespace gramian
#endif
