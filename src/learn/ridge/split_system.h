#ifndef GRAMIAN_LEARN_RIDGE_SPLIT_SYSTEM_H
#define GRAMIAN_LEARN_RIDGE_SPLIT_SYSTEM_H

#include <optional>

#include "gram/gram.h"
#include "gramian/front/search.h"
#include "linalg/eigen_types.h"
#include "linalg/matrix_view.h"

namespace gramian {

/// Ridge regression on one small split. It holds the kernel values, so that trying another alpha
/// takes only a factorisation.
class SplitSystem {
 public:
  /// The weights, which may be empty, and the targets are those of the training rows.
  SplitSystem(const Gram& gram, const Split& split, const std::vector<double>& weights,
              const Matrix& targets, const Runtime& runtime);

  /// A row of values for each test row. Empty if the system is singular, indefinite or not finite.
  [[nodiscard]] std::optional<Matrix> test_values(double alpha, const Runtime& runtime) const;

 private:
  // S is the diagonal matrix of the roots of the weights.
  Buffer<double> entries_;
  MatrixView<double> train_;  ///< S K S.
  MatrixView<double> test_;   ///< The test rows' K S.
  RowMajorMatrix sides_;      ///< S times the targets.
};

}  // namespace gramian

#endif
