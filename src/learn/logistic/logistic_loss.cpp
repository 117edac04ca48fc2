#include "learn/logistic/logistic_loss.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <set>
#include <utility>

#include "gramian/error.h"
#include "linalg/cholesky.h"
#include "linalg/product.h"

namespace gramian {
namespace {

/// So many scores are worth a task of their own.
constexpr std::size_t scores_per_task = 8192;
/// A score this far under the largest counts as this far. Its probability then changes no sum, and
/// the products of such probabilities stay in the range where arithmetic is fast.
constexpr double widest_score_gap = 230;

}  // namespace

LogisticTargets::LogisticTargets(const Dataset& data, std::span<const Index> among,
                                 const std::map<double, double>& class_weights) {
  std::set<double> labels;
  for (const Index row : among) {
    const auto factor = class_weights.find(data.targets[row]);
    const double weight = (data.weights.empty() ? 1 : data.weights[row]) *
                          (factor == class_weights.end() ? 1 : factor->second);
    if (weight == 0) continue;
    rows.push_back(row);
    weights.push_back(weight);
    labels.insert(data.targets[row] + 0.0);
  }
  classes.assign(labels.begin(), labels.end());
  if (classes.size() < 2) {
    throw InputError(fmt::format("logistic regression needs at least 2 classes, but there is {}{}",
                                 classes.empty() ? "no class" : "only 1 class",
                                 rows.size() < among.size() ? " with a weight above zero" : ""));
  }
  for (const Index row : rows) {
    class_of.push_back(
        static_cast<Index>(std::ranges::lower_bound(classes, data.targets[row]) - classes.begin()));
  }
}

LogisticLoss::LogisticLoss(const LogisticTargets& targets, double c, RowMajorMatrix scores,
                           const Runtime& runtime)
    : targets_(&targets),
      runtime_(&runtime),
      c_(c),
      scores_(std::move(scores)),
      probabilities_(scores_.rows(), targets.classes.size()),
      pulls_(scores_.rows(), scores_.cols()) {
  const std::size_t grain = divide_up(scores_per_task, targets.classes.size());
  std::vector<double> parts(divide_up(targets.rows.size(), grain));
  runtime.for_ranges(targets.rows.size(), grain, [&](std::size_t begin, std::size_t end) {
    runtime.check_stop();
    double sum = 0;
    for (std::size_t row = begin; row < end; ++row) sum += evaluate_row(row);
    parts[begin / grain] = sum;
  });
  value_ = std::accumulate(parts.begin(), parts.end(), 0.0);
}

double LogisticLoss::evaluate_row(std::size_t row) {
  const Index truth = targets_->class_of[row];
  auto chances = probabilities_.row(row);
  chances[0] = 0;  // The score of the first of two classes.
  chances.tail(scores_.cols()) = scores_.row(row);
  const double largest = chances.maxCoeff();
  const double shortfall = largest - chances[truth];
  // The wrong classes are summed apart, since 1 minus a probability near 1 has few digits.
  double wrong = 0;
  for (Eigen::Index k = 0; k < chances.size(); ++k) {
    chances[k] = std::exp(std::max(chances[k] - largest, -widest_score_gap));
    if (k != truth) wrong += chances[k];
  }
  const double sum = wrong + chances[truth];
  chances *= 1 / sum;
  const double cost = cost_of(row);
  pulls_.row(row) = -cost * chances.tail(scores_.cols());
  const Eigen::Index own = truth - (chances.size() - scores_.cols());
  if (own >= 0) pulls_(row, own) = cost * (wrong / sum);
  return cost * (shortfall == 0 ? std::log1p(wrong) : shortfall + std::log(sum));
}

RowMajorMatrix LogisticLoss::hessian_times(const RowMajorMatrix& change) const {
  if (change.cols() == 1) return hessian_diagonal().cwiseProduct(change);
  RowMajorMatrix product(change.rows(), change.cols());
  for (Eigen::Index row = 0; row < change.rows(); ++row) {
    const auto chances = probabilities_.row(row);
    const double mean = chances.dot(change.row(row));
    product.row(row) = cost_of(row) * chances.array() * (change.row(row).array() - mean);
  }
  return product;
}

RowMajorMatrix LogisticLoss::hessian_diagonal() const {
  RowMajorMatrix diagonal(scores_.rows(), scores_.cols());
  for (Eigen::Index row = 0; row < scores_.rows(); ++row) {
    const auto chances = probabilities_.row(row).array();
    if (scores_.cols() == 1) {
      diagonal(row, 0) = cost_of(row) * chances[0] * chances[1];
    } else {
      diagonal.row(row) = cost_of(row) * chances * (1 - chances).max(0.0);
    }
  }
  return diagonal;
}

Eigen::RowVectorXd LogisticLoss::intercept_step() const {
  Eigen::RowVectorXd step = pulls_.colwise().sum();
  if (step.size() == 1) return step / hessian_diagonal().sum();
  const RowMajorMatrix weighted =
      Eigen::VectorXd::Map(targets_->weights.data(), scores_.rows()).asDiagonal() * probabilities_;
  EigenMatrix hessian = EigenMatrix::Zero(step.size(), step.size());
  add_product(view_of(hessian), -c_, view_of(weighted).transposed(), view_of(probabilities_),
              *runtime_);
  // Each column sums to zero, since a shift of all intercepts changes nothing. A slightly larger
  // diagonal makes the matrix definite.
  hessian.diagonal().setZero();
  hessian.diagonal() = (-(1 + 1e-10) * hessian.colwise().sum()).eval();
  const auto factor = Cholesky<double>::of(SymmetricMatrix<double>(view_of(hessian)), 0, *runtime_);
  if (factor) factor->solve(view_of(step).transposed(), *runtime_);
  return step.array() - step.mean();
}

// Newton's method on the slope, within a bracket around its zero.
LineStep descend_along(const ScoreLine& line, LogisticLoss& loss) {
  constexpr int most_trials = 40;
  constexpr double flat_enough = 0.1;
  constexpr double widest_first_change = 100;
  const double first_slope = line.slope - entrywise_dot(loss.pulls(), line.change);
  if (!(first_slope < 0 && std::isfinite(first_slope))) return {};
  const double highest = loss.value() * (1 + 1e-12);
  std::optional<LogisticLoss> best;
  double low = 0;
  double high = HUGE_VAL;
  // Where a class has almost no probability left, the loss is almost straight, and Newton's step is
  // too long for any bisection to recover from.
  const double first_length =
      std::min(1.0, widest_first_change / line.change.cwiseAbs().maxCoeff());
  double length = first_length;
  for (int trial = 0; trial < most_trials; ++trial) {
    LogisticLoss there = loss.at(loss.scores() + length * line.change);
    const double slope =
        line.slope + length * line.curvature - entrywise_dot(there.pulls(), line.change);
    const bool is_lower =
        there.value() + length * (line.slope + length * line.curvature / 2) <= highest;
    const bool is_flat = is_lower && std::abs(slope) <= -flat_enough * first_slope;
    const double bend =
        is_flat ? 1 : line.curvature + entrywise_dot(line.change, there.hessian_times(line.change));
    if (is_flat || (is_lower && slope < 0)) {
      low = length;
      best = std::move(there);
    } else {
      high = length;
    }
    if (is_flat) break;
    length -= slope / bend;
    if (length > low && length < high) {
      length = std::min(length, 4 * std::max(low, first_length));
    } else {
      length = std::isfinite(high) ? (low > 0 ? (low + high) / 2 : high / 4) : 2 * low;
    }
  }
  if (best) loss = std::move(*best);
  return {low, -low * first_slope / 2};
}

}  // namespace gramian
