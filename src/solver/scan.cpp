#include "solver/scan.h"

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

/// Takes the whole vectors from `i` on.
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
HWY_INLINE std::size_t count_vectors(D d, const VariableRun& run, std::size_t& i, double above,
                                     double below) {
  std::size_t count = 0;
  for (; i + hn::Lanes(d) <= run.size; i += hn::Lanes(d)) {
    const auto beta = hn::LoadU(d, run.beta + i);
    const auto g = hn::LoadU(d, run.gradient + i);
    const auto rises =
        hn::And(hn::Lt(beta, hn::LoadU(d, run.upper + i)), hn::Gt(g, hn::Set(d, above)));
    const auto falls =
        hn::And(hn::Gt(beta, hn::LoadU(d, run.lower + i)), hn::Lt(g, hn::Set(d, below)));
    count += hn::CountTrue(d, hn::Or(rises, falls));
  }
  return count;
}

std::size_t count_of(const VariableRun& run, double above, double below) {
  std::size_t i = 0;
  const std::size_t count = count_vectors(Wide(), run, i, above, below);
  return count + count_vectors(Single(), run, i, above, below);
}

}  // namespace gramian::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gramian {

HWY_EXPORT(range_of);
HWY_EXPORT(count_of);

GradientRange scan_range(const VariableRun& run) { return HWY_DYNAMIC_DISPATCH(range_of)(run); }

std::size_t count_beyond(const VariableRun& run, double rise_above, double fall_below) {
  return HWY_DYNAMIC_DISPATCH(count_of)(run, rise_above, fall_below);
}

}  // namespace gramian
#endif
