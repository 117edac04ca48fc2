#include "learn/learned/batch_loss.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "data/arrays.h"
#include "evaluate/metrics.h"
#include "gramian/error.h"

namespace gramian {
namespace {

/// The weight that earlier batches keep when another one is added.
constexpr double memory_of_batches = 0.9;
/// The root of the target is used only if it leaves less than this share of the squared error.
constexpr double error_share_for_root = 0.99;
/// With two classes, this sharpness takes small predictions at their face value. A lower one would
/// hide that the kernel fits noise, and the kernel would then not learn to stop.
constexpr double least_sharpness = 1;
/// Classes that are already apart would otherwise sharpen the softmax without end.
constexpr double greatest_sharpness = 20;
/// The mean of C p (1 - p) that did best in cross-validation.
constexpr double weight_for_logistic = 0.4;
/// A larger C than this allows takes longer to solve for, and predicts no better.
constexpr double least_curvature = 0.02;

Eigen::VectorXd weights_of(const Batch& batch) {
  return Eigen::Map<const Eigen::VectorXd>(batch.weights.data(),
                                           static_cast<Eigen::Index>(batch.weights.size()));
}

/// The least-squares line from predictions to the truth, which slowly forgets earlier batches.
class RunningLine {
 public:
  void add(const Eigen::VectorXd& from, const Eigen::VectorXd& to, const Eigen::VectorXd& weights) {
    sums_ *= memory_of_batches;
    for (Eigen::Index row = 0; row < from.size(); ++row) {
      const Eigen::Vector3d point(1, from[row], to[row]);
      sums_ += weights[row] * point * point.transpose();
    }
  }

  [[nodiscard]] double slope() const { return covariance(1, 2) / covariance(1, 1); }
  [[nodiscard]] double intercept() const { return mean(2) - slope() * mean(1); }
  /// The mean squared error that the line leaves.
  [[nodiscard]] double error() const { return covariance(2, 2) - slope() * covariance(1, 2); }

 private:
  [[nodiscard]] double mean(Eigen::Index k) const { return sums_(0, k) / sums_(0, 0); }
  [[nodiscard]] double covariance(Eigen::Index j, Eigen::Index k) const {
    return sums_(j, k) / sums_(0, 0) - mean(j) * mean(k);
  }

  Eigen::Matrix3d sums_ = Eigen::Matrix3d::Zero();
};

/// Fits the target, and beside it the target's square root. The kernel follows whichever predicts
/// the target itself better. A root suits prices, counts and durations, whose errors grow with
/// them.
class SquaredLoss final : public BatchLoss {
 public:
  SquaredLoss(const Dataset& data, bool tries_root) : values_{data.targets} {
    if (tries_root && std::ranges::min(data.targets) >= 0) {
      for (double& value : values_.emplace_back(data.targets)) value = std::sqrt(value);
    }
    for (const std::vector<double>& values : values_) {
      Moments& moments = moments_.emplace_back(moments_of(values, data.weights));
      if (!std::isfinite(moments.deviation))
        throw InputError("the target's values are too large to scale");
      if (moments.deviation == 0) moments.deviation = 1;
    }
    lines_.resize(values_.size());
  }

  [[nodiscard]] RowMajorFloats targets(const Batch& batch) const override {
    RowMajorFloats targets(batch.rows.size(), values_.size());
    for (Eigen::Index row = 0; row < targets.rows(); ++row) {
      for (Eigen::Index form = 0; form < targets.cols(); ++form) {
        targets(row, form) = static_cast<float>(
            (values_[form][batch.rows[row]] - moments_[form].mean) / moments_[form].deviation);
      }
    }
    return targets;
  }

  RowMajorFloats derivatives(const Batch& batch, const RowMajorFloats& errors) override {
    const Eigen::VectorXd weights = weights_of(batch);
    if (values_.size() > 1) compare_forms(batch, errors, weights);
    const Eigen::Index form = squaring() ? 1 : 0;
    const Eigen::VectorXd own = errors.col(form).cast<double>();
    const double variance = own.cwiseAbs2().dot(weights) / weights.sum() + 1e-12;
    RowMajorFloats derivatives = RowMajorFloats::Zero(errors.rows(), errors.cols());
    derivatives.col(form) = (own.cwiseProduct(weights) / variance).cast<float>();
    return derivatives;
  }

  void advise(LearnedKernel& learned) const override { learned.squaring = squaring(); }

 private:
  [[nodiscard]] std::optional<Squaring> squaring() const {
    if (lines_.size() == 1) return {};
    const RunningLine& root = lines_[1];
    // A line that nearly ignores the predictions, or turns them round, is fitting noise.
    if (!(root.slope() > 0.5 && root.error() < error_share_for_root * lines_[0].error())) return {};
    const auto [mean, deviation] = moments_[0];
    return Squaring{deviation * root.intercept() + mean * (1 - root.slope()), root.slope()};
  }

  /// Sets each form's predictions against the standardised target.
  void compare_forms(const Batch& batch, const RowMajorFloats& errors,
                     const Eigen::VectorXd& weights) {
    const RowMajorMatrix truth = targets(batch).cast<double>();
    const RowMajorMatrix predicted = truth - errors.cast<double>();
    const Eigen::ArrayXd roots =
        (moments_[1].mean + moments_[1].deviation * predicted.col(1).array()).max(0);
    lines_[0].add(predicted.col(0), truth.col(0), weights);
    lines_[1].add((roots.square() - moments_[0].mean) / moments_[0].deviation, truth.col(0),
                  weights);
  }

  // Each has an entry for the target, and may have one for its root.
  std::vector<std::vector<double>> values_;
  std::vector<Moments> moments_;
  std::vector<RunningLine> lines_;
};

/// Fits a column of 0 and 1 for each class, and turns the predictions into probabilities by a
/// softmax of offset + sharpness · prediction.
class SoftmaxLoss final : public BatchLoss {
 public:
  SoftmaxLoss(const Dataset& data, std::size_t classes)
      : labels_(data.targets),
        offsets_(Eigen::RowVectorXd::Zero(static_cast<Eigen::Index>(classes))) {}

  [[nodiscard]] RowMajorFloats targets(const Batch& batch) const override {
    const RowMajorMatrix truth = one_hot(batch);
    const Eigen::RowVectorXd shares = truth.colwise().mean();
    return ((truth.rowwise() - shares) / deviation_of(truth)).cast<float>();
  }

  RowMajorFloats derivatives(const Batch& batch, const RowMajorFloats& errors) override {
    const Eigen::VectorXd weights = weights_of(batch);
    const RowMajorMatrix truth = one_hot(batch);
    const RowMajorMatrix predicted = (targets(batch) - errors).cast<double>();
    // Batches are alike, so two rounds from the last batch's parameters are enough.
    for (int round = 0; round < 2; ++round) refit(truth, predicted, weights);
    const RowMajorMatrix chances = probabilities(predicted);
    const double doubt = (1 - weights.dot(chances.rowwise().squaredNorm()) / weights.sum()) / 2;
    score_per_prediction_ = sharpness_ / deviation_of(truth);
    curvature_ = std::lerp(doubt, curvature_, memory_of_batches);
    return (sharpness_ * weights.asDiagonal() * (truth - chances)).cast<float>();
  }

  // Near its optimum, logistic regression is ridge regression with row weights of C p (1 - p). The
  // kernel was scaled for weights of 1, so C must grow as the classes get easier to tell apart.
  void advise(LearnedKernel& learned) const override {
    learned.logistic_c = weight_for_logistic / std::max(curvature_, least_curvature);
    learned.score_per_prediction = score_per_prediction_;
  }

 private:
  /// Of all entries from the means of their columns.
  static double deviation_of(const RowMajorMatrix& truth) {
    const Eigen::ArrayXd shares = truth.colwise().mean();
    return std::sqrt((shares * (1 - shares)).mean());
  }

  [[nodiscard]] RowMajorMatrix one_hot(const Batch& batch) const {
    RowMajorMatrix truth =
        RowMajorMatrix::Zero(static_cast<Eigen::Index>(batch.rows.size()), offsets_.size());
    for (Eigen::Index row = 0; row < truth.rows(); ++row)
      truth(row, static_cast<Eigen::Index>(labels_[batch.rows[row]])) = 1;
    return truth;
  }

  [[nodiscard]] RowMajorMatrix probabilities(const RowMajorMatrix& predicted) const {
    RowMajorMatrix scores = (sharpness_ * predicted).rowwise() + offsets_;
    for (auto row : scores.rowwise()) {
      row = (row.array() - row.maxCoeff()).exp();
      row /= row.sum();
    }
    return scores;
  }

  /// A bounded Newton step for the sharpness, and a step of iterative scaling for the offsets.
  void refit(const RowMajorMatrix& truth, const RowMajorMatrix& predicted,
             const Eigen::VectorXd& weights) {
    const RowMajorMatrix chances = probabilities(predicted);
    const RowMajorMatrix weighted = chances.cwiseProduct(predicted);
    const Eigen::VectorXd means = weighted.rowwise().sum();
    const double descent = weights.dot(truth.cwiseProduct(predicted).rowwise().sum() - means);
    const double curvature =
        weights.dot(weighted.cwiseProduct(predicted).rowwise().sum() - means.cwiseAbs2());
    sharpness_ = std::clamp(sharpness_ + descent / (curvature + 1),
                            std::max(sharpness_ / 2, least_sharpness),
                            std::min(2 * sharpness_, greatest_sharpness));
    const auto counts = [&](const RowMajorMatrix& shares) -> Eigen::RowVectorXd {
      return (weights.asDiagonal() * shares).colwise().sum().array() + 0.5;
    };
    offsets_.array() += (counts(truth).array() / counts(chances).array()).log();
  }

  const std::vector<double>& labels_;
  Eigen::RowVectorXd offsets_;
  double sharpness_ = 1;
  double score_per_prediction_ = 1;
  double curvature_ = 0.25;  ///< The mean of p (1 - p), for two classes.
};

}  // namespace

std::unique_ptr<BatchLoss> make_batch_loss(const Dataset& data, const LearningPlan& plan) {
  if (plan.classes > 0) return std::make_unique<SoftmaxLoss>(data, plan.classes);
  return std::make_unique<SquaredLoss>(data, plan.is_flexible);
}

}  // namespace gramian
