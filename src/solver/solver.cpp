#include "solver/solver.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "data/row_storage.h"
#include "solver/active_set.h"
#include "solver/certificate.h"
#include "solver/two_level.h"
#include "solver/variables.h"

namespace gramian {
namespace {

bool has_infinite_bound(const DualProblem& problem) {
  for (std::size_t i = 0; i < problem.size(); ++i) {
    if (std::isinf(problem.upper[i] - problem.lower[i])) return true;
  }
  return false;
}

/// The mean gradient of the free variables or, without any, the middle of the range left open.
double offset_of(const Variables& variables, std::size_t group) {
  const std::size_t begin = group == 0 ? 0 : variables.first_group;
  const std::size_t end = group == 0 ? variables.first_group : variables.size();
  if (begin == end) return 0;
  // A variable that only rounding keeps off its bound must not pin the offset to one end of that
  // range.
  double speck = 0;
  for (const double beta : variables.beta) speck = std::max(speck, 1e-13 * std::abs(beta));
  Extremes range;
  double sum = 0;
  double count = 0;
  for (std::size_t i = begin; i < end; ++i) {
    const double gradient = variables.gradient[i];
    const double slack = std::min(speck, (variables.upper[i] - variables.lower[i]) / 4);
    const bool rises = variables.beta[i] < variables.upper[i] - slack;
    const bool falls = variables.beta[i] > variables.lower[i] + slack;
    if (rises) range.top[group] = std::max(range.top[group], gradient);
    if (falls) range.bottom[group] = std::min(range.bottom[group], gradient);
    sum += rises && falls ? gradient : 0;
    count += rises && falls ? 1 : 0;
  }
  return count > 0 ? sum / count : range.middle(group);
}

/// Runs the methods in turn until the verified gap is small enough: the two-level solver in float,
/// then, if that falters, the active-set method and the two-level solver by turns in double.
class Driver {
 public:
  Driver(const DualProblem& problem, WarmStart start, const Gram& gram,
         const SolverSettings& settings, const Runtime& runtime)
      : problem_(problem),
        gram_(gram),
        settings_(settings),
        runtime_(runtime),
        variables_{problem.rows,  std::move(start.beta), std::move(start.gradient), problem.lower,
                   problem.upper, problem.first_group,   problem.shares_rows},
        auditor_(problem, gram, settings.tolerance, runtime),
        in_float_(starts_in_float(gram) && !has_infinite_bound(problem)) {
    // The gradient is known at the start, or else at zero; the move from there is applied to it.
    variables_.beta.resize(problem.size());
    std::vector<double> known_at = variables_.beta;
    if (variables_.gradient.empty()) {
      variables_.gradient = problem.linear;
      known_at.assign(problem.size(), 0);
    } else {
      inherited_drift_ = start.drift;
    }
    variables_.make_feasible(problem.sums);
    const Moves moves = variables_.moves_since(known_at);
    effort_.add(moves);
    const auto apply = in_float_ ? apply_moves<float> : apply_moves<double>;
    apply(moves, all_indices(problem.size()), variables_, gram, Reuse::likely, runtime);
  }

  Solution run() {
    // Well-conditioned problems take a few steps for each variable.
    effort_.turn_steps = 15 * static_cast<std::int64_t>(variables_.size()) + 1000;
    bool second_order = false;
    int idle_turns = 0;
    for (double best_gap = infinity;;) {
      const auto method = second_order ? run_active_set
                          : in_float_  ? run_two_level<float>
                                       : run_two_level<double>;
      const StopReason reason = method(variables_, gram_, settings_, effort_, runtime_);
      const bool unbounded = is_unbounded(variables_, gram_);
      if (!unbounded) auditor_.audit(variables_, drift_bound());
      const Extremes extremes = variables_.extremes();
      const double gap = extremes.gap();
      const double noise = rounding_noise(variables_, extremes, gram_);
      const auto finish = [&](StopReason why) { return take_solution(why, gap, noise); };
      if (unbounded) return finish(StopReason::unbounded);
      if (gap <= 1.5 * settings_.tolerance && gap + 2 * noise <= 2 * settings_.tolerance) {
        return finish(StopReason::converged);
      }
      if (reason == StopReason::step_limit) return finish(reason);
      const bool noisy = 4 * noise > settings_.tolerance;
      if (noise > settings_.tolerance && gap <= 4 * noise) return finish(StopReason::rounding);

      const bool nearer = gap < best_gap / 2;
      best_gap = std::min(best_gap, gap);
      if (reason == StopReason::converged && nearer && !noisy) continue;
      const double before = std::exchange(objective_, auditor_.objective(variables_));
      const bool gained =
          reason == StopReason::end_of_turn && objective_ > before + objective_noise(noise);
      idle_turns = nearer || gained ? 0 : idle_turns + 1;
      if (idle_turns == 6) return finish(noisy ? StopReason::rounding : StopReason::stalled);
      // Float that merely drifts is mended by double; anything else calls for the other method.
      if (!in_float_ || reason != StopReason::converged) second_order = !second_order;
      in_float_ = false;
      auditor_.refresh(variables_, all_indices(variables_.size()));
      inherited_drift_ = 0;
      // Neither method is always the faster, so each gets work in proportion to all spent so far.
      effort_.turn_steps = effort_.steps;
      effort_.turn_work = second_order ? 4 * effort_.work + 2e8 : 1.5 * effort_.work;
    }
  }

 private:
  [[nodiscard]] double objective_noise(double gradient_noise) const {
    double squares = 0;
    for (const double beta : variables_.beta) squares += beta * beta;
    return gradient_noise * std::sqrt(squares);
  }

  [[nodiscard]] double drift_bound() const {
    const auto error = in_float_ ? sum_error<float> : sum_error<double>;
    // Any gradient may also have been recomputed from all of β.
    return inherited_drift_ + error(effort_.travel, gram_) +
           sum_error<double>(mass_of(variables_.beta), gram_);
  }

  Solution take_solution(StopReason reason, double gap, double noise) {
    Solution solution;
    solution.objective = auditor_.objective(variables_);
    solution.offsets = {offset_of(variables_, 0), offset_of(variables_, 1)};
    solution.gap = gap;
    solution.drift = drift_bound();
    solution.steps = effort_.steps;
    solution.outcome = {reason, settings_.tolerance, noise};
    solution.beta = std::move(variables_.beta);
    solution.gradient = std::move(variables_.gradient);
    return solution;
  }

  const DualProblem& problem_;
  const Gram& gram_;
  const SolverSettings& settings_;
  const Runtime& runtime_;
  Variables variables_;
  Auditor auditor_;
  Effort effort_;
  bool in_float_;
  double inherited_drift_ = 0;    ///< From the start, until all gradients have been recomputed.
  double objective_ = -infinity;  ///< At the end of the last turn.
};

}  // namespace

Solution solve(const DualProblem& problem, WarmStart start, const Gram& gram,
               const SolverSettings& settings, const Runtime& runtime) {
  return Driver(problem, std::move(start), gram, settings, runtime).run();
}

bool starts_in_float(const Gram& gram) { return gram.traits().fits_float && !gram.is_tiny(); }

std::size_t solver_memory(std::size_t variables, const Gram& gram) {
  constexpr double state_per_variable = 256;
  const double entry = starts_in_float(gram) ? sizeof(float) : sizeof(double);
  const auto block = static_cast<double>(
      std::min(variables, gram.traits().is_costly() ? largest_block : largest_block * 3 / 4));
  return static_cast<std::size_t>(static_cast<double>(variables) *
                                      (state_per_variable + entry * gram.traits().column_size) +
                                  block * block * entry);
}

}  // namespace gramian
