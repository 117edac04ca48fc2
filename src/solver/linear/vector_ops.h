// The vectorised loops of the linear models. All of them compute in double.
#ifndef GRAMIAN_SOLVER_LINEAR_VECTOR_OPS_H
#define GRAMIAN_SOLVER_LINEAR_VECTOR_OPS_H

#include <cstddef>
#include <span>

#include "gramian/data.h"

namespace gramian {

/// Row-major values, read in place. Row i is stored row ids[i], less the centre.
struct DenseView {
  const double* doubles;  ///< Null if the values are floats.
  const float* floats;
  std::size_t columns;
  const Index* ids;
  const double* centre;
};

/// out[k] = row rows[k] · vector. A row's result does not depend on the rows that come with it.
void dense_dots(const DenseView& view, std::span<const Index> rows, const double* vector,
                double* out);

/// out += Σ factors[k] · row rows[k].
void add_dense_rows(const DenseView& view, std::span<const Index> rows, const double* factors,
                    double* out);

double dot_of(const double* left, const double* right, std::size_t size);

/// out += factor · values.
void add_multiple(double factor, const double* values, std::size_t size, double* out);

/// The values of a sparse vector, at places that differ.
struct Scattered {
  const double* values;
  const Index* places;
  std::size_t size;
};

inline double scattered_dot(Scattered sparse, const double* dense) {
  // With four sums, an addition need not wait for the one before it.
  double sums[4] = {};
  std::size_t k = 0;
  for (; k + 4 <= sparse.size; k += 4) {
    for (std::size_t p = 0; p < 4; ++p)
      sums[p] += sparse.values[k + p] * dense[sparse.places[k + p]];
  }
  for (; k < sparse.size; ++k) sums[0] += sparse.values[k] * dense[sparse.places[k]];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

inline void add_scattered(double factor, Scattered sparse, double* dense) {
  for (std::size_t k = 0; k < sparse.size; ++k)
    dense[sparse.places[k]] += factor * sparse.values[k];
}

/// add_outer_products() works on columns in groups of this many.
constexpr std::size_t outer_product_step = 16;

/// Two row-major tables of `depth` rows and `stride` columns.
struct OuterFactors {
  const double* left;
  const double* right;
  std::size_t depth;
  std::size_t stride;
};

/// out(i, j) += Σ_k left(k, i) right(k, j), for begin <= i < end and j >= i. Some entries left of
/// the diagonal change too. `out` is square, and `begin`, `end` and the stride are whole steps.
void add_outer_products(const OuterFactors& factors, std::size_t begin, std::size_t end,
                        double* out);

/// Losses with rounded corners. A row's share is anchor + stiffness · residual, moved towards zero
/// by stiffness · ε and then clamped to its bounds. The row is *curved* if the share follows its
/// residual.
struct RoundedLosses {
  const double* anchors;
  const double* residuals;
  const double* costs;
  const double* lower;
  const double* upper;
  double* shares;
  std::size_t size;
  double stiffness;
  double epsilon;
};

/// What set_shares() finds. Each list must have room for all rows.
struct ShareChanges {
  Index* curved;
  Index* moved;
  double* moves;  ///< The change of cost · share of each row that moved.
  std::size_t curved_count = 0;
  std::size_t moved_count = 0;
  std::size_t nonzero_count = 0;
  double squared_distance = 0;  ///< Σ cost · (share - anchor)².
};

/// Computes the shares from the residuals.
void set_shares(const RoundedLosses& losses, ShareChanges& found);

struct LineDerivatives {
  double slope = 0;  ///< How much the slope of the summed loss has grown since step 0.
  double curvature = 0;
};

/// The derivatives along a line, where each residual has fallen by step · change.
LineDerivatives derivatives_at(const RoundedLosses& losses, const double* changes, double step);

}  // namespace gramian

#endif
