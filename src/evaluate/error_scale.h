#ifndef GRAMIAN_EVALUATE_ERROR_SCALE_H
#define GRAMIAN_EVALUATE_ERROR_SCALE_H

#include <cstddef>
#include <span>
#include <vector>

#include "base/runtime.h"
#include "gramian/data.h"

namespace gramian {

/// A function of one feature: straight between its knots, and level beyond them.
struct ScaleCurve {
  std::size_t feature = 0;  ///< The number after that of the last feature means the prediction.
  std::vector<double> knots = {};  ///< They rise, and there are at least two.
  std::vector<double> heights = {};
};

/// How large a regression's error is expected to be, row by row. The logarithm of the size is a sum
/// of curves, so each feature multiplies it by a factor. With even noise there are no curves.
struct ErrorScale {
  /// The size where the factor is 1, if the truth is above the prediction and if it is below.
  double above = 1;
  double below = 1;
  std::vector<ScaleCurve> curves = {};

  [[nodiscard]] std::vector<double> factors(const Rows& rows,
                                            std::span<const double> predictions) const;
  /// The truth less the prediction, as a multiple of the size that was expected on its side.
  [[nodiscard]] double score(double error, double factor) const;
  [[nodiscard]] bool is_valid(std::size_t features) const;
};

struct CrossFittedScale {
  ErrorScale scale;
  std::vector<double> scores;  ///< Each by a scale that was learnt without the row's fold.
};

/// Learns from the errors of a model that had not seen the rows. `folds` numbers the fold of each
/// of the first rows from 0, and those rows are scored. Any further rows are only learnt from.
CrossFittedScale learn_error_scale(const Rows& rows, std::span<const double> predictions,
                                   std::span<const double> errors, std::span<const Index> folds,
                                   const Runtime& runtime);

}  // namespace gramian

#endif
