#include <functional>
#include <utility>

#include "solver/linear/lasso.h"
#include "solver/linear/linear_methods.h"
#include "solver/linear/linear_policy.h"

namespace gramian {
namespace {

/// A step must gain at least this share of what its slope promises.
constexpr double least_gain_share = 0.01;
constexpr int most_halvings = 40;
/// A change of the objective below this share of it may be nothing but rounding error.
constexpr double objective_rounding = 1e-15;

/// Proximal Newton steps. Each minimises the penalty plus a quadratic model of the losses, over the
/// features that are in use and those that most want to be.
class L1Fitter {
 public:
  L1Fitter(const LinearProblem& problem, const Runtime& runtime)
      : problem_(problem), runtime_(runtime), point_(problem), lasso_(problem, runtime) {}

  LinearFit run(const LinearGoal& goal) {
    double best = std::numeric_limits<double>::infinity();
    int idle_steps = 0;
    for (bool gained = true;; ++point_.iterations) {
      runtime_.check_stop();
      const double gap = find_gap();
      runtime_.report_steps(1, gap);
      idle_steps = gap < best / 2 ? 0 : idle_steps + (gained ? 0 : 1);
      best = std::min(best, gap);
      // This gap overstates the error by far, so there is no need to aim any lower.
      if (!(gap > goal.enough) || point_.iterations == goal.max_iterations ||
          idle_steps == linear_policy::most_idle_steps) {
        break;
      }
      gained = take_step();
    }
    find_residuals(problem_, point_, runtime_);
    const double gap = find_gap();
    return {std::move(point_.weights), point_.iterations, gap};
  }

 private:
  /// The slopes of the losses are a point of the dual problem, once they are scaled so that no
  /// feature pulls harder than the penalty's slope of 1. Returns the duality gap of that point.
  double find_gap() {
    double losses = 0;
    std::size_t curved = 0;
    curved_.resize(problem_.size());
    for (std::size_t i = 0; i < problem_.size(); ++i) {
      const double over = problem_.excess(i, point_.residuals[i]);
      point_.shares[i] = std::copysign(2 * over, point_.residuals[i]);
      losses += problem_.costs[i] * over * over;
      curved_[curved] = static_cast<Index>(i);
      curved += over > 0 ? 1 : 0;
    }
    curved_.resize(curved);
    pulls_ = sum_of_rows(problem_, point_.shares, runtime_);
    double hardest = 1;
    for (const double pull : pulls_) hardest = std::max(hardest, std::abs(pull));
    double gap = losses * (1 - 1 / hardest) * (1 - 1 / hardest);
    objective_ = losses;
    for (std::size_t j = 0; j < pulls_.size(); ++j) {
      const double weight = point_.weights[j];
      objective_ += std::abs(weight);
      gap += std::abs(weight) - weight * (pulls_[j] / hardest);
    }
    return share_of(gap, objective_);
  }

  [[nodiscard]] std::vector<Index> choose_features() const {
    std::vector<Index> chosen;
    std::vector<std::pair<double, Index>> wanting;
    for (Index j = 0; static_cast<std::size_t>(j) < pulls_.size(); ++j) {
      if (point_.weights[j] != 0) {
        chosen.push_back(j);
      } else if (std::abs(pulls_[j]) > 1) {
        wanting.emplace_back(std::abs(pulls_[j]), j);
      }
    }
    const std::size_t room =
        std::min(wanting.size(), std::max(linear_policy::least_entering_features, chosen.size()));
    std::ranges::partial_sort(wanting, wanting.begin() + static_cast<std::ptrdiff_t>(room),
                              std::greater());
    for (std::size_t k = 0; k < room; ++k) chosen.push_back(wanting[k].second);
    std::ranges::sort(chosen);
    return chosen;
  }

  /// Returns whether the objective fell by more than its rounding error.
  bool take_step() {
    const std::vector<Index> features = choose_features();
    std::vector<double>& weights = point_.weights;
    const std::vector<double> direction = lasso_.step(curved_, features, weights, pulls_);
    std::vector<double> changes(problem_.size());
    problem_.rows.multiply(problem_.rows.all(), direction.data(), changes.data(), runtime_);
    const auto penalty_rise = [&](double step) {
      double rise = 0;
      for (const Index j : features)
        rise += std::abs(weights[j] + step * direction[j]) - std::abs(weights[j]);
      return rise;
    };
    const double slope = penalty_rise(1) - dot_of(pulls_.data(), direction.data(), weights.size());
    const double rounding = objective_rounding * objective_;
    for (int halvings = 0; halvings < most_halvings; ++halvings) {
      const double step = std::ldexp(1.0, -halvings);
      double rise = penalty_rise(step);
      for (std::size_t i = 0; i < problem_.size(); ++i) {
        const double before = std::abs(point_.shares[i]) / 2;
        const double after = problem_.excess(i, point_.residuals[i] - step * changes[i]);
        rise += problem_.costs[i] * (after - before) * (after + before);
      }
      if (!(rise <= least_gain_share * step * slope + rounding)) continue;
      for (const Index j : features) weights[j] += step * direction[j];
      add_multiple(-step, changes.data(), changes.size(), point_.residuals.data());
      return -rise > rounding;
    }
    return false;
  }

  const LinearProblem& problem_;
  const Runtime& runtime_;
  LinearPoint point_;
  Lasso lasso_;
  std::vector<Index> curved_;  ///< The rows that have a loss.
  std::vector<double> pulls_;  ///< Minus the gradient of the losses.
  double objective_ = 0;
};

}  // namespace

LinearFit fit_l1(const LinearProblem& problem, const LinearGoal& goal, const Runtime& runtime) {
  return L1Fitter(problem, runtime).run(goal);
}

}  // namespace gramian
