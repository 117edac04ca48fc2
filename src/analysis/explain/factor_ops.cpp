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

/// Polynomials in u = 2t - 1, by their coefficients from the constant up.
struct Line {
  Doubles c0;
  Doubles c1;
};

struct Parabola {
  Doubles c0;
  Doubles c1;
  Doubles c2;
};

/// A player's t · present + (1 - t) · absent. Past the last player it is 1.
HWY_INLINE Line line_of(std::span<const FactorPair> pairs, std::size_t k, std::size_t at) {
  if (k >= pairs.size()) return {splat<double>(1), splat<double>(0)};
  const Doubles absent = load(pairs[k].absent + at);
  const Doubles slope = hn::Mul(splat<double>(0.5), hn::Sub(load(pairs[k].present + at), absent));
  return {hn::Add(absent, slope), slope};
}

HWY_INLINE Parabola times(const Line& a, const Line& b) {
  return {hn::Mul(a.c0, b.c0), hn::MulAdd(a.c0, b.c1, hn::Mul(a.c1, b.c0)), hn::Mul(a.c1, b.c1)};
}

HWY_INLINE Doubles combine(const Parabola& p, Doubles first, Doubles second, Doubles third) {
  return hn::MulAdd(p.c0, first, hn::MulAdd(p.c1, second, hn::Mul(p.c2, third)));
}

/// Some of a rule's nodes with u > 0. Each also stands for its mirror image at -u.
struct MirroredNodes {
  static constexpr std::size_t most = 6;
  bool are_first;  ///< Whether the integrals are yet to be written.
  std::size_t count;
  double u[most];
  double square[most];
  double weight[most];
};

/// Adds these nodes' part of the integrals, for the vector of centres that starts at `at`.
///
/// The players go in fours, whose product is one polynomial. Its even and odd parts serve both u
/// and -u. The product of the other fours is that of those before, times that of those after.
/// Dividing the whole product instead would fail where a factor has underflowed.
void add_nodes_of_numbers(const double* outside, std::span<const FactorPair> pairs,
                          const MirroredNodes& nodes, std::size_t at, double* integrals,
                          double* work) {
  // For each four and each node, `work` holds its value at u and -u, and the products before it.
  const std::size_t stride = nodes.count * 4 * step;
  for (std::size_t q = 0; q < nodes.count; ++q) {
    store(load(outside + at), work + (4 * q + 2) * step);
    store(load(outside + at), work + (4 * q + 3) * step);
  }
  std::size_t k = 0;
  for (; k < pairs.size(); k += 4, work += stride) {
    const Parabola a = times(line_of(pairs, k, at), line_of(pairs, k + 1, at));
    const Parabola b = times(line_of(pairs, k + 2, at), line_of(pairs, k + 3, at));
    const Doubles c0 = hn::Mul(a.c0, b.c0);
    const Doubles c1 = hn::MulAdd(a.c0, b.c1, hn::Mul(a.c1, b.c0));
    const Doubles c2 = combine(a, b.c2, b.c1, b.c0);
    const Doubles c3 = hn::MulAdd(a.c1, b.c2, hn::Mul(a.c2, b.c1));
    const Doubles c4 = hn::Mul(a.c2, b.c2);
    for (std::size_t q = 0; q < nodes.count; ++q) {
      const Doubles u = splat<double>(nodes.u[q]);
      const Doubles square = splat<double>(nodes.square[q]);
      const Doubles even = hn::MulAdd(hn::MulAdd(c4, square, c2), square, c0);
      const Doubles odd = hn::MulAdd(c3, square, c1);
      const Doubles right = hn::MulAdd(odd, u, even);
      const Doubles left = hn::NegMulAdd(odd, u, even);
      double* const own = work + 4 * q * step;
      store(right, own);
      store(left, own + step);
      store(hn::Mul(right, load(own + 2 * step)), own + stride + 2 * step);
      store(hn::Mul(left, load(own + 3 * step)), own + stride + 3 * step);
    }
  }
  Doubles after[MirroredNodes::most][2];
  for (std::size_t q = 0; q < nodes.count; ++q) {
    after[q][0] = after[q][1] = splat<double>(nodes.weight[q]);
  }
  while (k > 0) {
    k -= 4;
    work -= stride;
    // The integrals of 1, u, u² and u³ times the product of the other fours.
    Doubles m0 = splat<double>(0);
    Doubles m1 = m0;
    Doubles m2 = m0;
    Doubles m3 = m0;
    for (std::size_t q = 0; q < nodes.count; ++q) {
      const double* const own = work + 4 * q * step;
      const Doubles right = hn::Mul(after[q][0], load(own + 2 * step));
      const Doubles left = hn::Mul(after[q][1], load(own + 3 * step));
      after[q][0] = hn::Mul(after[q][0], load(own));
      after[q][1] = hn::Mul(after[q][1], load(own + step));
      const Doubles even = hn::Add(right, left);
      const Doubles odd = hn::Mul(hn::Sub(right, left), splat<double>(nodes.u[q]));
      m0 = hn::Add(m0, even);
      m1 = hn::Add(m1, odd);
      m2 = hn::MulAdd(even, splat<double>(nodes.square[q]), m2);
      m3 = hn::MulAdd(odd, splat<double>(nodes.square[q]), m3);
    }
    const Line lines[4] = {line_of(pairs, k, at), line_of(pairs, k + 1, at),
                           line_of(pairs, k + 2, at), line_of(pairs, k + 3, at)};
    GRAMIAN_UNROLL
    for (std::size_t j = 0; j < 4; ++j) {
      if (k + j >= pairs.size()) break;
      const Parabola far = j < 2 ? times(lines[2], lines[3]) : times(lines[0], lines[1]);
      const Line& partner = lines[j ^ 1U];
      double* const integral = integrals + (k + j) * tile_centres + at;
      const Doubles part = hn::MulAdd(partner.c0, combine(far, m0, m1, m2),
                                      hn::Mul(partner.c1, combine(far, m1, m2, m3)));
      store(nodes.are_first ? part : hn::Add(part, load(integral)), integral);
    }
  }
}

/// One node's part of the integrals, a player at a time, with products of series.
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
  if (series.size > 1) {
    std::fill_n(integrals, pairs.size() * series.size * tile_centres, 0.0);
    for (const QuadratureNode node : rule) {
      add_node_of_series(series, outside, pairs, node, integrals, work);
    }
    return;
  }
  const std::size_t half = (rule.size() + 1) / 2;
  for (std::size_t first = 0; first < half; first += MirroredNodes::most) {
    MirroredNodes nodes = {first == 0, std::min(half - first, MirroredNodes::most), {}, {}, {}};
    for (std::size_t q = 0; q < nodes.count; ++q) {
      const bool is_own_mirror = 2 * (first + q) + 1 == rule.size();
      nodes.u[q] = 2 * rule[first + q].place - 1;
      nodes.square[q] = nodes.u[q] * nodes.u[q];
      nodes.weight[q] = rule[first + q].weight / (is_own_mirror ? 2 : 1);
    }
    for (std::size_t at = 0; at < tile_centres; at += step) {
      add_nodes_of_numbers(outside, pairs, nodes, at, integrals, work);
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

/// Tabulates the product of the factors of each subset of these players. Returns their number.
std::size_t tabulate_products(const double* factors, std::size_t players, double* table) {
  std::fill_n(table, tile_centres, 1.0);
  std::size_t count = 1;
  for (std::size_t player = 0; player < players; ++player, count *= 2) {
    for (std::size_t k = 0; k < count; ++k) {
      multiply_numbers(table + k * tile_centres, factors + player * tile_centres,
                       table + (count + k) * tile_centres);
    }
  }
  return count;
}

/// The products of all subsets, each as that of a subset of the low players and one of the high.
struct HalfTables {
  HalfTables(const double* factors, std::size_t players, double* work)
      : low(work),
        lows(tabulate_products(factors, players / 2, low)),
        high(low + lows * tile_centres),
        highs(
            tabulate_products(factors + players / 2 * tile_centres, players - players / 2, high)) {}

  double* low;
  std::size_t lows;
  double* high;
  std::size_t highs;
};

void subset_products(const double* factors, std::size_t players, double* sums, double* work) {
  const HalfTables tables(factors, players, work);
  for (std::size_t h = 0; h < tables.highs; ++h) {
    Doubles high[chains];
    GRAMIAN_UNROLL
    for (std::size_t c = 0; c < chains; ++c)
      high[c] = load(tables.high + h * tile_centres + c * step);
    for (std::size_t l = 0; l < tables.lows; ++l, sums += tile_centres) {
      GRAMIAN_UNROLL
      for (std::size_t c = 0; c < chains; ++c) {
        const Doubles low = load(tables.low + l * tile_centres + c * step);
        store(hn::MulAdd(high[c], low, load(sums + c * step)), sums + c * step);
      }
    }
  }
}

void subsets_with_each(const double* factors, std::size_t players, const double* weights,
                       double* sums, double* work) {
  const HalfTables tables(factors, players, work);
  const double* const last = weights + (tables.lows * tables.highs - 1) * tile_centres;
  // For each subset of one half, sums over the subsets of the other half.
  const auto add_half = [&](const double* own, std::size_t owns, std::size_t own_step,
                            const double* other, std::size_t others, std::size_t other_step,
                            double* own_sums) HWY_ATTR {
    for (std::size_t bits = 1; bits < owns; ++bits) {
      Doubles sum[chains];
      GRAMIAN_UNROLL
      for (std::size_t c = 0; c < chains; ++c) sum[c] = splat<double>(0);
      for (std::size_t k = 0; k < others; ++k) {
        const double* const weight = last - (bits * own_step + k * other_step) * tile_centres;
        GRAMIAN_UNROLL
        for (std::size_t c = 0; c < chains; ++c) {
          sum[c] = hn::MulAdd(load(other + k * tile_centres + c * step), load(weight + c * step),
                              sum[c]);
        }
      }
      for (std::size_t rest = bits; rest != 0; rest &= rest - 1) {
        double* const out = own_sums + std::countr_zero(rest) * tile_centres;
        GRAMIAN_UNROLL
        for (std::size_t c = 0; c < chains; ++c) {
          const Doubles product = load(own + bits * tile_centres + c * step);
          store(hn::MulAdd(sum[c], product, load(out + c * step)), out + c * step);
        }
      }
    }
  };
  add_half(tables.low, tables.lows, 1, tables.high, tables.highs, tables.lows, sums);
  add_half(tables.high, tables.highs, tables.lows, tables.low, tables.lows, 1,
           sums + players / 2 * tile_centres);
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
HWY_EXPORT(subset_products);
HWY_EXPORT(subsets_with_each);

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

void add_subset_products(const double* factors, std::size_t players, double* sums, double* work) {
  HWY_DYNAMIC_DISPATCH(subset_products)(factors, players, sums, work);
}

void add_subsets_with_each(const double* factors, std::size_t players, const double* weights,
                           double* sums, double* work) {
  HWY_DYNAMIC_DISPATCH(subsets_with_each)(factors, players, weights, sums, work);
}

}  // namespace gramian
#endif
