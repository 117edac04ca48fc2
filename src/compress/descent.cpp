#include "compress/descent.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

#include "compress/draws.h"
#include "compress/kernel_tile.h"
#include "compress/mixed_rows.h"
#include "data/arrays.h"
#include "linalg/product.h"
#include "model/logistic_model.h"

namespace gramian {
namespace {

constexpr Eigen::Index batch_rows = KernelBatch::size;

// The largest steps. A centre's is a share of the spacing of the rows, and a coefficient's is a
// share of the size that the coefficients start with.
constexpr float centre_step = 0.1F;
constexpr float coefficient_step = 0.05F;
constexpr float narrowing_step = 0.003F;
constexpr float offset_step = 0.02F;
/// How far a running mean moves toward that of a batch.
constexpr float running_mean_share = 0.1F;
/// The kernel's distances change by no more than e to this power.
constexpr float largest_narrowing = 4;

constexpr double most_descent_steps = 8000;
constexpr double fewest_descent_steps = 1500;
/// A small lesson is gone through about so many times.
constexpr double most_lesson_passes = 100;
/// The multiply-adds that the steps may take, unless that would leave fewer than the fewest.
constexpr double most_descent_work = 3e12;

/// A classifier whose odds diverge so little from the teacher's has nothing left to learn.
constexpr double negligible_divergence = 0.002;

/// Adam (Kingma and Ba, 2015), for a matrix of parameters.
class AdamMatrix {
 public:
  AdamMatrix(Eigen::Index rows, Eigen::Index columns)
      : means_(Eigen::ArrayXXf::Zero(rows, columns)), squares_(means_) {}

  /// Each row of `parameters` moves by about its entry in `steps`, or less.
  void move(Eigen::MatrixXf& parameters, const Eigen::MatrixXf& slopes,
            const Eigen::ArrayXf& steps) {
    constexpr float mean_memory = 0.9F;
    constexpr float square_memory = 0.995F;
    ++count_;
    const auto correction = static_cast<float>(std::sqrt(1 - std::pow(square_memory, count_)) /
                                               (1 - std::pow(mean_memory, count_)));
    // The tiny terms keep the averages from decaying to subnormal numbers, which are slow.
    means_ = mean_memory * means_ + (1 - mean_memory) * slopes.array() + 1e-25F;
    squares_ =
        square_memory * squares_ + (1 - square_memory) * slopes.array().abs().max(1e-12F).square();
    for (Eigen::Index c = 0; c < parameters.cols(); ++c)
      parameters.col(c).array() -= correction * steps * means_.col(c) * squares_.col(c).rsqrt();
  }

 private:
  Eigen::ArrayXXf means_;
  Eigen::ArrayXXf squares_;
  int count_ = 0;
};

/// Some of the student's centres, which one thread works on. Each is a column.
///
/// The values of a wide kernel are all near their mean, so that a change of the coefficients would
/// mostly shift the function. Each centre's running mean is therefore taken out of its values.
class CentreGroup {
 public:
  CentreGroup(const KernelBatch& batch, Eigen::MatrixXf centres, Eigen::MatrixXf coefficients)
      : centres(std::move(centres)),
        coefficients(std::move(coefficients)),
        means(Eigen::VectorXf::Zero(this->centres.cols())),
        tile_(batch, means.size()),
        centre_slopes_(this->centres.rows(), means.size()),
        centre_adam_(this->centres.rows(), means.size()),
        coefficient_adam_(this->coefficients.rows(), means.size()) {}

  /// Computes `scores`. The running means move this share of the way to those of the batch.
  void evaluate(float mean_share) {
    const KernelTile::Tile values = tile_.evaluate(centres);
    for (Eigen::Index c = 0; c < means.size(); ++c)
      means[c] += mean_share * (values.col(c).mean() - means[c]);
    const Eigen::RowVectorXf shifts = -coefficients.lazyProduct(means).transpose();
    scores = shifts.replicate(batch_rows, 1);
    add_product(view_of(scores), 1.0F, view_of(values), view_of(coefficients).transposed());
  }

  /// Takes the loss's slopes in the scores. Its slopes in the narrowing are left in a member.
  void move(const Eigen::MatrixXf& score_slopes, const Eigen::ArrayXf& centre_steps,
            const Eigen::ArrayXf& coefficient_steps) {
    Eigen::MatrixXf slopes = Eigen::MatrixXf::Zero(coefficients.rows(), means.size());
    add_product(view_of(slopes), 1.0F, view_of(score_slopes).transposed(), view_of(tile_.values()));
    tile_.value_slopes().setZero();
    add_product(view_of(tile_.value_slopes()), 1.0F, view_of(score_slopes), view_of(coefficients));
    narrowing_slopes = tile_.differentiate(centre_slopes_);
    coefficient_adam_.move(coefficients, slopes, coefficient_steps);
    centre_adam_.move(centres, centre_slopes_, centre_steps);
  }

  Eigen::MatrixXf centres;       ///< Less the origin.
  Eigen::MatrixXf coefficients;  ///< A row for each function.
  Eigen::VectorXf means;
  Eigen::MatrixXf scores;  ///< The group's part of the batch's scores.
  Narrowing narrowing_slopes = Narrowing::Zero();

 private:
  KernelTile tile_;
  Eigen::MatrixXf centre_slopes_;
  AdamMatrix centre_adam_;
  AdamMatrix coefficient_adam_;
};

/// Replaces each row's log odds by probabilities.
void turn_into_probabilities(Eigen::MatrixXf& scores) {
  // Smaller probabilities would change nothing, but their products would be subnormal.
  constexpr float farthest = 20;
  auto values = scores.array();
  if (scores.cols() == 1) {
    values = (1 + (-values.max(-farthest).min(farthest)).exp()).inverse();
    return;
  }
  const Eigen::ArrayXf largest = values.rowwise().maxCoeff();
  values = (values.colwise() - largest).max(-farthest).exp();
  const Eigen::ArrayXf sums = values.rowwise().sum();
  values.colwise() /= sums;
}

class Descent {
 public:
  Descent(const Expansion& student, const Lesson& lesson, const Runtime& runtime)
      : lesson_(lesson),
        runtime_(runtime),
        kernel_(student.kernel()),
        rows_(view_of_rows(lesson.rows)),
        targets_(lesson.targets.values.data(), rows_.rows(),
                 static_cast<Eigen::Index>(lesson.targets.columns)),
        origin_(rows_.colwise().mean().cast<float>()),
        batch_(kernel_, origin_),
        row_draws_(lesson.importance),
        offset_adam_(targets_.cols(), 1),
        narrowing_adam_(2, 1) {
    target_means_.setZero(targets_.cols());
    target_scales_.setOnes(targets_.cols());
    if (!lesson.is_for_classes) {
      target_means_ = targets_.colwise().mean();
      target_scales_ = (targets_.rowwise() - target_means_)
                           .cwiseAbs2()
                           .colwise()
                           .mean()
                           .cwiseSqrt()
                           .cwiseMax(1e-150);
    }
    take(student);
  }

  void run(std::size_t steps, float first_share, std::mt19937_64& random) {
    constexpr double warming_steps = 50;
    for (std::size_t step = 0; step < steps; ++step) {
      runtime_.check_stop();
      const auto done = static_cast<double>(step);
      const double share = std::min(1.0, (done + 1) / warming_steps) *
                           (1 + std::cos(std::numbers::pi * done / static_cast<double>(steps))) / 2;
      take_step(first_share * static_cast<float>(share), step == 0, random);
    }
  }

  /// Empty if the steps have overflowed.
  [[nodiscard]] std::optional<Expansion> student() const {
    std::vector<double> centres;
    Matrix coefficients = {0, lesson_.targets.columns};
    Eigen::RowVectorXd offsets = offsets_.transpose().cast<double>();
    for (const CentreGroup& group : groups_) {
      for (Eigen::Index c = 0; c < group.means.size(); ++c, ++coefficients.rows) {
        const Eigen::RowVectorXd centre =
            group.centres.col(c).transpose().cast<double>() + origin_.cast<double>();
        Eigen::RowVectorXd own = group.coefficients.col(c).transpose().cast<double>();
        offsets -= group.means[c] * own;
        own = own.cwiseProduct(target_scales_);
        centres.insert(centres.end(), centre.begin(), centre.end());
        coefficients.values.insert(coefficients.values.end(), own.begin(), own.end());
      }
    }
    offsets = offsets.cwiseProduct(target_scales_) + target_means_;
    if (!all_finite(centres) || !all_finite(coefficients.values) || !offsets.allFinite() ||
        !narrowing_.allFinite())
      return {};
    return Expansion(narrowed_kernel(kernel_, narrowing_.array()),
                     Rows::dense(std::move(centres), lesson_.rows.columns()),
                     std::move(coefficients), {offsets.begin(), offsets.end()});
  }

 private:
  void take(const Expansion& student) {
    const auto count = static_cast<Eigen::Index>(student.centres().size());
    const Matrix given = as_matrix(student.centres());
    const Eigen::MatrixXf centres =
        (RowMajorMatrix::Map(given.values.data(), count, rows_.cols()).rowwise() -
         origin_.cast<double>())
            .transpose()
            .cast<float>();
    const Eigen::MatrixXf coefficients =
        (RowMajorMatrix::Map(student.coefficients().values.data(), count, targets_.cols()) *
         target_scales_.cwiseInverse().asDiagonal())
            .transpose()
            .cast<float>();
    offsets_ = (Eigen::RowVectorXd::Map(student.offsets().data(), targets_.cols()) - target_means_)
                   .cwiseQuotient(target_scales_)
                   .transpose()
                   .cast<float>();
    coefficient_size_ = std::sqrt(coefficients.array().square().mean());
    // The groups do not depend on the threads, so neither does the result.
    const Eigen::Index width = std::clamp<Eigen::Index>(count / 96 * 12, 24, 96);
    for (Eigen::Index first = 0; first < count; first += width) {
      const Eigen::Index some = std::min(width, count - first);
      groups_.emplace_back(batch_, centres.middleCols(first, some),
                           coefficients.middleCols(first, some));
    }
  }

  /// Returns the targets of the new batch.
  Eigen::MatrixXf draw_batch(std::mt19937_64& random) {
    RowMajorFloats rows(batch_rows, rows_.cols());
    Eigen::MatrixXf targets(batch_rows, targets_.cols());
    const Eigen::RowVectorXd origin = origin_.cast<double>();
    for (Eigen::Index k = 0; k < batch_rows; ++k) {
      const Index row = row_draws_(random);
      rows.row(k) = (rows_.row(row) - origin).cast<float>();
      targets.row(k) =
          (targets_.row(row) - target_means_).cwiseQuotient(target_scales_).cast<float>();
    }
    batch_.set_rows(rows, narrowing_.array());
    return targets;
  }

  void take_step(float share, bool is_first, std::mt19937_64& random) {
    Eigen::MatrixXf targets = draw_batch(random);
    const bool has_free_offsets = !lesson_.fixed_offset;
    const float mean_share = !has_free_offsets ? 0 : is_first ? 1 : running_mean_share;
    runtime_.for_each(groups_.size(), [&](std::size_t g) { groups_[g].evaluate(mean_share); });
    if (is_first) {
      for (const CentreGroup& group : groups_)
        offsets_ += group.coefficients.lazyProduct(group.means);
    }
    Eigen::MatrixXf slopes = offsets_.transpose().replicate(batch_rows, 1);
    for (const CentreGroup& group : groups_) slopes += group.scores;
    if (lesson_.is_for_classes) {
      turn_into_probabilities(slopes);
      turn_into_probabilities(targets);
    }
    slopes -= targets;
    const Eigen::MatrixXf offset_slopes = slopes.colwise().mean().transpose();
    // Taking the means out of the values is, for the slopes, the same as taking them out of these.
    if (has_free_offsets) slopes.rowwise() -= offset_slopes.col(0).transpose();

    const Eigen::ArrayXf centre_steps =
        share * centre_step * lesson_.spacing.transpose().cast<float>();
    const auto steps = [share](Eigen::Index count, float step) {
      return Eigen::ArrayXf::Constant(count, share * step).eval();
    };
    const Eigen::ArrayXf coefficient_steps =
        steps(targets.cols(), coefficient_step * coefficient_size_);
    runtime_.for_each(groups_.size(), [&](std::size_t g) {
      groups_[g].move(slopes, centre_steps, coefficient_steps);
    });
    if (has_free_offsets)
      offset_adam_.move(offsets_, offset_slopes, steps(targets.cols(), offset_step));
    Eigen::MatrixXf narrowing_slopes = Eigen::MatrixXf::Zero(2, 1);
    for (const CentreGroup& group : groups_) narrowing_slopes += group.narrowing_slopes.matrix();
    narrowing_adam_.move(narrowing_, narrowing_slopes, steps(2, narrowing_step));
    narrowing_ = narrowing_.cwiseMax(-largest_narrowing).cwiseMin(largest_narrowing);
  }

  const Lesson& lesson_;
  const Runtime& runtime_;
  const Kernel kernel_;
  const Eigen::Map<const RowMajorMatrix> rows_;
  const Eigen::Map<const RowMajorMatrix> targets_;
  const Eigen::RowVectorXf origin_;
  KernelBatch batch_;
  const WeightedDraws row_draws_;
  // Numbers are learnt on the scale of these.
  Eigen::RowVectorXd target_means_;
  Eigen::RowVectorXd target_scales_;
  float coefficient_size_ = 0;
  std::vector<CentreGroup> groups_;
  Eigen::MatrixXf offsets_;
  Eigen::MatrixXf narrowing_ = Eigen::MatrixXf::Zero(2, 1);
  AdamMatrix offset_adam_;
  AdamMatrix narrowing_adam_;
};

double step_count(const Expansion& student, const Lesson& lesson) {
  constexpr std::size_t entry_cost = 32;  // Of the steps that follow a measure.
  const auto rows = static_cast<double>(batch_rows);
  const double work =
      rows *
      static_cast<double>(student.centres().size() *
                          (2 * lesson.rows.columns() + 3 * lesson.targets.columns + entry_cost));
  const double passes = most_lesson_passes * static_cast<double>(lesson.rows.size()) / rows;
  return std::clamp(std::min(passes, most_descent_work / work), fewest_descent_steps,
                    most_descent_steps);
}

/// The mean loss on some rows, by the library's own prediction. For classes it is the
/// Kullback-Leibler divergence from the teacher. For numbers it is the squared error.
double lesson_loss(const Expansion& student, const Lesson& lesson, std::span<const Index> ids,
                   const Runtime& runtime) {
  Matrix scores = student(lesson.rows.select(ids), runtime.context());
  Matrix targets = zeros(ids.size(), scores.columns);
  for (std::size_t k = 0; k < ids.size(); ++k)
    std::ranges::copy(row_of(lesson.targets, ids[k]), row_of(targets, k).begin());
  if (lesson.is_for_classes) {
    scores = logistic_log_probabilities(scores);
    targets = logistic_log_probabilities(targets);
  }
  double loss = 0;
  for (std::size_t k = 0; k < scores.values.size(); ++k) {
    const double error = targets.values[k] - scores.values[k];
    loss += error * (lesson.is_for_classes ? std::exp(targets.values[k]) : error);
  }
  return loss / static_cast<double>(ids.size());
}

}  // namespace

Expansion descend(const Expansion& student, const Lesson& lesson, Schooling schooling,
                  std::mt19937_64& random, const Runtime& runtime) {
  constexpr std::size_t rows_to_judge_by = 2000;
  const std::vector<Index> ids = draw_distinct(lesson.importance, rows_to_judge_by, random);
  Expansion best = student;
  double least_loss = lesson_loss(student, lesson, ids, runtime);
  const double steps = step_count(student, lesson);
  const auto take_steps = [&](double share_of_steps, float share_of_size) {
    if (lesson.is_for_classes && least_loss < negligible_divergence) return;
    Descent descent(best, lesson, runtime);
    descent.run(static_cast<std::size_t>(share_of_steps * steps), share_of_size, random);
    const std::optional<Expansion> moved = descent.student();
    const double loss = moved ? lesson_loss(*moved, lesson, ids, runtime) : HUGE_VAL;
    if (!(loss < least_loss)) return;
    best = *moved;
    least_loss = loss;
  };
  if (schooling == Schooling::further) {
    take_steps(0.5, 0.3F);
  } else {
    // A short course is enough for an easy lesson. A long one then goes on from its result.
    take_steps(0.15, 1);
    take_steps(0.85, 1);
  }
  return best;
}

}  // namespace gramian
