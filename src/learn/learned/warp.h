#ifndef GRAMIAN_LEARN_LEARNED_WARP_H
#define GRAMIAN_LEARN_LEARNED_WARP_H

#include <cstddef>
#include <vector>

#include "gramian/data.h"

namespace gramian {

/// A rising function of one feature. It first pulls in the tails, which are logarithmic from about
/// two scales off the centre. Then it follows straight segments between knots, and the outer two go
/// on for ever. Without knots it leaves the feature as it is.
struct Warp {
  double centre = 0;
  double scale = 1;
  std::vector<double> knots = {};  ///< Rising, and in the terms of pull_in(). None, or at least 2.
  std::vector<double> heights = {};  ///< The rising values at the knots.

  /// A centre, a scale and knots that suit these values, of which two must differ. The slopes are
  /// all 1. With no segments there are no knots.
  static Warp for_values(std::vector<double> values, std::size_t segments);

  [[nodiscard]] double operator()(double value) const;
  [[nodiscard]] double inverse(double warped) const;
  [[nodiscard]] bool is_valid() const;

  /// The first half of the function.
  [[nodiscard]] double pull_in(double value) const;
  /// How far a result of pull_in() lies along a segment. The warp is the sum of these lengths, each
  /// times its segment's slope, plus a constant.
  [[nodiscard]] double length_along(std::size_t segment, double pulled) const;
  /// Takes a slope for each segment, and sets the heights so that the centre goes to 0.
  void set_slopes(const std::vector<double>& slopes);
};

/// Takes a warp for each feature. Sparse rows stay sparse.
Rows warp_rows(const Rows& rows, const std::vector<Warp>& warps);

}  // namespace gramian

#endif
