// Each addition is off by at most one rounding of its partial sum. So a measure's error is bounded
// by the number of its non-zero terms times the largest partial sum, plus a few roundings for the
// inputs and the terms themselves. Below, x is the row in question and z is any row of the data
// set.

#include <algorithm>
#include <cmath>

#include "gram/cpu/feature_rows.h"

namespace gramian {
namespace {

/// One row, and how its terms are summed.
struct RowSum {
  /// The share of error after the longest chain of additions and `more` further roundings.
  [[nodiscard]] double share(double more) const {
    // Centring, norms and any sum of several chains are in double.
    return rounding.after(chain + more) + rounding_of<double>.after(terms + more + scalings);
  }

  double norm;
  double largest_norm;  ///< Among all rows of the data set.
  double terms;
  double chain;     ///< The most terms that are added in the precision of the tiles.
  double scalings;  ///< The roundings in double that weights add.
  const Rounding& rounding;
};

/// No partial sum of x·z exceeds |x| |z|.
ErrorBound dot(const RowSum& x) {
  const double magnitude = std::sqrt(x.norm * x.largest_norm);
  return {magnitude, x.share(3) * magnitude};
}

/// No partial sum of d = |x|² + |z|² - 2 x·z exceeds |x|² + |z|² + d. Since |z| <= |x| + √d, that
/// is at most (2 + 1/k) |x|² + (2 + k) d for any k > 0. So a row far from the centre has a large
/// bound of its own, but loosens that of no other row.
ErrorBound squared_distance(const RowSum& x, double sensitivity) {
  const double share = x.share(5);
  const double magnitude = 2 * (x.norm + x.largest_norm);
  // This k suits the distances that the kernel is most sensitive to.
  const double k = std::min(16.0, 0.5 + std::sqrt(sensitivity * x.norm));
  if (x.largest_norm <= (1 + 1 / k) * x.norm) return {magnitude, share * magnitude / 2, share};
  return {magnitude, share * (2 + 1 / k) * x.norm, share * (2 + k)};
}

/// The sum d of |x - z|, in which Σ|z| <= Σ|x| + d. Dense rows add their terms up from zero, and
/// sparse rows count down from Σ|x| + Σ|z|.
ErrorBound l1_distance(const RowSum& x, bool dense) {
  const double on_norms =
      dense ? x.rounding.after(2) + rounding_of<double>.after(x.scalings) : x.share(6);
  return {x.norm + x.largest_norm, 2 * on_norms * x.norm, 2 * x.share(6)};
}

/// No partial sum of the χ² distance or of the intersection exceeds Σx + Σz.
ErrorBound histogram_sum(const RowSum& x) {
  const double magnitude = x.norm + x.largest_norm;
  // A term of χ² squares its difference, which underflows far sooner than the term does.
  return {magnitude, x.share(10) * magnitude + 4 * x.terms * std::sqrt(x.rounding.smallest)};
}

}  // namespace

void bound_features(const FeatureRows& features, RowSet rows, FeatureNeeds needs,
                    const Rounding& rounding, std::span<ErrorBound> out) {
  const MeasureKind kind = features.kind();
  const bool dense = features.layout().dense();
  const bool in_short_chains = !dense && !needs.for_any_device && !rounding.is_double();
  // Where a sparse row has a zero, these distances have a term all the same, and a device adds it.
  const bool adds_zeros = !dense && needs.for_any_device &&
                          (kind == MeasureKind::l1_distance || kind == MeasureKind::chi2_distance);
  const auto longest_chain =
      static_cast<double>(features.leading() + longest_sparse_chain +
                          (features.layout().has_index() ? longest_indexed_chain : 0));
  // Rows are centred first and scaled second. So a scaled value has at most two more roundings of
  // its own size: the root of the weight, and the product. A square doubles them.
  const double scalings = features.layout().is_weighted() ? 4 : 0;
  const std::vector<RowExtent> extents = features.extents(rows);
  for (std::size_t r = 0; r < rows.size(); ++r) {
    const double terms = extents[r].values + static_cast<double>(adds_zeros ? features.depth() : 0);
    // The total of the panels' chains is rounded to float, and again after the inverted index.
    const double chain = in_short_chains ? std::min(terms, longest_chain) + 2 : terms;
    const RowSum x = {extents[r].norm, features.largest_norm(), terms, chain, scalings, rounding};
    out[r] = kind == MeasureKind::dot                ? dot(x)
             : kind == MeasureKind::squared_distance ? squared_distance(x, needs.sensitivity)
             : kind == MeasureKind::l1_distance      ? l1_distance(x, dense)
                                                     : histogram_sum(x);
    // A value that underflows is off by less than the smallest number, times its partner.
    out[r].absolute += rounding.smallest * (terms + 2) * (4 + x.norm + x.largest_norm);
  }
}

}  // namespace gramian
