#ifndef GRAMIAN_GRAM_CPU_LOCALITY_H
#define GRAMIAN_GRAM_CPU_LOCALITY_H

#include <span>
#include <vector>

#include "base/runtime.h"
#include "gram/cpu/tile_ops.h"
#include "gramian/data.h"

namespace gramian {

/// The least and greatest value of each feature among some rows.
class Box {
 public:
  Box() = default;

  /// Requires rows with no entries outside the panels, and no `slots` if they are dense. Every
  /// row starts with the same `leading` slots, in order.
  Box(std::span<const TileRow<float>> rows, std::size_t depth, std::size_t leading = 0);

  /// Grows to hold another box too.
  void include(const Box& other);

  /// No row of one box is nearer than this to a row of the other.
  [[nodiscard]] float squared_distance(const Box& other) const;

 private:
  std::vector<float> low_;
  std::vector<float> high_;
};

/// Whether over a third of a sample of pairs of rows lie farther apart than this.
bool mostly_apart(std::span<const TileRow<float>> rows, std::size_t depth, double squared_distance);

/// The rows' numbers in the order of the leaves of a k-d tree, so that neighbours have small boxes.
std::vector<Index> spatial_order(std::span<const TileRow<float>> rows, std::size_t depth,
                                 const Runtime& runtime);

}  // namespace gramian

#endif
