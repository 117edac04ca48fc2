#include "solver/solver.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "data/row_storage.h"
#include "solver/certificate.h"
#include "solver/methods.h"
#include "solver/policy.h"
#include "solver/solver_meter.h"
#include "solver/variables.h"

namespace gramian {
namespace {

bool has_infinite_bound(const DualProblem& problem) {
  for (std::size_t i = 0; i < problem.size(); ++i) {
    if (std::isinf(problem.upper[i] - problem.lower[i])) return true;
  }
  return false;
}

/// A group's offset is the mean gradient of its free variables. If none is free, it is the middle
/// of the range that the bounded variables allow.
double offset_of(const Variables& variables, std::size_t group) {
  const auto [begin, end] = variables.group_range(group);
  if (begin == end) return 0;
  // A variable within rounding error of its bound does not count as free. Otherwise it would pin
  // the offset to one end of that range.
  double rounding = 0;
  for (const double beta : variables.beta) rounding = std::max(rounding, 1e-13 * std::abs(beta));
  Extremes range;
  double sum = 0;
  double count = 0;
  for (std::size_t i = begin; i < end; ++i) {
    const double gradient = variables.gradient[i];
    const double slack = std::min(rounding, (variables.upper[i] - variables.lower[i]) / 4);
    const bool rises = variables.beta[i] < variables.upper[i] - slack;
    const bool falls = variables.beta[i] > variables.lower[i] + slack;
    if (rises) range.top[group] = std::max(range.top[group], gradient);
    if (falls) range.bottom[group] = std::min(range.bottom[group], gradient);
    sum += rises && falls ? gradient : 0;
    count += rises && falls ? 1 : 0;
  }
  return count > 0 ? sum / count : range.middle(group);
}

/// Runs the methods in turn until the proved gap is small enough. The two-level method goes first,
/// usually in float. If it does not get there, it and the active-set method alternate in double.
class CertifiedSolver {
 public:
  CertifiedSolver(const DualProblem& problem, WarmStart start, const Gram& gram,
                  const SolverSettings& settings, const Runtime& runtime)
      : tolerance_(settings.tolerance),
        meter_(problem.size(), settings.tolerance, gram.traits(), runtime.time_estimate()),
        turn_{gram, runtime, meter_, settings,
              static_cast<std::int64_t>(policy::first_turn_steps(problem.size()))},
        certificate_(problem, start, gram, settings, runtime),
        variables_{problem.rows,  std::move(start.beta), std::move(start.gradient), problem.lower,
                   problem.upper, problem.first_group,   problem.shares_rows},
        in_float_(starts_in_float(gram) && !has_infinite_bound(problem)) {
    // The gradient is known either at the warm start or at zero. It is updated for the move from
    // there to a feasible point.
    variables_.beta.resize(problem.size());
    std::vector<double> known_at = variables_.beta;
    if (variables_.gradient.empty()) {
      variables_.gradient = problem.linear;
      known_at.assign(problem.size(), 0);
    }
    variables_.make_feasible(problem.sums);
    const Moves moves = variables_.moves_since(known_at);
    turn_.spent.add(moves);
    const auto apply = in_float_ ? apply_moves<float> : apply_moves<double>;
    const std::vector<Index> all = all_indices(problem.size());
    meter_.note_start(moves, [&](const Moves& few) {
      Variables scratch = {problem.rows, {}, variables_.gradient, {}, {}, 0, problem.shares_rows};
      apply(few, all, scratch, gram, Reuse::unlikely, runtime);
    });
    apply(moves, all, variables_, gram, Reuse::likely, runtime);
  }

  Solution run() {
    for (;;) {
      StopReason reason = take_turn();
      if (reason == StopReason::converged && is_cheaper_to_solve_further()) {
        turn_.settings.tolerance = tolerance_ - policy::room_for_bounds * (gap_.proved - gap_.seen);
        reason = take_turn();
      }
      if (is_unbounded(variables_, turn_.gram)) return take_solution(StopReason::unbounded);
      if (gap_.proved > tolerance_) gap_ = certificate_.prove(variables_);
      if (gap_.proved <= tolerance_) return take_solution(StopReason::converged);
      if (reason == StopReason::step_limit) return take_solution(reason);
      // The proved gap includes twice the noise, so with this much noise it can never pass.
      const bool only_noise_left = 2 * gap_.noise > tolerance_ && gap_.seen <= 4 * gap_.noise;
      if (only_noise_left || !plan_next_turn(reason)) {
        return take_solution(is_noisy() ? StopReason::rounding : StopReason::stalled);
      }
    }
  }

 private:
  /// Runs the present method, and bounds the gap that it leaves.
  StopReason take_turn() {
    const Precision precision = in_float_ ? Precision::in_float : Precision::in_double;
    const StopReason reason = uses_active_set_ ? run_active_set(variables_, turn_)
                                               : run_two_level(precision, variables_, turn_);
    certificate_.record(variables_, turn_.spent,
                        in_float_ ? rounding_of<float> : rounding_of<double>);
    gap_ = certificate_.bound(variables_);
    return reason;
  }

  /// Chooses the aim, the method and the length of the next turn. Returns false to give up.
  bool plan_next_turn(StopReason last) {
    // The next turn must leave room for its own drift, and for the noise.
    const double aim = std::max(policy::retry_tolerance_share * tolerance_ - 2 * gap_.noise,
                                policy::least_tolerance_share * tolerance_);
    const bool tighter = aim < policy::tighter_aim_share * turn_.settings.tolerance;
    turn_.settings.tolerance = std::min(turn_.settings.tolerance, aim);
    const bool nearer = gap_.seen < best_gap_ / 2;
    best_gap_ = std::min(best_gap_, gap_.seen);
    if (last == StopReason::converged && (nearer || tighter) && !is_noisy()) return true;

    const double before = std::exchange(objective_, certificate_.objective(variables_));
    const bool gained = last == StopReason::end_of_turn && objective_ > before + objective_noise();
    idle_turns_ = nearer || gained ? 0 : idle_turns_ + 1;
    if (idle_turns_ == policy::most_idle_turns) return false;
    // If the method converged in float, only its drift was at fault, so it runs again in double.
    if (!in_float_ || last != StopReason::converged) uses_active_set_ = !uses_active_set_;
    in_float_ = false;
    certificate_.start_afresh(variables_);
    turn_.end_steps = turn_.spent.steps;
    turn_.end_work = uses_active_set_ ? policy::work_after_active_set_turn(turn_.spent.work)
                                      : policy::work_after_smo_turn(turn_.spent.work);
    return true;
  }

  [[nodiscard]] bool is_cheaper_to_solve_further() const {
    return gap_.proved > tolerance_ &&
           gap_.proved - gap_.seen < policy::bound_share_to_solve_further * tolerance_;
  }

  /// Whether the rounding error of double takes a good part of the tolerance.
  [[nodiscard]] bool is_noisy() const { return 4 * gap_.noise > tolerance_; }

  [[nodiscard]] double objective_noise() const {
    double squares = 0;
    for (const double beta : variables_.beta) squares += beta * beta;
    return gap_.noise * std::sqrt(squares);
  }

  Solution take_solution(StopReason reason) {
    Solution solution;
    solution.offsets = {offset_of(variables_, 0), offset_of(variables_, 1)};
    solution.objective = certificate_.objective(variables_);
    solution.gap = gap_.proved;
    solution.joint_gap = std::max(
        gap_.proved, std::ranges::max(gap_.extremes.top) - std::ranges::min(gap_.extremes.bottom));
    solution.drift = certificate_.take_drift();
    solution.steps = turn_.spent.steps;
    solution.outcome = {reason, tolerance_, gap_.noise};
    solution.beta = std::move(variables_.beta);
    solution.gradient = std::move(variables_.gradient);
    return solution;
  }

  double tolerance_;
  SolverMeter meter_;
  Turn turn_;
  Certificate certificate_;
  Variables variables_;
  bool in_float_;
  bool uses_active_set_ = false;
  GapBound gap_;  ///< After the last turn.
  double best_gap_ = infinity;
  double objective_ = -infinity;  ///< When the method or the precision last changed.
  int idle_turns_ = 0;
};

}  // namespace

Solution solve(const DualProblem& problem, WarmStart start, const Gram& gram,
               const SolverSettings& settings, const Runtime& runtime) {
  return CertifiedSolver(problem, std::move(start), gram, settings, runtime).run();
}

bool starts_in_float(const Gram& gram) { return gram.traits().fits_float && !gram.is_tiny(); }

std::size_t solver_memory(std::size_t variables, const Gram& gram) {
  constexpr double state_per_variable = 288;
  const double entry = starts_in_float(gram) ? sizeof(float) : sizeof(double);
  // A working set of neighbours may be half as large again as was asked for.
  const std::size_t largest =
      gram.traits().repays_caching() ? policy::largest_cached_block : policy::largest_block * 3 / 2;
  const auto block = static_cast<double>(std::min(variables, largest));
  return static_cast<std::size_t>(static_cast<double>(variables) *
                                      (state_per_variable + entry * gram.traits().column_size) +
                                  block * block * entry);
}

}  // namespace gramian
