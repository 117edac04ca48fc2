#ifndef GRAMIAN_LEARN_APPROXIMATE_LOSS_PASS_H
#define GRAMIAN_LEARN_APPROXIMATE_LOSS_PASS_H

#include <span>
#include <vector>

#include "learn/approximate/data_part.h"
#include "linalg/eigen_types.h"

namespace gramian {

/// A request for the smooth loss of some functions on the landmarks, summed over rows.
struct LossPass {
  RowFilter filter = {};
  Rows landmarks = {};
  /// A column for each function, with a row for each landmark and a last one for the offset.
  EigenMatrix coefficients = {};
  double width = 1;  ///< Of the loss's corners.
  bool in_double = false;
  /// Each function has a Hessian of its own, or else they all share one. For each Hessian, a row is
  /// drawn with a chance of its curvature over this number. Infinity draws none.
  std::vector<double> curvature_per_draw = {};
};

/// The weighted sums that answer a LossPass.
struct LossSums {
  double weight = 0;
  double loss = 0;
  double root_distance = 0;   ///< Of the roots of SmoothLoss::Value::distance.
  EigenMatrix gradient = {};  ///< By the coefficients.
  // The members below have an item for each Hessian.
  std::vector<double> curvature = {};
  /// That of the rows which were not certain to be drawn.
  std::vector<double> uncertain_curvature = {};
  /// The rows that were drawn. Each one's weight is the curvature that it stands for.
  std::vector<Dataset> drawn = {};
};

/// Computes the kernel values tile by tile, and keeps none. The result is the same on any number of
/// threads.
LossSums sum_losses(const DataPart& part, const LossPass& pass, const Runtime& runtime);

/// The sums over at least one part, in their order.
LossSums join_sums(std::span<const LossSums> parts);

}  // namespace gramian

#endif
