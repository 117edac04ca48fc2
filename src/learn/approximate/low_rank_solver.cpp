#include "learn/approximate/low_rank_solver.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "gramian/error.h"
#include "learn/approximate/smooth_loss.h"
#include "model/combinations.h"
#include "model/model_shape.h"

namespace gramian {
namespace {

/// The start is fitted to so many rows for each landmark, or to the least number if that is more.
constexpr double start_rows_per_landmark = 48;
constexpr double fewest_start_rows = 16384;
constexpr double start_rows_per_class = 256;
/// The start needs to be no closer to its own optimum than its sample is to all the rows.
constexpr double start_tolerance = 2e-3;
/// The tolerance of the whole fit, where the machine's own tolerance has its default. A smaller one
/// did not change the test scores of the workloads in bench/.
constexpr double usual_low_rank_tolerance = 2e-5;
constexpr std::int64_t most_low_rank_steps = 500;
constexpr std::size_t changes_remembered = 20;
constexpr int most_step_lengths = 12;
/// If a step had to be cut below this length, the next Hessian is damped by as much as it was cut.
/// Otherwise the damping falls by a factor.
constexpr double short_length = 0.3;
constexpr double least_damping = 0.05;
constexpr double damping_relief = 8;

/// The width of a classifier's hinge, whose margin is 1.
constexpr double hinge_width = 0.25;
/// The widths for regression and for one class, as shares of the usual distance from the corner.
constexpr double tube_width_share = 0.2;
constexpr double boundary_width_share = 0.1;
/// A wide corner is easy to solve, so the width is narrowed in rounds, each by at most this factor.
constexpr double most_narrowing = 8;
constexpr double least_narrowing = 1.5;
constexpr int most_narrowing_rounds = 8;

double dot_of(const EigenMatrix& left, const EigenMatrix& right) {
  return left.cwiseProduct(right).sum();
}

/// The machines' tolerances mean different things, so each counts by its ratio to its default.
double low_rank_tolerance(const ApproximateProblem& problem) {
  const double usual = problem.machine == MachineKind::ridge      ? RidgeOptions().tolerance
                       : problem.machine == MachineKind::logistic ? LogisticOptions().tolerance
                                                                  : Options().tolerance;
  return std::clamp(usual_low_rank_tolerance * problem.options.tolerance / usual, 1e-12, 2e-4);
}

std::int64_t low_rank_step_limit(const ApproximateProblem& problem) {
  const std::int64_t asked = problem.options.max_iterations;
  if (asked < 0) return most_low_rank_steps;
  // One of logistic regression's own Newton steps takes several passes.
  constexpr std::int64_t passes_per_newton_step = 5;
  const bool counts_newton = problem.machine == MachineKind::logistic && asked < (1 << 30);
  return counts_newton ? passes_per_newton_step * asked : asked;
}

}  // namespace

LowRankSolver::LowRankSolver(const ApproximateProblem& problem, const RowSummary& summary,
                             Landmarks landmarks, RowSource& source, const Runtime& runtime)
    : problem_(problem),
      summary_(summary),
      runtime_(runtime),
      objective_(problem, std::move(landmarks), source, runtime),
      weights_(objective_.zero_weights()) {
  if (problem.machine == MachineKind::svm && is_regression(problem.options.formulation)) {
    weights_.bottomRows(1).setConstant(summary.target_sums[0] / summary.weight());
  }
}

double LowRankSolver::first_width() {
  if (problem_.is_one_class()) {
    // No kernel sum of the exact solution is much larger than this product.
    return boundary_width_share * SmoothLoss::inner_nu(problem_) * summary_.weight() *
           landmarks().mean_self_value;
  }
  if (problem_.machine != MachineKind::svm) return 1;
  // A wider hinge would lead to larger scores, and Newton steps shrink those only slowly.
  if (problem_.classifies()) return hinge_width;
  const double distance =
      std::max(objective_.at(weights_, false).usual_distance, problem_.options.epsilon);
  return distance > 0 ? distance / 2 : 1;
}

double LowRankSolver::final_width() const {
  if (problem_.machine != MachineKind::svm || problem_.classifies()) return objective_.width();
  return usual_distance_ * (problem_.is_one_class() ? boundary_width_share : tube_width_share);
}

void LowRankSolver::start(double most_share) {
  const double rows = std::min(
      summary_.rows(), std::max(fewest_start_rows,
                                start_rows_per_landmark * static_cast<double>(landmarks().size())));
  objective_.use_rows(summary_.sample(rows, start_rows_per_class, most_share), rows);
  objective_.set_width(first_width());
  // The Hessian changes quickly at first, so it is renewed as often as that repays its time.
  const double steps_per_renewal = std::clamp(objective_.passes_per_renewal(), 4.0, 20.0);
  for (int round = 1;; ++round) {
    minimise({start_tolerance, steps_per_renewal});
    const double narrower = std::max(final_width(), objective_.width() / most_narrowing);
    if (round == most_narrowing_rounds || !(narrower * least_narrowing < objective_.width()))
      return;
    objective_.set_width(narrower);
  }
}

bool LowRankSolver::solve(RowFilter rows) {
  objective_.use_rows(std::move(rows), summary_.rows());
  return minimise(
      {low_rank_tolerance(problem_), std::clamp(objective_.passes_per_renewal(), 10.0, 30.0)});
}

LowRankSolver::Point LowRankSolver::fresh_start() {
  Point here = objective_.at(weights_, true);
  if (std::isinf(here.value) && objective_.switch_to_double()) here = objective_.at(weights_, true);
  if (std::isinf(here.value)) {
    throw InputError(
        "overflow: the loss is not finite; scale the features and the targets, or lower C");
  }
  renew_hessians(here);
  return here;
}

void LowRankSolver::renew_hessians(Point& here) {
  if (shortest_length_ < short_length) {
    damping_ = std::max(damping_, least_damping) / shortest_length_;
  } else {
    damping_ /= damping_relief;
  }
  shortest_length_ = 1;
  objective_.renew_hessians(here, damping_);
  changes_.clear();
}

bool LowRankSolver::minimise(Limits limits) {
  Point here = fresh_start();
  const std::int64_t last_step =
      steps_ + std::min(low_rank_step_limit(problem_), std::int64_t{1} << 30);
  // The Hessian of ridge regression is the same everywhere.
  const bool renews = problem_.machine != MachineKind::ridge;
  for (double since_renewal = 0;;) {
    usual_distance_ = here.usual_distance;
    const EigenMatrix step = newton_step(here.gradient);
    const double to_gain = -dot_of(step, here.gradient) / 2;
    runtime_.report_steps(0, to_gain / here.size);
    if (to_gain <= limits.tolerance * here.size) return true;
    if (steps_ >= last_step) return false;
    const bool is_due = renews && ++since_renewal >= limits.steps_per_renewal;
    std::optional<Point> next = search_line(here, step, is_due);
    ++steps_;
    runtime_.report_steps(1, to_gain / here.size);
    if (!next) {
      // The rounding of float may hide the way down, or the old changes may mislead.
      if (!objective_.switch_to_double() && changes_.empty()) return false;
      here = fresh_start();
      since_renewal = 0;
      continue;
    }
    Change change = {next->weights - here.weights, next->gradient - here.gradient};
    if (dot_of(change.weights, change.gradient) > 0) changes_.push_back(std::move(change));
    if (changes_.size() > changes_remembered) changes_.pop_front();
    here = std::move(*next);
    weights_ = here.weights;
    if (!is_due) continue;
    renew_hessians(here);
    since_renewal = 0;
  }
}

// This is the two-loop recursion of L-BFGS (Nocedal, 1980), around the estimated Hessian.
EigenMatrix LowRankSolver::newton_step(const EigenMatrix& gradient) const {
  EigenMatrix step = -gradient;
  std::vector<double> amounts(changes_.size());
  for (std::size_t k = changes_.size(); k-- > 0;) {
    const auto& [moved, turned] = changes_[k];
    amounts[k] = dot_of(moved, step) / dot_of(moved, turned);
    step -= amounts[k] * turned;
  }
  step = objective_.precondition(std::move(step));
  if (!changes_.empty()) {
    const auto& [moved, turned] = changes_.back();
    step *= dot_of(moved, turned) / dot_of(turned, objective_.precondition(turned));
  }
  for (std::size_t k = 0; k < changes_.size(); ++k) {
    const auto& [moved, turned] = changes_[k];
    step += (amounts[k] - dot_of(turned, step) / dot_of(moved, turned)) * moved;
  }
  return step;
}

std::optional<LowRankSolver::Point> LowRankSolver::search_line(const Point& here,
                                                               const EigenMatrix& step,
                                                               bool draws) {
  constexpr double least_share_of_promise = 1e-4;
  const double slope = dot_of(step, here.gradient);
  double length = 1;
  for (int attempt = 0; attempt < most_step_lengths; ++attempt) {
    runtime_.check_stop();
    Point there = objective_.at(here.weights + length * step, draws);
    const double rise = there.value - here.value;
    if (rise < least_share_of_promise * length * slope) {
      // The first step, from scores of zero, is always too long and says nothing of later ones.
      if (steps_ > 0) shortest_length_ = std::min(shortest_length_, length);
      return there;
    }
    // The next guess is the lowest point of slope · t + a · t^power, which is fitted to this one.
    const double turn = dot_of(step, there.gradient) - slope;
    const double power = std::max(2.0, turn * length / (rise - length * slope));
    const double guess = length * std::pow(-slope / turn, 1 / (power - 1));
    length = guess > 0 ? std::clamp(guess, 1e-3 * length, 0.6 * length) : 0.1 * length;
  }
  return std::nullopt;
}

Expansion LowRankSolver::functions() const {
  EigenMatrix all = objective_.coefficients_of(weights_);
  if (problem_.machine == MachineKind::ridge) {
    all *= Eigen::VectorXd::Map(problem_.target_scales.data(), all.cols()).asDiagonal();
  }
  const Expansion scores(problem_.options.kernel, landmarks().rows,
                         to_matrix(all.topRows(all.rows() - 1)),
                         to_matrix(all.bottomRows(1)).values);
  if (problem_.machine != MachineKind::svm || !problem_.classifies()) return as_low_rank(scores);
  std::vector<Combination> pairs;
  for (const ClassPair pair : class_pairs(problem_.classes.size())) {
    pairs.push_back(all.cols() == 1 ? Combination{{{0, -1}}}
                                    : Combination{{{pair.first, 1}, {pair.second, -1}}});
  }
  return as_low_rank(combine_functions(scores, pairs));
}

}  // namespace gramian
