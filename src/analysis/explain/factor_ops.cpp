#include "analysis/explain/factor_ops.h"

#include "base/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "analysis/explain/factor_ops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "gram/cpu/tile_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gramian::HWY_NAMESPACE {
namespace {

using Doubles = Vector<double>;
constexpr std::size_t step = lanes<double>;
constexpr std::size_t chains = tile_centres / step;

HWY_INLINE Doubles load(const double* values) { return hn::LoadU(Tag<double>(), values); }
HWY_INLINE void store(Doubles vector, double* values) { hn::StoreU(vector, Tag<double>(), values); }

HWY_INLINE Doubles blend(const FactorPair& pair, std::size_t at, Doubles t) {
  const Doubles absent = load(pair.absent + at);
  return hn::MulAdd(t, hn::Sub(load(pair.present + at), absent), absent);
}

HWY_INLINE double sum_of_products(const double* left, const double* right) {
  Doubles sum = hn::Mul(load(left), load(right));
  GRAMIAN_UNROLL
  for (std::size_t at = step; at < tile_centres; at += step) {
    sum = hn::MulAdd(load(left + at), load(right + at), sum);
  }
  return hn::GetLane(hn::SumOfLanes(Tag<double>(), sum));
}

/// For plain numbers. `out` may be one of the others.
HWY_INLINE void multiply_numbers(const double* left, const double* right, double* out) {
  GRAMIAN_UNROLL
  for (std::size_t at = 0; at < tile_centres; at += step) {
    store(hn::Mul(load(left + at), load(right + at)), out + at);
  }
}

void add_series_product(const Series& series, const double* left, const double* right,
                        double* out) {
  for (const Series::Pair pair : series.pairs) {
    const double* first = left + pair.left * tile_centres;
    const double* second = right + pair.right * tile_centres;
    double* sum = out + (pair.left + pair.right) * tile_centres;
    GRAMIAN_UNROLL
    for (std::size_t at = 0; at < tile_centres; at += step) {
      store(hn::MulAdd(load(first + at), load(second + at), load(sum + at)), sum + at);
    }
  }
}

void multiply_series(const Series& series, const double* factor, double* product, double* work) {
  std::copy_n(product, series.size * tile_centres, work);
  std::fill_n(product, series.size * tile_centres, 0.0);
  add_series_product(series, work, factor, product);
}

void decay_values(std::span<double> values) {
  const Decay<double> decay(1);
  for (std::size_t at = 0; at < values.size(); at += step) {
    store(decay(load(&values[at])), &values[at]);
  }
}

void multiply_players(const Series& series, const double* factors, std::span<const Index> players,
                      double* product, double* work) {
  for (const Index player : players) {
    const double* factor = factors + static_cast<std::size_t>(player) * series.size * tile_centres;
    if (series.size == 1) {
      multiply_numbers(factor, product, product);
    } else {
      multiply_series(series, factor, product, work);
    }
  }
}

double spread_of(std::span<const FactorPair> pairs) {
  const Doubles tiny = splat<double>(std::numeric_limits<double>::min());
  Doubles largest = splat<double>(0);
  for (std::size_t at = 0; at < tile_centres; at += step) {
    Doubles sum = splat<double>(0);
    for (const FactorPair& pair : pairs) {
      const Doubles present = load(pair.present + at);
      const Doubles absent = load(pair.absent + at);
      sum = hn::Add(
          sum, hn::Div(hn::Abs(hn::Sub(present, absent)), hn::Max(hn::Add(present, absent), tiny)));
    }
    largest = hn::Max(largest, sum);
  }
  return hn::GetLane(hn::MaxOfLanes(Tag<double>(), largest));
}

/// The product of the others is that of the players before, times that of the players after.
/// Dividing the whole product by a factor would fail where the factor has underflowed.
void add_node_of_numbers(const double* outside, std::span<const FactorPair> pairs,
                         QuadratureNode node, double* integrals, double* before) {
  const Doubles t = splat<double>(node.place);
  Doubles product[chains];
  GRAMIAN_UNROLL
  for (std::size_t c = 0; c < chains; ++c) product[c] = load(outside + c * step);
  for (std::size_t k = 0; k < pairs.size(); ++k) {
    const FactorPair pair = pairs[k];
    GRAMIAN_UNROLL
    for (std::size_t c = 0; c < chains; ++c) {
      store(product[c], before + k * tile_centres + c * step);
      product[c] = hn::Mul(product[c], blend(pair, c * step, t));
    }
  }
  GRAMIAN_UNROLL
  for (std::size_t c = 0; c < chains; ++c) product[c] = splat<double>(node.weight);
  for (std::size_t k = pairs.size(); k-- > 0;) {
    const FactorPair pair = pairs[k];
    GRAMIAN_UNROLL
    for (std::size_t c = 0; c < chains; ++c) {
      const std::size_t at = k * tile_centres + c * step;
      store(hn::MulAdd(load(before + at), product[c], load(integrals + at)), integrals + at);
      product[c] = hn::Mul(product[c], blend(pair, c * step, t));
    }
  }
}

/// The same steps, with products of polynomials.
void add_node_of_series(const Series& series, const double* outside,
                        std::span<const FactorPair> pairs, QuadratureNode node, double* integrals,
                        double* before) {
  const std::size_t length = series.size * tile_centres;
  double* const product = before + pairs.size() * length;
  double* const blended = product + length;
  const auto multiply_by = [&](const FactorPair& pair) HWY_ATTR {
    const Doubles t = splat<double>(node.place);
    for (std::size_t at = 0; at < length; at += step) store(blend(pair, at, t), blended + at);
    multiply_series(series, blended, product, blended + length);
  };
  std::copy_n(outside, length, product);
  for (std::size_t k = 0; k < pairs.size(); ++k) {
    std::copy_n(product, length, before + k * length);
    multiply_by(pairs[k]);
  }
  std::fill_n(product, length, 0.0);
  std::fill_n(product, tile_centres, node.weight);
  for (std::size_t k = pairs.size(); k-- > 0;) {
    add_series_product(series, before + k * length, product, integrals + k * length);
    multiply_by(pairs[k]);
  }
}

void integrate(const Series& series, const double* outside, std::span<const FactorPair> pairs,
               std::span<const QuadratureNode> rule, double* integrals, double* work) {
  std::fill_n(integrals, pairs.size() * series.size * tile_centres, 0.0);
  for (const QuadratureNode node : rule) {
    if (series.size == 1) {
      add_node_of_numbers(outside, pairs, node, integrals, work);
    } else {
      add_node_of_series(series, outside, pairs, node, integrals, work);
    }
  }
}

void add_last_coefficients(const Series& series, std::span<const FactorPair> pairs,
                           const double* integrals, std::span<double* const> sums) {
  const std::size_t length = series.size * tile_centres;
  for (std::size_t k = 0; k < pairs.size(); ++k) {
    const FactorPair pair = pairs[k];
    double* const sum = sums[k];
    for (std::size_t first = 0; sum != nullptr && first < length; first += tile_centres) {
      const double* integral = integrals + (k + 1) * length - tile_centres - first;
      GRAMIAN_UNROLL
      for (std::size_t at = 0; at < tile_centres; at += step) {
        const Doubles gap =
            hn::Sub(load(pair.present + first + at), load(pair.absent + first + at));
        store(hn::MulAdd(load(integral + at), gap, load(sum + at)), sum + at);
      }
    }
  }
}

void walk_sums(const double* weights, std::span<const FactorPair> pairs, double* sums,
               double* work) {
  std::copy_n(weights, tile_centres, work);
  for (std::size_t k = 0; k < pairs.size(); ++k) {
    multiply_numbers(work + k * tile_centres, pairs[k].present, work + (k + 1) * tile_centres);
  }
  double after[tile_centres];
  std::fill_n(after, tile_centres, 1.0);
  for (std::size_t k = pairs.size() + 1; k-- > 0;) {
    sums[k] += sum_of_products(work + k * tile_centres, after);
    if (k > 0) multiply_numbers(after, pairs[k - 1].absent, after);
  }
}

/// Multiplies the first factor of `table` out, to one for each subset. Returns their number.
std::size_t tabulate_subsets(std::span<const FactorPair> pairs, double* table) {
  std::size_t count = 1;
  for (const FactorPair& pair : pairs) {
    for (std::size_t k = 0; k < count; ++k) {
      double* const without = table + k * tile_centres;
      multiply_numbers(without, pair.present, without + count * tile_centres);
      multiply_numbers(without, pair.absent, without);
    }
    count *= 2;
  }
  return count;
}

void subset_sums(const double* weights, std::span<const FactorPair> pairs, double* sums,
                 double* work) {
  // Each half of the players has a small table, and a subset is one entry of each.
  const std::size_t half = pairs.size() / 2;
  std::copy_n(weights, tile_centres, work);
  const std::size_t lows = tabulate_subsets(pairs.first(half), work);
  double* const upper = work + lows * tile_centres;
  std::fill_n(upper, tile_centres, 1.0);
  const std::size_t highs = tabulate_subsets(pairs.subspan(half), upper);
  for (std::size_t high = 0; high < highs; ++high) {
    for (std::size_t low = 0; low < lows; ++low) {
      *sums++ += sum_of_products(work + low * tile_centres, upper + high * tile_centres);
    }
  }
}

}  // namespace
}  // namespace gramian::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gramian {

HWY_EXPORT(decay_values);
HWY_EXPORT(multiply_players);
HWY_EXPORT(spread_of);
HWY_EXPORT(integrate);
HWY_EXPORT(add_last_coefficients);
HWY_EXPORT(walk_sums);
HWY_EXPORT(subset_sums);

void decay_all(std::span<double> values) { HWY_DYNAMIC_DISPATCH(decay_values)(values); }

void multiply_by_factors(const Series& series, const double* factors,
                         std::span<const Index> players, double* product, double* work) {
  HWY_DYNAMIC_DISPATCH(multiply_players)(series, factors, players, product, work);
}

double largest_spread(std::span<const FactorPair> pairs) {
  return HWY_DYNAMIC_DISPATCH(spread_of)(pairs);
}

void integrate_others(const Series& series, const double* outside,
                      std::span<const FactorPair> pairs, std::span<const QuadratureNode> rule,
                      double* integrals, double* work) {
  HWY_DYNAMIC_DISPATCH(integrate)(series, outside, pairs, rule, integrals, work);
}

void add_shares(const Series& series, std::span<const FactorPair> pairs, const double* integrals,
                std::span<double* const> sums) {
  HWY_DYNAMIC_DISPATCH(add_last_coefficients)(series, pairs, integrals, sums);
}

void add_walk_sums(const double* weights, std::span<const FactorPair> pairs, double* sums,
                   double* work) {
  HWY_DYNAMIC_DISPATCH(walk_sums)(weights, pairs, sums, work);
}

void add_subset_sums(const double* weights, std::span<const FactorPair> pairs, double* sums,
                     double* work) {
  HWY_DYNAMIC_DISPATCH(subset_sums)(weights, pairs, sums, work);
}

}  // namespace gramian
#endif
