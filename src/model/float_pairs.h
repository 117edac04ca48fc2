#ifndef GRAMIAN_MODEL_FLOAT_PAIRS_H
#define GRAMIAN_MODEL_FLOAT_PAIRS_H

#include <cstddef>
#include <vector>

#include "gram/cpu/tile_ops.h"
#include "gramian/model.h"
#include "kernel/error_bound.h"
#include "model/tournament.h"

namespace gramian {

/// The decision function of each class pair, summed in float. It holds a copy of the coefficients,
/// so it pays only for many rows.
class FloatPairs {
 public:
  /// The model must outlive this.
  explicit FloatPairs(const ModelData& model);

  /// The most error in a pair's value for each unit of Σ|coefficient|, given a row's bound.
  [[nodiscard]] double error_per_mass(const EntryBound& bound) const;

  /// One pair's value from one row's kernel values, which must be followed by a panel's worth of
  /// readable memory.
  [[nodiscard]] PairValue value(ClassPair pair, const float* entries, double error_per_mass) const;

 private:
  [[nodiscard]] double class_sum(std::size_t owner, std::size_t matrix_row,
                                 const float* entries) const;

  const ModelData& model_;
  const TileOps<float>& ops_ = tile_ops<float>();
  std::vector<std::size_t> starts_;  ///< The first support vector of each class, and their number.
  std::vector<float> coefficients_;
  std::vector<double> masses_;  ///< Σ|coefficient| for each pair.
};

}  // namespace gramian

#endif
