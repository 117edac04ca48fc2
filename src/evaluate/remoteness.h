#ifndef GRAMIAN_EVALUATE_REMOTENESS_H
#define GRAMIAN_EVALUATE_REMOTENESS_H

#include <span>
#include <vector>

#include "gramian/kernel.h"

namespace gramian {

/// The error that a regression may make because a row is far from all its centres. Held-out errors
/// cannot show this, since few held-out rows are far. Distances are in the kernel's feature space,
/// so they ignore the features that the kernel ignores.
struct Remoteness {
  /// The squared distance to the nearest centre that all but a few rows stay within.
  double usual = 0;
  /// Turns the root of the excess into an error. A row that is as far as two random centres are
  /// from each other may be off by as much as two random targets differ.
  double growth = 0;

  /// Requires a row, and a target for each.
  static Remoteness of(const Kernel& kernel, const Rows& centres, const Rows& rows,
                       std::span<const double> targets, const Context& context);

  /// The mean size of that error, for each row. It is 0 for most.
  [[nodiscard]] std::vector<double> errors(const Kernel& kernel, const Rows& centres,
                                           const Rows& rows, const Context& context) const;
};

}  // namespace gramian

#endif
