#ifndef GRAMIAN_LEARN_LEARNED_LEFT_OUT_H
#define GRAMIAN_LEARN_LEARNED_LEFT_OUT_H

#include <cstddef>
#include <vector>

#include "base/runtime.h"
#include "linalg/eigen_types.h"
#include "linalg/matrix_view.h"

namespace gramian {

/// The errors of ridge regression on each group of rows, when it is trained on all the other
/// groups. One inverse gives them all: with P the inverse of the system and a = P y, a group's
/// errors are its part of a, times the inverse of its own square of P.
///
/// The memory is kept from one system to the next.
class LeftOut {
 public:
  /// `runtime` must outlive this.
  explicit LeftOut(const Runtime& runtime) : runtime_(runtime) {}

  /// `system` is the Gram matrix plus the noise. Gives false if it is not positive definite in
  /// float, and then the other members must not be used.
  bool solve(ReadView<float> system, const std::vector<std::size_t>& group_ends,
             const RowMajorFloats& targets);

  /// Each target less its prediction.
  [[nodiscard]] const RowMajorFloats& errors() const { return errors_; }

  /// Takes the derivatives of a loss in the errors, and gives its derivatives in the entries of the
  /// system. They are symmetric, and valid until the next call.
  ReadView<float> system_derivatives(const RowMajorFloats& error_derivatives);

 private:
  /// Multiplies each group's rows by the inverse of the group's square of P.
  [[nodiscard]] RowMajorFloats divide_by_groups(RowMajorFloats vectors) const;
  [[nodiscard]] RowMajorFloats times_inverse(const RowMajorFloats& vectors) const;

  const Runtime& runtime_;
  std::vector<std::size_t> group_ends_;
  RowMajorFloats inverse_;
  RowMajorFloats coefficients_;
  RowMajorFloats errors_;
  RowMajorFloats scratch_;
  RowMajorFloats derivatives_;
};

}  // namespace gramian

#endif
