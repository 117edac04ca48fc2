#ifndef GRAMIAN_KERNEL_FEATURE_WEIGHTS_H
#define GRAMIAN_KERNEL_FEATURE_WEIGHTS_H

#include <cstddef>
#include <vector>

#include "kernel/binding.h"

namespace gramian {

/// The columns of the data set that a leaf looks at, and their weights.
struct WeightedScope {
  ColumnScope columns;
  /// One for each of `columns`, or none if the leaf has none. They are positive, since a column of
  /// weight zero is left out.
  std::vector<double> weights;

  /// The weight of the column at this place in `columns`.
  [[nodiscard]] double weight(std::size_t place) const {
    return weights.empty() ? 1 : weights[place];
  }
};

/// A leaf without weights keeps `scope`. With weights, the columns rise. Throws InputError if the
/// weights do not match `scope`.
WeightedScope weighted_scope(const KernelNode& leaf, const ColumnScope& scope);

/// Throws InputError if the leaf has weights, but not so many.
void check_weight_count(const KernelNode& leaf, std::size_t features);

/// The same for every leaf of an expression, on rows of exactly so many features.
void check_weight_counts(const Kernel& kernel, std::size_t features);

}  // namespace gramian

#endif
