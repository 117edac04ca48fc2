#include "learn/learned/batch_ops.h"

#include "base/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "learn/learned/batch_ops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "gram/cpu/tile_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gramian::HWY_NAMESPACE {
namespace {

using Floats = Vector<float>;

/// So many vectors are summed at once, so that no addition waits for the one before it.
constexpr std::size_t chains = lanes<float> == 16 ? 2 : 4;
constexpr std::size_t rows_at_once = chains * lanes<float>;
static_assert(batch_padding % rows_at_once == 0);

HWY_INLINE Floats load_part(const float* values, std::size_t chain) {
  return hn::LoadU(Tag<float>(), values + chain * lanes<float>);
}

void kernel_row(const std::vector<BatchColumn>& columns, std::size_t row,
                ForTerms<float> amplitudes, ForTerms<float*> out) {
  const Tag<float> d;
  const Decay<float> decay(1);
  for (std::size_t first = 0; first < columns[0].values.size(); first += rows_at_once) {
    Floats absolute[chains];
    Floats squared[chains];
    GRAMIAN_UNROLL
    for (std::size_t c = 0; c < chains; ++c) absolute[c] = squared[c] = hn::Zero(d);
    for (const BatchColumn& column : columns) {
      const Floats own = hn::Set(d, column.values[row]);
      const Floats first_weight = hn::Set(d, column.weights[laplacian_term]);
      const Floats second_weight = hn::Set(d, column.weights[rbf_term]);
      if (column.codes.empty()) {
        GRAMIAN_UNROLL
        for (std::size_t c = 0; c < chains; ++c) {
          const Floats gap = hn::Sub(own, load_part(&column.values[first], c));
          absolute[c] = hn::MulAdd(first_weight, hn::Abs(gap), absolute[c]);
          squared[c] = hn::MulAdd(hn::Mul(second_weight, gap), gap, squared[c]);
        }
        continue;
      }
      const Floats code = hn::Set(d, column.codes[row]);
      GRAMIAN_UNROLL
      for (std::size_t c = 0; c < chains; ++c) {
        const Floats gap = hn::IfThenZeroElse(hn::Eq(code, load_part(&column.codes[first], c)),
                                              hn::Add(own, load_part(&column.values[first], c)));
        absolute[c] = hn::MulAdd(first_weight, gap, absolute[c]);
        squared[c] = hn::MulAdd(second_weight, gap, squared[c]);
      }
    }
    // Products of smaller values than these would be subnormal, which some CPUs multiply slowly.
    const Floats farthest = hn::Set(d, 16.0F);
    const auto write = [&](Term term, std::size_t chain, Floats distance) HWY_ATTR {
      const Floats value =
          hn::Mul(hn::Set(d, amplitudes[term]), decay(hn::Min(distance, farthest)));
      hn::StoreU(value, d, out[term] + first + chain * lanes<float>);
    };
    GRAMIAN_UNROLL
    for (std::size_t c = 0; c < chains; ++c) {
      write(laplacian_term, c, absolute[c]);
      write(rbf_term, c, squared[c]);
    }
  }
}

ForTerms<float> distance_derivatives(const BatchColumn& column, std::size_t row,
                                     ForTerms<const float*> factors) {
  const Tag<float> d;
  const bool is_number = column.codes.empty();
  const float* values = is_number ? column.values.data() : column.codes.data();
  const Floats own = hn::Set(d, values[row]);
  Floats absolute[chains];
  Floats squared[chains];
  GRAMIAN_UNROLL
  for (std::size_t c = 0; c < chains; ++c) absolute[c] = squared[c] = hn::Zero(d);
  for (std::size_t first = 0; first < column.values.size(); first += rows_at_once) {
    GRAMIAN_UNROLL
    for (std::size_t c = 0; c < chains; ++c) {
      const Floats gap = hn::Sub(own, load_part(values + first, c));
      const auto same = hn::Eq(gap, hn::Zero(d));
      const Floats first_factor =
          hn::IfThenZeroElse(same, load_part(factors[laplacian_term] + first, c));
      const Floats second_factor = load_part(factors[rbf_term] + first, c);
      if (is_number) {
        absolute[c] = hn::Add(absolute[c], hn::Xor(first_factor, hn::And(gap, hn::SignBit(d))));
        squared[c] = hn::MulAdd(second_factor, gap, squared[c]);
      } else {
        absolute[c] = hn::Add(absolute[c], first_factor);
        squared[c] = hn::Add(squared[c], hn::IfThenZeroElse(same, second_factor));
      }
    }
  }
  GRAMIAN_UNROLL
  for (std::size_t c = 1; c < chains; ++c) {
    absolute[0] = hn::Add(absolute[0], absolute[c]);
    squared[0] = hn::Add(squared[0], squared[c]);
  }
  return {hn::GetLane(hn::SumOfLanes(d, absolute[0])),
          hn::GetLane(hn::SumOfLanes(d, squared[0])) * (is_number ? 2.0F : 1.0F)};
}

}  // namespace
}  // namespace gramian::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gramian {

HWY_EXPORT(kernel_row);
HWY_EXPORT(distance_derivatives);

void batch_kernel_row(const std::vector<BatchColumn>& columns, std::size_t row,
                      ForTerms<float> amplitudes, ForTerms<float*> out) {
  HWY_DYNAMIC_DISPATCH(kernel_row)(columns, row, amplitudes, out);
}

ForTerms<float> batch_distance_derivatives(const BatchColumn& column, std::size_t row,
                                           ForTerms<const float*> factors) {
  return HWY_DYNAMIC_DISPATCH(distance_derivatives)(column, row, factors);
}

}  // namespace gramian
#endif
