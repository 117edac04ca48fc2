#include "learn/approximate/low_rank_objective.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <utility>

#include "data/row_storage.h"
#include "gramian/error.h"
#include "learn/approximate/smooth_loss.h"
#include "linalg/triangular.h"

namespace gramian {
namespace {

constexpr double no_draw = std::numeric_limits<double>::infinity();
/// Past so many entries in all their Hessians, the scores share one.
constexpr double most_hessian_entries = 1 << 27;
/// The limits on the rows that are drawn for a Hessian.
constexpr double fewest_draws_per_landmark = 1.5;
constexpr double most_draws_per_landmark = 6;
/// A larger draw saves passes. So it grows until the Hessians take as long as this many passes.
constexpr double passes_worth_a_renewal = 2;
/// A draw is repeated if it is off its intended size by more than this factor.
constexpr double most_draw_mismatch = 3;
/// A direction in which no row was drawn still has some curvature. So each landmark is added to the
/// draw, as this share of a row.
constexpr double landmark_share_of_draw = 0.25;
/// A kernel value, with its two products, takes about as long as this many operations of a large
/// matrix product, and two more for each column.
constexpr double operations_per_kernel_value = 20;
/// Ridge regression's objective counts as at least this share of what it is at zero.
constexpr double least_share_of_squares = 1e-12;

Eigen::RowVectorXd penalties_of(const ApproximateProblem& problem) {
  const auto scores = static_cast<Eigen::Index>(SmoothLoss::scores_of(problem));
  if (problem.machine == MachineKind::ridge)
    return Eigen::RowVectorXd::Map(problem.alpha.data(), scores);
  // Two scores of ±f / 2 then have the penalty of the one decision function f.
  const bool by_pairs = problem.machine == MachineKind::svm && scores > 1;
  return Eigen::RowVectorXd::Constant(scores, by_pairs ? 2 : 1);
}

}  // namespace

LowRankObjective::LowRankObjective(const ApproximateProblem& problem, Landmarks landmarks,
                                   RowSource& source, const Runtime& runtime)
    : problem_(problem),
      landmarks_(std::move(landmarks)),
      source_(source),
      runtime_(runtime),
      rank_(std::ssize(landmarks_)),
      cost_(problem.machine == MachineKind::ridge || problem.is_one_class() ? 1
                                                                            : problem.options.c),
      penalties_(penalties_of(problem)) {
  pass_.landmarks = landmarks_.rows;
  pass_.in_double = !landmarks_.suit_float;
  const bool shares = problem.machine == MachineKind::ridge ||
                      static_cast<double>(penalties_.size() * rank_ * rank_) > most_hessian_entries;
  curvature_.assign(shares ? 1 : penalties_.size(), no_draw);
}

EigenMatrix LowRankObjective::zero_weights() const {
  return EigenMatrix::Zero(rank_ + 1, penalties_.size());
}

EigenMatrix LowRankObjective::coefficients_of(EigenMatrix weights) const {
  solve_lower_transposed<double>(view_of(landmarks_.lower), view_of(weights.topRows(rank_)));
  return weights;
}

double LowRankObjective::rows_per_hessian() const {
  // A few landmarks still need a fair number of rows, which then cost nothing.
  constexpr double fewest_rows = 1024;
  const auto rank = static_cast<double>(rank_);
  return std::max(fewest_rows,
                  std::clamp(passes_worth_a_renewal / passes_per_drawn_row(),
                             fewest_draws_per_landmark * rank, most_draws_per_landmark * rank));
}

std::vector<double> LowRankObjective::curvature_per_draw() const {
  std::vector<double> per_draw = curvature_;
  for (double& value : per_draw) value = value > 0 ? value / rows_per_hessian() : no_draw;
  return per_draw;
}

double LowRankObjective::passes_per_renewal() const {
  return rows_per_hessian() * passes_per_drawn_row();
}

double LowRankObjective::passes_per_drawn_row() const {
  const auto rank = static_cast<double>(rank_);
  const double per_entry =
      operations_per_kernel_value + 4 * static_cast<double>(penalties_.size()) +
      2 * static_cast<double>(landmarks_.rows.storage().stored_values()) / rank;
  return static_cast<double>(hessian_count()) * 2 * rank / (rows_ * per_entry);
}

void LowRankObjective::constrain(EigenMatrix& change) const {
  if (problem_.machine == MachineKind::ridge) change.row(rank_).setZero();
  // A function that is added to the scores of all classes changes only the penalty.
  if (problem_.classes.size() > 2) change.colwise() -= change.rowwise().mean().eval();
}

LowRankObjective::Point LowRankObjective::at(EigenMatrix weights, bool draws) {
  pass_.coefficients = coefficients_of(weights);
  pass_.curvature_per_draw = draws ? curvature_per_draw() : std::vector(hessian_count(), no_draw);
  Point point;
  point.weights = std::move(weights);
  point.curvature_per_draw = pass_.curvature_per_draw;
  point.sums = source_.pass(problem_, pass_);
  const LossSums& sums = point.sums;
  const auto on_features = point.weights.topRows(rank_);
  const double penalty = on_features.colwise().squaredNorm().dot(penalties_) / 2;
  point.size = point.value = penalty + cost_ * sums.loss;
  point.gradient = cost_ * sums.gradient;
  solve_lower<double>(view_of(landmarks_.lower), view_of(point.gradient.topRows(rank_)));
  point.gradient.topRows(rank_) += on_features * penalties_.asDiagonal();
  point.usual_distance = std::pow(sums.root_distance / sums.weight, 2);
  if (problem_.is_one_class()) {
    // The offset is -ρ. The terms in ρ and the penalty are far larger than what shapes the
    // boundary.
    const double pull = SmoothLoss::inner_nu(problem_) * sums.weight;
    point.value += pull * point.weights(rank_, 0);
    point.gradient(rank_, 0) += pull;
    point.size = sums.loss;
  } else if (problem_.machine == MachineKind::ridge) {
    point.size = std::max(point.size, least_share_of_squares * sums.weight);
  }
  constrain(point.gradient);
  if (std::isfinite(point.value) && point.gradient.allFinite()) {
    curvature_ = sums.curvature;
  } else {
    point.value = std::numeric_limits<double>::infinity();
  }
  return point;
}

EigenMatrix LowRankObjective::loss_hessian(const Point& point, std::size_t number) {
  if (landmark_square_.size() == 0) {
    landmark_square_ =
        source_.square(problem_, landmarks_, {landmarks_.rows}, pass_.in_double, runtime_);
  }
  const double per_landmark =
      landmark_share_of_draw * point.sums.uncertain_curvature[number] / rows_per_hessian();
  EigenMatrix hessian =
      source_.square(problem_, landmarks_, point.sums.drawn[number], pass_.in_double, runtime_);
  hessian = cost_ * (per_landmark * landmark_square_ + hessian);
  return hessian;
}

Cholesky<double> LowRankObjective::factorise(const EigenMatrix& hessian, double penalty) const {
  const Eigen::Index size = problem_.machine == MachineKind::ridge ? rank_ : rank_ + 1;
  // An offset has no penalty, and its loss may be flat. This keeps its step finite.
  const double least_diagonal = 1e-9 * penalty / landmarks_.mean_self_value;
  // The diagonal is raised by more than its rounding error, and then further until that is enough.
  for (double raise = pass_.in_double ? 1e-13 : 1e-6; raise < 1e3; raise *= 100) {
    SymmetricMatrix<double> matrix(view_of(hessian.topLeftCorner(size, size)));
    for (Eigen::Index k = 0; k < size; ++k) {
      double& entry = *matrix.from(k, k).data;
      entry = entry * (1 + raise) + (k < rank_ ? penalty : least_diagonal) + 1e-300;
    }
    if (auto factor = Cholesky<double>::of(std::move(matrix), 0, runtime_))
      return std::move(*factor);
  }
  throw InputError("overflow: the loss is too steep to minimise; scale the features, or lower C");
}

void LowRankObjective::renew_hessians(Point& point) {
  curvature_ = point.sums.curvature;
  const std::vector<double> wanted = curvature_per_draw();
  const auto is_near = [](double first, double second) {
    return std::max(first, second) <= most_draw_mismatch * std::min(first, second);
  };
  if (!std::ranges::equal(wanted, point.curvature_per_draw, is_near))
    point = at(point.weights, true);
  factors_.clear();
  factor_of_.resize(penalties_.size());
  for (std::size_t number = 0; number < hessian_count(); ++number) {
    const EigenMatrix hessian = loss_hessian(point, number);
    std::map<double, std::size_t> factor_by_penalty;
    for (std::size_t score = number; score < factor_of_.size(); score += hessian_count()) {
      const double penalty = penalties_[static_cast<Eigen::Index>(score)];
      const auto [found, is_new] = factor_by_penalty.try_emplace(penalty, factors_.size());
      if (is_new) factors_.push_back(factorise(hessian, penalty));
      factor_of_[score] = found->second;
    }
  }
}

EigenMatrix LowRankObjective::precondition(EigenMatrix gradient) const {
  runtime_.for_each(factor_of_.size(), [&](std::size_t score) {
    const Cholesky<double>& factor = factors_[factor_of_[score]];
    factor.solve(view_of(gradient).block(0, score, factor.size(), 1), runtime_);
  });
  constrain(gradient);
  return gradient;
}

}  // namespace gramian
