#ifndef GRAMIAN_LEARN_APPROXIMATE_LANDMARKS_H
#define GRAMIAN_LEARN_APPROXIMATE_LANDMARKS_H

#include <cstddef>

#include "base/runtime.h"
#include "gramian/kernel.h"
#include "linalg/eigen_types.h"

namespace gramian {

/// The centres of a low-rank model.
///
/// With their Gram matrix as L Lᵀ, a row's features are L⁻¹ times its kernel values against them.
/// The penalty of a function is then the squared length of its weights on those features.
struct Landmarks {
  Rows rows = {};
  EigenMatrix lower = {};  ///< L.
  double mean_self_value = 0;
  /// The share of K(x, x) that the features miss, for rows that are not landmarks.
  double share_missed = 0;
  bool suit_float = false;  ///< Whether kernel values in float give accurate features.

  [[nodiscard]] std::size_t size() const { return rows.size(); }
};

/// Takes at most `most` rows of the pool, by a Cholesky factorisation with random pivots (Chen,
/// Epperly, Tropp and Webber, 2022). It takes fewer if those explain the rest, or if the kernel
/// proves indefinite. There may be none.
Landmarks choose_landmarks(const Rows& pool, std::size_t most, const Kernel& kernel,
                           const Runtime& runtime);

/// The lower triangle of Σ weight · v vᵀ, where v is a row's features followed by 1.
EigenMatrix feature_square(const Landmarks& landmarks, const Kernel& kernel, const Dataset& rows,
                           bool in_double, const Runtime& runtime);

/// A square matrix of zeros, in huge pages if it is large.
EigenMatrix zero_square(std::size_t side);

}  // namespace gramian

#endif
