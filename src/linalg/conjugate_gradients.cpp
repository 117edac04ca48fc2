#include "linalg/conjugate_gradients.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "base/pass_meter.h"

namespace gramian {
namespace {

using Eigen::RowVectorXd;

RowVectorXd column_dots(const RowMajorMatrix& left, const RowMajorMatrix& right) {
  RowVectorXd dots = RowVectorXd::Zero(left.cols());
  for (Eigen::Index row = 0; row < left.rows(); ++row)
    dots += left.row(row).cwiseProduct(right.row(row));
  return dots;
}

double largest_norm(const RowMajorMatrix& vectors) {
  return std::sqrt(column_dots(vectors, vectors).maxCoeff<Eigen::PropagateNaN>());
}

/// Zero where the quotient is not finite, which stills a column that has nothing left to gain.
RowVectorXd quotients(const RowVectorXd& above, const RowVectorXd& below) {
  return above.binaryExpr(below,
                          [](double a, double b) { return std::isfinite(a / b) ? a / b : 0; });
}

/// The residuals that the steps update drift from the true ones, and quickly so in float. So the
/// steps come in runs. After each run the true residuals are computed in double, and the next run
/// starts from those.
class Iteration {
 public:
  Iteration(const LinearSystem& system, const IterationLimits& limits, const Runtime& runtime)
      : system_(system),
        limits_(limits),
        runtime_(runtime),
        meter_(runtime.time_estimate(), limits.tolerance, static_cast<double>(limits.max_passes)) {}

  /// Requires sides whose norms are 1 or 0.
  IterativeSolution solve(const RowMajorMatrix& sides, RowMajorMatrix start) {
    bool is_trivial = start.size() == 0;
    RowMajorMatrix residuals = is_trivial ? sides : true_residuals(sides, start);
    if (is_trivial) start.setZero(sides.rows(), sides.cols());
    best_.vectors = std::move(start);
    best_.residual = largest_norm(residuals);
    Precision precision = system_.float_floor < 1 ? Precision::in_float : Precision::in_double;
    while (best_.residual > limits_.tolerance && best_.passes < limits_.max_passes) {
      RowMajorMatrix vectors = best_.vectors;
      run(vectors, residuals, precision);
      if (best_.abandoned) break;
      RowMajorMatrix left = true_residuals(sides, vectors);
      const double residual = largest_norm(left);
      const bool stalled = !(residual < best_.residual / 2);
      const bool is_last =
          best_.passes >= limits_.max_passes || (stalled && precision == Precision::in_double);
      // With nothing better to return, a run is kept whatever its residual, since it has still
      // lowered the objective.
      if (residual < best_.residual || (is_trivial && is_last && std::isfinite(residual))) {
        best_.vectors = std::move(vectors);
        best_.residual = residual;
        residuals = std::move(left);
        is_trivial = false;
      }
      if (is_last) break;
      if (stalled) precision = Precision::in_double;
    }
    return std::move(best_);
  }

 private:
  RowMajorMatrix make_pass(const RowMajorMatrix& vectors, Precision precision) {
    const WorkPart pass = meter_.begin_pass();
    ++best_.passes;
    return system_.times(vectors, precision);
  }

  RowMajorMatrix true_residuals(const RowMajorMatrix& sides, const RowMajorMatrix& vectors) {
    return sides - make_pass(vectors, Precision::in_double);
  }

  void run(RowMajorMatrix& vectors, RowMajorMatrix residuals, Precision precision) {
    double goal = std::max(limits_.tolerance / 2, std::numeric_limits<double>::epsilon());
    if (precision == Precision::in_float)
      goal = std::max(goal, system_.float_floor * best_.residual);
    RowMajorMatrix directions = system_.precondition(residuals);
    RowVectorXd energies = column_dots(residuals, directions);
    double least = best_.residual;
    while (best_.passes < limits_.max_passes) {
      const RowMajorMatrix images = make_pass(directions, precision);
      const RowVectorXd steps = quotients(energies, column_dots(directions, images));
      vectors += directions * steps.asDiagonal();
      residuals -= images * steps.asDiagonal();
      const double residual = largest_norm(residuals);
      meter_.note_error(residual);
      runtime_.report_steps(1, residual);
      runtime_.check_stop();
      if (!(residual > goal) || steps.isZero(0)) return;
      least = std::min(least, residual);
      best_.abandoned = best_.passes < limits_.max_passes && is_too_slow(least);
      if (best_.abandoned) return;
      const RowMajorMatrix preconditioned = system_.precondition(residuals);
      const RowVectorXd previous = std::exchange(energies, column_dots(residuals, preconditioned));
      directions = preconditioned + directions * quotients(energies, previous).asDiagonal();
    }
  }

  /// The residual falls by about the same factor in each pass, except in the first few.
  [[nodiscard]] bool is_too_slow(double residual) const {
    const double share_spent = static_cast<double>(best_.passes) / limits_.worthwhile_passes;
    return best_.passes >= 2 && share_spent >= 0.1 &&
           residual > std::pow(limits_.tolerance, share_spent);
  }

  const LinearSystem& system_;
  const IterationLimits& limits_;
  const Runtime& runtime_;
  PassMeter meter_;
  IterativeSolution best_;
};

}  // namespace

IterativeSolution conjugate_gradients(const LinearSystem& system, const RowMajorMatrix& sides,
                                      const IterationLimits& limits, const Runtime& runtime,
                                      const RowMajorMatrix& start) {
  // Unit right sides keep the dot products in range.
  const RowVectorXd norms = column_norms(sides);
  const RowVectorXd inverses = quotients(RowVectorXd::Ones(norms.size()), norms);
  IterativeSolution solution =
      Iteration(system, limits, runtime)
          .solve(sides * inverses.asDiagonal(),
                 start.size() == 0 ? start : RowMajorMatrix(start * inverses.asDiagonal()));
  solution.vectors = solution.vectors * norms.asDiagonal();
  return solution;
}

}  // namespace gramian
