#ifndef GRAMIAN_LINALG_CONJUGATE_GRADIENTS_H
#define GRAMIAN_LINALG_CONJUGATE_GRADIENTS_H

#include <cmath>
#include <cstdint>
#include <functional>

#include "gram/gram.h"
#include "linalg/eigen_types.h"

namespace gramian {

struct LinearSystem {
  /// Multiplies a positive definite matrix by some vectors.
  std::function<RowMajorMatrix(const RowMajorMatrix&, Precision)> times = {};
  /// Multiplies by a positive definite matrix that is close to a multiple of the inverse.
  std::function<RowMajorMatrix(const RowMajorMatrix&)> precondition = {};
  /// The share of a residual that steps in float are expected to leave. At 1, float is not used.
  double float_floor = 1;
};

struct IterationLimits {
  double tolerance = 0;         ///< On each residual, as a share of its right side's norm.
  std::int64_t max_passes = 0;  ///< One more may go to the last residual.
  /// Iteration is abandoned as soon as its progress shows that it would need more passes than this.
  double worthwhile_passes = HUGE_VAL;
};

struct IterativeSolution {
  RowMajorMatrix vectors = {};
  std::int64_t passes = 0;
  double residual = 0;     ///< The largest share of a right side's norm, computed afresh in double.
  bool abandoned = false;  ///< If so, the vectors and their residual are from an earlier step.
};

/// Solves for each column of `sides`, starting from `start` unless that is empty. All columns share
/// each pass.
IterativeSolution conjugate_gradients(const LinearSystem& system, const RowMajorMatrix& sides,
                                      const IterationLimits& limits, const Runtime& runtime,
                                      const RowMajorMatrix& start = {});

}  // namespace gramian

#endif
