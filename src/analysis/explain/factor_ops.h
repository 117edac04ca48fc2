#ifndef GRAMIAN_ANALYSIS_EXPLAIN_FACTOR_OPS_H
#define GRAMIAN_ANALYSIS_EXPLAIN_FACTOR_OPS_H

#include <cstddef>
#include <span>

#include "analysis/explain/product_terms.h"
#include "analysis/explain/quadrature.h"

// The vector loops of explanations. They work on factors. A factor is one player's part of a term's
// product, for a tile of centres: each coefficient of a Series has a value for each centre.

namespace gramian {

constexpr std::size_t tile_centres = 16;

/// One player's factor when it takes the row's values, and when it takes the background's.
struct FactorPair {
  const double* present;
  const double* absent;
};

/// Replaces each value x by exp(-x). Requires a multiple of tile_centres.
void decay_all(std::span<double> values);

/// Multiplies `product` by the factors of these players. `work` has room for one factor.
void multiply_by_factors(const Series& series, const double* factors,
                         std::span<const Index> players, double* product, double* work);

/// Writes each pair's ratio (present - absent) / (present + absent) for each centre, from the first
/// coefficient. Returns the largest Σ |ratio| of any centre.
double write_ratios(std::span<const FactorPair> pairs, double* ratios);

/// Does what integrate_others() and add_shares() do together, much faster. The factors must be
/// plain numbers, and `ratios` those of write_ratios().
void add_shares_of_numbers(const double* outside, std::span<const FactorPair> pairs,
                           const double* ratios, std::span<const QuadratureNode> rule,
                           std::span<double* const> sums);

/// Writes, for each pair, `outside` · ∫ Π (t · present + (1 - t) · absent) dt over the other pairs.
/// `work` has room for pairs + 3 factors.
void integrate_others(const Series& series, const double* outside,
                      std::span<const FactorPair> pairs, std::span<const QuadratureNode> rule,
                      double* integrals, double* work);

/// For each pair that has a place in `sums`, adds to it the last coefficient of
/// integral · (present - absent), for each centre.
void add_shares(const Series& series, std::span<const FactorPair> pairs, const double* integrals,
                std::span<double* const> sums);

/// For k from 0 to the number of pairs, adds to sums[k] the sum over the centres of
/// `weights` · Π factor, with the first k players present. The factors are plain numbers. `work`
/// has room for a factor for each sum, and one more.
void add_walk_sums(const double* weights, std::span<const FactorPair> pairs, double* sums,
                   double* work);

/// The same for every subset, with those players present whose bits are set in k.
void add_subset_sums(const double* weights, std::span<const FactorPair> pairs, double* sums,
                     double* work);

/// How many rows add_subset_products() takes at once.
constexpr std::size_t pooled_rows = 5;

/// For each subset of the players, by its bits, adds the product of their factors to a factor of
/// `sums`. It does so for 1 to pooled_rows rows, whose factors follow each other and are plain
/// numbers. It needs a player. `work` has room for pooled_rows · (subsets + 1) factors.
void add_subset_products(const double* factors, std::size_t players, std::size_t rows, double* sums,
                         double* work);

/// For each player, adds Σ product(S) · weights[complement of S] to its factor of `sums`, over the
/// subsets S that hold the player. `work` has room for a factor for each subset, and one more.
void add_subsets_with_each(const double* factors, std::size_t players, const double* weights,
                           double* sums, double* work);

}  // namespace gramian

#endif
