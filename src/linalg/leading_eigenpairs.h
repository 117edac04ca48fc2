#ifndef GRAMIAN_LINALG_LEADING_EIGENPAIRS_H
#define GRAMIAN_LINALG_LEADING_EIGENPAIRS_H

#include <cstdint>
#include <functional>

#include "gram/gram.h"
#include "linalg/eigen_types.h"

namespace gramian {

struct EigenProblem {
  /// Multiplies a symmetric matrix by some vectors.
  std::function<RowMajorMatrix(const RowMajorMatrix&, Precision)> times;
  Eigen::Index size = 0;
  Eigen::Index wanted = 0;
  /// How many vectors share a pass. Those beyond the wanted ones widen the gap that sets the rate.
  Eigen::Index width = 0;
  Eigen::Index capacity = 0;  ///< The most vectors in the basis: three widths or more, or the size.
  double pass_cost = 0;       ///< In multiply-adds.
  double tolerance = 0;       ///< On each residual, as a share of the largest eigenvalue.
  double noise = 0;  ///< The rounding error of a product, below which no residual need fall.
  /// The rounding error of a product in float. At 0, float is not used.
  double float_noise = 0;
  std::int64_t max_passes = 0;  ///< One more may go to the last residual.
  std::uint64_t seed = 0;
};

struct EigenSolution {
  Eigenpairs pairs;
  std::int64_t passes = 0;
  double residual = 0;  ///< The largest, in double, and on the scale of the tolerance.
  bool converged = true;
};

/// The largest eigenvalues by block Lanczos, with full orthogonalisation and thick restarts.
/// Requires 1 <= wanted <= width <= size.
EigenSolution leading_eigenpairs(const EigenProblem& problem, const Runtime& runtime);

}  // namespace gramian

#endif
