#ifndef GRAMIAN_LEARN_APPROXIMATE_LOW_RANK_OBJECTIVE_H
#define GRAMIAN_LEARN_APPROXIMATE_LOW_RANK_OBJECTIVE_H

#include <optional>
#include <vector>

#include "learn/approximate/landmarks.h"
#include "learn/approximate/row_source.h"
#include "linalg/cholesky.h"

namespace gramian {

/// The penalty plus the smooth loss, as a function of the weights on the landmarks' features. The
/// weights have a column for each score, and their last row holds the offsets.
class LowRankObjective {
 public:
  /// The references must outlive this. Requires a landmark.
  LowRankObjective(const ApproximateProblem& problem, Landmarks landmarks, RowSource& source,
                   const Runtime& runtime);

  struct Point {
    EigenMatrix weights;
    double value = 0;  ///< Infinite if it overflowed.
    double size = 0;   ///< What a change of the value is measured against.
    EigenMatrix gradient = {};
    /// A typical SmoothLoss::Value::distance, on which a few huge ones have little effect.
    double usual_distance = 0;
    LossSums sums = {};
    std::vector<double> curvature_per_draw = {};  ///< As in the pass.
  };

  /// One pass over the rows. With `draws`, it also draws rows for renew_hessians().
  Point at(EigenMatrix weights, bool draws);

  /// Estimates the Hessians at the point. It makes another pass if the point's draw will not do.
  /// Each landmark is added as `damping` drawn rows. That holds back steps which change the scores
  /// much where the loss is flat now, but may be steep after the step.
  void renew_hessians(Point& point, double damping);
  /// The inverse of those Hessians times a gradient.
  [[nodiscard]] EigenMatrix precondition(EigenMatrix gradient) const;
  /// How many passes take about as long as renew_hessians().
  [[nodiscard]] double passes_per_renewal() const;

  [[nodiscard]] EigenMatrix zero_weights() const;
  /// The coefficients on the landmarks' kernel values, and the offsets.
  [[nodiscard]] EigenMatrix coefficients_of(EigenMatrix weights) const;
  [[nodiscard]] const Landmarks& landmarks() const { return landmarks_; }

  /// `count` is about how many rows the filter takes.
  void use_rows(RowFilter filter, double count) {
    pass_.filter = std::move(filter);
    rows_ = count;
  }
  [[nodiscard]] double width() const { return pass_.width; }
  void set_width(double width) { pass_.width = width; }
  /// Returns false if kernel values were in double already.
  bool switch_to_double() { return !std::exchange(pass_.in_double, true); }

 private:
  [[nodiscard]] std::size_t hessian_count() const { return curvature_.size(); }
  [[nodiscard]] double rows_per_hessian() const;
  /// What one more row in every Hessian costs.
  [[nodiscard]] double passes_per_drawn_row() const;
  [[nodiscard]] std::vector<double> curvature_per_draw() const;
  [[nodiscard]] EigenMatrix loss_hessian(const Point& point, std::size_t number, double damping);
  [[nodiscard]] Cholesky<double> factorise(const EigenMatrix& hessian, double penalty) const;
  /// Removes what the weights must not change by.
  void constrain(EigenMatrix& change) const;

  const ApproximateProblem& problem_;
  const Landmarks landmarks_;
  RowSource& source_;
  const Runtime& runtime_;
  const Eigen::Index rank_;
  const double cost_;             ///< The factor on the loss.
  Eigen::RowVectorXd penalties_;  ///< For each score, the factor on half its squared weights.
  LossPass pass_;
  double rows_ = 0;
  std::vector<double> curvature_;  ///< For each Hessian, the total of the last pass.
  EigenMatrix landmark_square_;    ///< The landmarks' own feature_square().
  std::vector<Cholesky<double>> factors_;
  std::vector<std::size_t> factor_of_;  ///< For each score.
};

}  // namespace gramian

#endif
