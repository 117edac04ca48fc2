#ifndef GRAMIAN_SOLVER_SCAN_H
#define GRAMIAN_SOLVER_SCAN_H

#include <cstddef>
#include <span>
#include <vector>

#include "gramian/data.h"

namespace gramian {

/// A run of variables, for the vectorised passes that every round makes over all of them.
struct VariableRun {
  const double* beta;
  const double* gradient;
  const double* lower;
  const double* upper;
  std::size_t size;
};

struct GradientRange {
  double top;     ///< The largest gradient among the variables that can rise.
  double bottom;  ///< The smallest among those that can fall.
  bool finite;    ///< Whether every gradient is finite.
};

GradientRange scan_range(const VariableRun& run);

/// Counts the variables that can rise and have a gradient above `rise_above`, or that can fall and
/// have one below `fall_below`.
std::size_t count_beyond(const VariableRun& run, double rise_above, double fall_below);

/// Appends those same variables, numbered from `first`.
void list_beyond(const VariableRun& run, double rise_above, double fall_below, std::size_t first,
                 std::vector<Index>& out);

/// The places of the values that are above the threshold.
std::vector<Index> list_above(std::span<const float> values, float threshold);

}  // namespace gramian

#endif
