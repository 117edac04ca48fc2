#ifndef GRAMIAN_ANALYSIS_EXPLAIN_TILE_SHARES_H
#define GRAMIAN_ANALYSIS_EXPLAIN_TILE_SHARES_H

#include <cstddef>
#include <vector>

#include "analysis/explain/centre_tile.h"
#include "base/buffer.h"

namespace gramian {

/// Each player's Shapley value in one term, for each centre of a tile, summed over rows of the
/// background. The coefficients come in only afterwards, so more functions cost little more. For
/// one thread.
class TileShares {
 public:
  /// Sets the sums to 0. The term must outlive their use.
  void start(const ProductTerm& term, std::size_t players);

  /// Adds the values against one row of the background. It takes every player's factor for the row
  /// that is explained, and for that of the background.
  void add(const Contrast& contrast, const double* present, const double* absent);

  /// With few players, each coalition's absent factors can be summed over the background once, for
  /// all rows. It takes the players' factors for one row of the background after the other. They
  /// must be plain numbers.
  void pool(const ProductTerm& term, std::size_t players, std::span<const double> absent);

  /// After start(), takes the place of add() for all the rows of the pool.
  void set_against_pool(std::size_t players, const double* present);

  /// Adds a player's sums, times the tile's coefficients, to its share in each function.
  void weigh(std::size_t player, const CentreTile& tile, std::span<double> shares) const;

 private:
  /// The players of one round of sharing: the features, or the words of one text.
  struct Round {
    std::vector<FactorPair> pairs;
    std::vector<double*> sums;  ///< Null for a text, whose words then have a round of their own.
    Buffer<double> integrals;   ///< Only for factors that are polynomials.
  };

  /// Adds each player's Shapley value in `outside` · Π factor to its sums.
  void share_out(Round& round, const double* outside);

  /// The integral over all features but this one. It follows share_out() of the features.
  const double* integral_without(std::size_t feature);

  const ProductTerm* term_ = nullptr;
  std::size_t length_ = 0;  ///< Of one factor.
  Quadrature quadrature_;
  Round features_;
  Round words_;
  Buffer<double> sums_;
  Buffer<double> common_;
  Buffer<double> texts_;
  Buffer<double> ratios_;
  Buffer<double> work_;
  Buffer<double> pooled_;  ///< For each subset of absent players, with its Shapley weight.
  CentreTile::Values integral_ = {};
  CentreTile::Values none_absent_ = {};
  CentreTile::Values all_absent_ = {};
};

}  // namespace gramian

#endif
