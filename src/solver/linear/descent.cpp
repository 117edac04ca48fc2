#include <numeric>
#include <random>
#include <utility>

#include "base/random.h"
#include "solver/linear/linear_methods.h"
#include "solver/linear/linear_policy.h"

namespace gramian {
namespace {

/// The method of Hsieh, Chang, Lin, Keerthi and Sundararajan (2008), "A Dual Coordinate Descent
/// Method for Large-scale Linear SVM", with another treatment of the intercept.
///
/// A constant feature ties every share to every other, which makes the steps short. A free
/// intercept would forbid a step of one share altogether. So within a pass the intercept is held
/// near its last value, and follows only a part of each step. Between passes it catches up. That is
/// the method of multipliers.
class Descent {
 public:
  Descent(const LinearProblem& problem, const LinearGoal& goal, LinearPoint& point,
          const Runtime& runtime)
      : problem_(problem),
        rows_(problem.rows),
        goal_(goal),
        point_(point),
        runtime_(runtime),
        random_(goal.seed) {
    const std::span<const double> norms = rows_.squared_norms();
    const double mean = std::reduce(norms.begin(), norms.end()) / static_cast<double>(norms.size());
    const double square = rows_.constant() * rows_.constant();
    if (mean > 0 && square > 0) give_ = linear_policy::intercept_share * mean / square;
    if (!problem.free_intercept) give_ = std::min(give_, 1.0);
    point_.weights = sum_of_rows(problem, point.shares, runtime);
    constant_sum_ = std::exchange(point_.weights.back(), 0);
    active_.assign(rows_.all().begin(), rows_.all().end());
  }

  bool run(double rival_work) {
    Assessment last = assess_now();
    const double pass = static_cast<double>(rows_.size()) * rows_.row_work();
    while (point_.iterations < goal_.max_iterations) {
      const double spent_before = spent_;
      run_round(last.objective,
                spent_ + std::min(linear_policy::passes_per_round * pass, rival_work / 2));
      ++point_.iterations;
      find_residuals(problem_, point_, runtime_);
      spent_ += pass / 2;
      const Assessment now = assess_now();
      runtime_.report_steps(1, now.distance);
      if (now.distance <= goal_.aim) return true;
      const bool slow = now.distance * linear_policy::slow_round_reduction > last.distance;
      if (slow && now.distance <= goal_.enough) return true;
      // The gap is expected to go on shrinking at the rate of this round.
      const double rate = std::log(last.distance / now.distance) / (spent_ - spent_before);
      const bool ends_sooner = std::log(now.distance / goal_.enough) < rate * rival_work;
      if (spent_ > (ends_sooner ? 2 * rival_work : rival_work / 10)) return false;
      last = now;
      choose_active_rows();
    }
    return false;
  }

 private:
  [[nodiscard]] Assessment assess_now() const {
    std::vector<double> sums = point_.weights;
    sums.back() = constant_sum_;
    return assess(problem_, point_, sums);
  }

  /// Leaves out the rows that are held firmly at a bound.
  void choose_active_rows() {
    worst_ = 0;
    const auto violation = [this](Index i) {
      return problem_.violation(i, point_.residuals[i], point_.shares[i]);
    };
    for (const Index i : rows_.all()) worst_ = std::max(worst_, violation(i));
    active_.clear();
    for (const Index i : rows_.all()) {
      if (violation(i) >= -linear_policy::firm_share * worst_) active_.push_back(i);
    }
  }

  void run_round(double objective, double end_work) {
    double target = 0;
    for (bool first = true; first || (spent_ < end_work && !active_.empty()); first = false) {
      runtime_.check_stop();
      const double gap = run_pass();
      const double distance = problem_.free_intercept ? worst_ : share_of(gap, objective);
      if (first) target = std::max(goal_.aim, distance / linear_policy::round_gap_reduction);
      if (!(distance > target)) return;
    }
  }

  /// Returns the sum of the rows' gaps, each as it was when its row was visited.
  double run_pass() {
    double* weights = point_.weights.data();
    double& intercept = point_.weights.back();
    const double constant = rows_.constant();
    intercept += give_ * (constant_sum_ - (problem_.free_intercept ? 0 : intercept));
    shuffle(active_, random_);
    const double firm = -linear_policy::firm_share * std::exchange(worst_, 0);
    double gap = 0;
    std::size_t kept = 0;
    std::size_t moved = 0;
    for (std::size_t k = 0; k < active_.size(); ++k) {
      const Index i = active_[k];
      if (k + 2 < active_.size()) rows_.prefetch(active_[k + 2]);
      double& share = point_.shares[i];
      const double residual = problem_.targets[i] - rows_.dot(i, weights);
      const double violation = problem_.violation(i, residual, share);
      if (violation < firm) continue;
      active_[kept++] = i;
      if (violation <= 0) continue;
      worst_ = std::max(worst_, violation);
      const double cost = problem_.costs[i];
      gap += cost * problem_.row_gap(i, residual, share);
      const double norm = rows_.squared_norms()[i] + give_ * constant * constant;
      const double best = next_share(i, residual, cost * norm);
      const double step = cost * (best - std::exchange(share, best));
      const double held = intercept + give_ * step * constant;
      rows_.add(i, step, weights);
      intercept = held;
      constant_sum_ += step * constant;
      ++moved;
    }
    spent_ += static_cast<double>(active_.size() + moved + 1) * rows_.row_work();
    active_.resize(kept);
    return gap;
  }

  /// The share after an over-relaxed step. `reach` is how much the row's residual falls when its
  /// share rises by 1.
  [[nodiscard]] double next_share(Index i, double residual, double reach) const {
    const double share = point_.shares[i];
    const double own = problem_.squared ? 0.5 : 0;
    const double curvature =
        std::max((reach + own) / linear_policy::relaxation, std::numeric_limits<double>::min());
    const double pull = residual + (curvature - own) * share;
    const double beyond = pull - std::clamp(pull, -problem_.epsilon, problem_.epsilon);
    return std::clamp(beyond / curvature, problem_.lower[i], problem_.upper[i]);
  }

  const LinearProblem& problem_;
  const FeatureTable& rows_;
  const LinearGoal& goal_;
  LinearPoint& point_;
  const Runtime& runtime_;
  std::mt19937_64 random_;
  double give_ = 1;          ///< The part of each step that the intercept follows.
  double constant_sum_ = 0;  ///< Σ cost · share · constant.
  std::vector<Index> active_;
  double worst_ = std::numeric_limits<double>::max();  ///< The largest violation of the last pass.
  double spent_ = 0;
};

}  // namespace

bool run_descent(const LinearProblem& problem, const LinearGoal& goal, double rival_work,
                 LinearPoint& point, const Runtime& runtime) {
  return Descent(problem, goal, point, runtime).run(rival_work);
}

}  // namespace gramian
