#include <utility>

#include "solver/linear/linear_methods.h"
#include "solver/linear/linear_policy.h"
#include "solver/linear/newton_system.h"

namespace gramian {
namespace {

/// A line search ends once the slope has shrunk by this factor.
constexpr double flat_slope_share = 1e-2;
constexpr int most_line_steps = 40;

/// A step that gains less than this share of the objective may be nothing but rounding error.
constexpr double rounding_gain_share = 1e-15;
/// After a step that gains less than this share, the goal may well be reached.
constexpr double small_gain_share = 1e-7;

/// A squared loss is piecewise quadratic, so Newton steps end at its exact optimum.
///
/// Any other loss has a corner. The corner is rounded, by charging each share for its squared
/// distance from an anchor. Once that smooth problem is nearly solved, the anchors move to the
/// shares and the charge falls. This is the proximal point method on the dual problem, and so it
/// converges to the optimum of the loss with its corner.
class Newton {
 public:
  Newton(const LinearProblem& problem, const LinearGoal& goal, LinearPoint& point,
         const Runtime& runtime)
      : problem_(problem),
        goal_(goal),
        point_(point),
        runtime_(runtime),
        system_(problem, runtime),
        anchors_(problem.size()),
        changes_(problem.size()),
        curved_(problem.size()),
        moved_(problem.size()),
        moves_(problem.size()),
        sums_(problem.rows.width()) {
    if (!problem.squared) choose_stiffness();
    LinearPoint zero(problem);
    if (point.weights != zero.weights &&
        assess(problem, point, sums_).objective < assess(problem, zero, sums_).objective) {
      if (!problem.squared) anchors_ = point.shares;
    } else {
      zero.iterations = point.iterations;
      point = std::move(zero);
    }
    std::ranges::fill(point.shares, 0);
    update_shares();
  }

  void run() {
    constexpr double unknown = std::numeric_limits<double>::infinity();
    double gain = unknown;
    for (; point_.iterations < goal_.max_iterations; ++point_.iterations) {
      runtime_.check_stop();
      runtime_.report_steps(1, now_.distance);
      const double charge = found_.squared_distance / stiffness_;
      // Until a rounded problem is nearly solved, its point is not worth assessing.
      const bool settled = problem_.squared || !(gain > linear_policy::settled_gain * charge) ||
                           gain < small_gain_share * now_.objective;
      if (settled && is_finished(gain)) break;
      if (!problem_.squared && gain <= linear_policy::settled_gain * charge &&
          now_.row_distance > goal_.aim / 2) {
        move_anchors();
        gain = unknown;
      } else {
        gain = follow(system_.solve(curved_rows(), stiffness_, pull()));
      }
    }
    // The residuals were updated step by step. That keeps the small ones steady, but they drift.
    find_residuals(problem_, point_, runtime_);
  }

 private:
  /// Whether the goal is reached, or rounding error leaves no hope of that.
  bool is_finished(double gain) {
    now_ = assess(problem_, point_, sums_);
    if (!(now_.distance > goal_.aim)) return true;
    if (now_.distance < best_distance_ / 2) {
      best_distance_ = now_.distance;
      idle_steps_ = 0;
    }
    const bool stiffer_helps =
        stiffness_ < most_stiffness_ && now_.row_distance > now_.distance / 2;
    if (stiffer_helps || gain > rounding_gain_share * now_.objective) return false;
    return ++idle_steps_ == linear_policy::most_idle_steps;
  }

  void choose_stiffness() {
    double spread = 0;
    double curvature = 0;
    for (std::size_t i = 0; i < problem_.size(); ++i) {
      spread += std::abs(problem_.targets[i]) / static_cast<double>(problem_.size());
      curvature = std::max(curvature, problem_.costs[i] * problem_.rows.squared_norms()[i]);
    }
    stiffness_ = 1 / (linear_policy::first_rounding * (spread > 0 ? spread : 1));
    most_stiffness_ = linear_policy::most_curvature * std::min(1 / curvature, stiffness_);
    stiffness_ = std::min(stiffness_, most_stiffness_);
  }

  [[nodiscard]] RoundedLosses losses() const {
    return {anchors_.data(),       point_.residuals.data(),
            problem_.costs.data(), problem_.lower.data(),
            problem_.upper.data(), point_.shares.data(),
            problem_.size(),       stiffness_,
            problem_.epsilon};
  }

  /// Sets each share to the slope of its rounded loss, and brings the sum of the rows up to date.
  void update_shares() {
    set_shares(losses(), found_);
    // A fresh sum costs no more here, and sheds the rounding error of earlier, larger shares.
    if (found_.moved_count >= found_.nonzero_count) {
      sums_ = sum_of_rows(problem_, point_.shares, runtime_);
    } else {
      problem_.rows.add_rows(std::span(moved_).first(found_.moved_count), moves_.data(),
                             sums_.data(), runtime_);
    }
  }

  [[nodiscard]] std::span<const Index> curved_rows() const {
    return std::span(curved_).first(found_.curved_count);
  }

  /// Minus the gradient.
  [[nodiscard]] std::vector<double> pull() const {
    std::vector<double> pull = sums_;
    add_multiple(-1, point_.weights.data(), penalised_, pull.data());
    return pull;
  }

  /// Moving the anchors throws many shares against their bounds, although most of them will be free
  /// again at the new optimum. So the first step assumes that the same rows stay curved.
  void move_anchors() {
    anchors_ = point_.shares;
    stiffness_ = std::min(stiffness_ * linear_policy::stiffness_growth, most_stiffness_);
    for (std::size_t k = 0; k < found_.curved_count; ++k) {
      const Index i = curved_[k];
      const double beyond = point_.residuals[i] - std::copysign(problem_.epsilon, anchors_[i]);
      moves_[k] = problem_.costs[i] * stiffness_ * beyond;
    }
    std::vector<double> expected = pull();
    problem_.rows.add_rows(curved_rows(), moves_.data(), expected.data(), runtime_);
    const std::vector<double> direction =
        system_.solve(curved_rows(), stiffness_, std::move(expected));
    update_shares();
    follow(direction);
  }

  /// Goes to the best point along a direction. Returns the objective's rate of descent at the
  /// start.
  double follow(const std::vector<double>& direction) {
    const FeatureTable& rows = problem_.rows;
    const double gain = dot_of(pull().data(), direction.data(), direction.size());
    if (!(gain > 0)) return 0;
    rows.multiply(rows.all(), direction.data(), changes_.data(), runtime_);
    const double step = best_step(gain, dot_of(direction.data(), direction.data(), penalised_));
    add_multiple(step, direction.data(), direction.size(), point_.weights.data());
    add_multiple(-step, changes_.data(), changes_.size(), point_.residuals.data());
    update_shares();
    return gain;
  }

  /// Finds where the objective's slope along the line is zero. The slope starts at -`descent`, and
  /// is piecewise linear. So this takes Newton steps, and bisects if one leaves the known bracket.
  [[nodiscard]] double best_step(double descent, double penalty_curvature) const {
    double low = 0;
    double high = std::numeric_limits<double>::infinity();
    double step = 1;
    for (int trial = 0; trial < most_line_steps; ++trial) {
      const LineDerivatives line = derivatives_at(losses(), changes_.data(), step);
      const double slope = line.slope + step * penalty_curvature - descent;
      if (std::abs(slope) <= flat_slope_share * descent) return step;
      (slope < 0 ? low : high) = step;
      step -= slope / (line.curvature + penalty_curvature);
      if (step > low && step < high) continue;
      step = std::isinf(high) ? 4 * low : low == 0 ? high / 8 : std::sqrt(low * high);
    }
    return low;
  }

  const LinearProblem& problem_;
  const LinearGoal& goal_;
  LinearPoint& point_;
  const Runtime& runtime_;
  std::size_t penalised_ = problem_.rows.width() - (problem_.free_intercept ? 1 : 0);
  NewtonSystem system_;
  Assessment now_;  ///< When the point was last assessed.
  double best_distance_ = std::numeric_limits<double>::infinity();
  int idle_steps_ = 0;
  double stiffness_ = 2;  ///< The curvature of a loss where it is curved.
  double most_stiffness_ = 2;
  std::vector<double> anchors_;
  std::vector<double> changes_;  ///< How fast each residual falls along the present direction.
  std::vector<Index> curved_;
  std::vector<Index> moved_;
  std::vector<double> moves_;
  ShareChanges found_ = {curved_.data(), moved_.data(), moves_.data()};
  std::vector<double> sums_;  ///< Σ cost · share · x.
};

}  // namespace

void run_newton(const LinearProblem& problem, const LinearGoal& goal, LinearPoint& point,
                const Runtime& runtime) {
  Newton(problem, goal, point, runtime).run();
}

double newton_work(const LinearProblem& problem) {
  const double pass = static_cast<double>(problem.size()) * problem.rows.row_work();
  const double solving = std::min(NewtonSystem::direct_work(problem, problem.size()),
                                  linear_policy::usual_conjugate_passes * pass);
  return linear_policy::usual_newton_steps(problem.squared) * (pass + solving);
}

}  // namespace gramian
