#include "learn/svm/formulations.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>
#include <utility>

#include "gramian/error.h"
#include "kernel/kernel_node.h"
#include "learn/svm/merged_subproblem.h"
#include "learn/training_set.h"
#include "model/model_shape.h"
#include "solver/certificate.h"
#include "solver/linear/linear_start.h"

namespace gramian {
namespace {

double total_weight(const Subproblem& data) { return mass_of(data.weights); }

/// Variable k stands for row k of the subproblem. For regression, so does variable rows + k.
DualProblem state_problem(const Subproblem& data, const Options& options) {
  const Formulation kind = options.formulation;
  const double unit = bound_per_weight(options);
  DualProblem problem;
  problem.reserve((is_regression(kind) ? 2 : 1) * data.rows.size());
  const auto bound = [&](std::size_t k) {
    return data.weights[k] > 0 ? unit * data.weights[k] : 0;
  };
  const double tube = kind == Formulation::epsilon_svr ? options.epsilon : 0;
  for (std::size_t k = 0; k < data.rows.size(); ++k) {
    if (!is_classifier(kind)) {
      problem.add(data.rows[k], is_regression(kind) ? data.targets[k] - tube : 0, 0, bound(k));
      continue;
    }
    const bool positive = data.targets[k] > 0;
    const bool nu = kind == Formulation::nu_svc;
    problem.add(data.rows[k], nu ? 0 : data.targets[k], positive ? 0 : -bound(k),
                positive ? bound(k) : 0, nu && !positive);
  }
  for (std::size_t k = 0; is_regression(kind) && k < data.rows.size(); ++k) {
    problem.add(data.rows[k], data.targets[k] + tube, -bound(k), 0, kind == Formulation::nu_svr);
  }
  problem.shares_rows = is_regression(kind);
  const double mass = options.nu * unit * total_weight(data);
  if (kind == Formulation::one_class) problem.sums = {mass, 0};
  if (kind == Formulation::nu_svc || kind == Formulation::nu_svr)
    problem.sums = {mass / 2, -mass / 2};
  return problem;
}

/// ν-SVR's variables must spend a whole budget. What a start leaves of it goes to pairs of
/// variables that cancel, so that the start's function does not change.
void spend_in_cancelling_pairs(const DualProblem& problem, std::vector<double>& beta) {
  const std::size_t rows = beta.size() / 2;
  const std::span<const double> all = beta;
  double left = problem.sums[0] - std::max(mass_of(all.first(rows)), mass_of(all.last(rows)));
  for (const bool only_unused : {true, false}) {
    for (std::size_t k = 0; k < rows && left > 1e-12 * problem.sums[0]; ++k) {
      const double used = std::max(beta[k], -beta[rows + k]);
      if (used >= problem.upper[k] || (only_unused && used > 0)) continue;
      const double more = std::min(left, problem.upper[k] - used);
      beta[k] += more;
      beta[rows + k] -= more;
      left -= more;
    }
  }
}

WarmStart warm_start(const Restart& restart, const MergedSubproblem& merged,
                     const DualProblem& problem) {
  if (restart.coefficients.empty()) return {};
  const std::size_t rows = merged.data.rows.size();
  const bool has_sums = !restart.kernel_sums.empty();
  WarmStart start = {std::vector<double>(problem.size())};
  if (has_sums) start.gradient = problem.linear;
  start.drift.resize(restart.drift.empty() ? 0 : problem.size());
  for (std::size_t k = 0; k < merged.place.size(); ++k) {
    const auto first = static_cast<std::size_t>(merged.place[k]);
    const bool falls = problem.size() > rows && restart.coefficients[k] < 0;
    start.beta[falls ? rows + first : first] += restart.coefficients[k];
    for (std::size_t v = first; has_sums && v < problem.size(); v += rows) {
      start.gradient[v] = problem.linear[v] - restart.kernel_sums[k];
      if (restart.drift.empty()) continue;
      start.drift[v] = restart.drift[k] + rounding_of<double>.unit * std::abs(start.gradient[v]);
    }
  }
  if (!has_sums && problem.shares_rows) spend_in_cancelling_pairs(problem, start.beta);
  return start;
}

double nu_svc_margin(const Solution& solution) {
  return (solution.offsets[1] - solution.offsets[0]) / 2;
}

double target_range(const Subproblem& data) {
  double least = std::numeric_limits<double>::infinity();
  double greatest = -least;
  for (std::size_t k = 0; k < data.rows.size(); ++k) {
    if (data.weights[k] == 0) continue;
    least = std::min(least, data.targets[k]);
    greatest = std::max(greatest, data.targets[k]);
  }
  return greatest > least ? greatest - least : 1;
}

/// Solves a problem to tolerances that may fall, each time from the last solution.
struct Refiner {
  const DualProblem& problem;
  SolverSettings settings;
  const Gram& gram;
  const Runtime& runtime;
  Solution solution = {};

  [[nodiscard]] bool converged() const { return solution.outcome.reason == StopReason::converged; }

  void refine(double tolerance) {
    SolverSettings finer = settings;
    finer.tolerance = tolerance;
    const std::int64_t steps = solution.steps;
    if (finer.max_steps >= 0) finer.max_steps -= steps;
    WarmStart start = {std::move(solution.beta), std::move(solution.gradient),
                       std::move(solution.drift)};
    solution = solve(problem, std::move(start), gram, finer, runtime);
    solution.steps += steps;
  }
};

/// A gap says little unless it is small beside the decision values. In ν-SVC and one-class, their
/// size is known only from the solution. So this solves again until the gap is small beside it.
void refine_to_scale(Refiner& refiner, const Options& options) {
  const DualProblem& problem = refiner.problem;
  const Solution& solution = refiner.solution;
  double longest = 0;
  for (std::size_t v = 0; v < problem.size(); ++v) {
    if (solution.beta[v] == 0) continue;
    longest = std::max(longest, std::abs(refiner.gram.diagonal()[problem.rows[v]]));
  }
  const double reach = problem.sums[0] * longest;
  // However loose the tolerance, the margin must be told from zero.
  const double share = std::min(options.tolerance, 0.1);
  while (refiner.converged()) {
    const double finest = std::max({16 * solution.outcome.noise, 1e-15 * reach, 1e-300});
    const double size = options.formulation == Formulation::nu_svc
                            ? std::abs(nu_svc_margin(solution))
                            : std::max(std::abs(solution.offsets[0]), 1e-4 * reach);
    if (solution.gap <= std::max(share * size, finest)) return;
    // The size itself still changes a little, so the aim is a little lower.
    refiner.refine(std::max(0.9 * share * std::max(size, solution.gap), finest));
  }
}

/// Whether some row of a regression has both of its variables away from zero.
bool has_cancelling_variables(const Solution& solution) {
  const std::size_t rows = solution.beta.size() / 2;
  for (std::size_t k = 0; k < rows; ++k) {
    if (solution.beta[k] != 0 && solution.beta[rows + k] != 0) return true;
  }
  return false;
}

/// A model keeps only the sum of a row's two variables. Where those cancel, ν-SVR leaves some of
/// its budget unspent, and the model must be optimal for a tube of no width. That is measured by
/// the gap across both groups, which is then at most twice the gap within them.
void refine_empty_tube(Refiner& refiner) {
  Solution& solution = refiner.solution;
  const double tolerance = solution.outcome.tolerance;
  if (!has_cancelling_variables(solution)) return;
  if (refiner.converged() && solution.joint_gap > tolerance) refiner.refine(tolerance / 2);
  if (has_cancelling_variables(solution)) solution.gap = solution.joint_gap;
  solution.outcome.tolerance = tolerance;
}

/// Whether the problem is one that linear_start() takes. A limit on iterations counts steps of SMO,
/// so a fit that has one is left to SMO.
bool has_linear_start(const DualProblem& problem, const Options& options, const Gram& gram) {
  const Formulation kind = options.formulation;
  return (kind == Formulation::c_svc || kind == Formulation::epsilon_svr) &&
         options.kernel.node().op == KernelOp::linear && gram.traits().can_cache_rows() &&
         options.max_iterations < 0 && all_finite(problem.lower) && all_finite(problem.upper);
}

Solution solve_and_refine(const DualProblem& problem, const Subproblem& data,
                          const Options& options, WarmStart start, Rigour rigour, const Gram& gram,
                          const Runtime& runtime) {
  const Formulation kind = options.formulation;
  SolverSettings settings = {options.tolerance, options.max_iterations, options.shrinking, rigour};
  if (is_regression(kind)) settings.tolerance *= std::min(1.0, target_range(data));
  Refiner refiner = {problem, settings, gram, runtime};
  std::int64_t linear_steps = 0;
  if (has_linear_start(problem, options, gram)) {
    const double tube = is_regression(kind) ? options.epsilon : 0;
    auto nearer =
        linear_start({problem, data.targets, tube, start.beta}, settings.tolerance, gram, runtime);
    if (nearer) {
      start = std::move(nearer->start);
      linear_steps = nearer->iterations;
    }
  }
  refiner.solution = solve(problem, std::move(start), gram, settings, runtime);
  refiner.solution.steps += linear_steps;
  if (kind == Formulation::nu_svc || kind == Formulation::one_class)
    refine_to_scale(refiner, options);
  if (kind == Formulation::nu_svr) refine_empty_tube(refiner);
  return std::move(refiner.solution);
}

/// What ν-SVC's solution is divided by, to put its margin at ±1. Infinite if it has no margin.
double nu_svc_scale(const Solution& solution) {
  const double margin = nu_svc_margin(solution);
  const double noise = solution.gap + 16 * solution.outcome.noise;
  if (std::abs(margin) > 2 * noise) return margin;
  const StopReason reason = solution.outcome.reason;
  return reason == StopReason::step_limit || reason == StopReason::stalled ? 1 : unbounded;
}

[[noreturn]] void refuse_infinite_c(Formulation kind) {
  if (is_regression(kind)) {
    throw InputError(
        "no function of this kernel is within epsilon of every target, at least none that double "
        "precision can resolve; raise epsilon, or give C a finite value");
  }
  throw InputError(
      "the classes are not separable with this kernel, at least not by a margin that double "
      "precision can resolve, so there is no hard-margin classifier; give C a finite value");
}

/// The first class's share of the weight, less the second's.
double class_balance(const Subproblem& data) {
  return std::inner_product(data.targets.begin(), data.targets.end(), data.weights.begin(), 0.0) /
         total_weight(data);
}

/// If ν-SVR cannot spend all its budget, its tube has no width. The surplus then sits in pairs of
/// huge variables that cancel, which loses digits. ε-SVR with ε = 0 has the same answer and no such
/// pairs.
std::optional<SubproblemFit> fit_without_tube(const Subproblem& data, const Options& options,
                                              Rigour rigour, const Gram& gram,
                                              const Runtime& runtime) {
  Options plain = options;
  plain.formulation = Formulation::epsilon_svr;
  plain.epsilon = 0;
  SubproblemFit fit = fit_subproblem(data, plain, {}, gram, runtime, rigour);
  if (std::exchange(fit.report.equivalent_parameter, 0) > options.nu) return std::nullopt;
  return fit;
}

/// The most that any kernel sum changes when `merged` coefficients are replaced by their `shares`.
double sharing_error(std::vector<double> merged, std::span<const double> shares,
                     std::span<const Index> place, const Gram& gram) {
  for (std::size_t k = 0; k < shares.size(); ++k) merged[place[k]] -= shares[k];
  const double mass = mass_of(merged);
  return mass == 0 ? 0 : mass * gram.traits().magnitude;
}

/// Gives the fit its gap and its outcome, from the solver's `gap`.
void report_gap(SubproblemFit& fit, double gap, const Options& options) {
  Outcome& outcome = fit.outcome;
  const double allowed = is_regression(options.formulation) ? outcome.tolerance : options.tolerance;
  // ν-SVC's gap must be small both before and after its margin is scaled to 1.
  gap /= std::min(1.0, std::abs(fit.scale));
  if (std::isinf(fit.scale)) {
    outcome.reason = StopReason::no_margin;
  } else if (outcome.reason == StopReason::converged && gap > allowed) {
    // The solver's own gap was small enough, so what remains comes from rounding on either side.
    outcome = {StopReason::rounding, allowed, gap / 2};
  }
  fit.report.kkt_gap = gap;
  fit.report.converged =
      outcome.reason == StopReason::converged || outcome.reason == StopReason::no_margin;
}

}  // namespace

double bound_per_weight(const Options& options) {
  const Formulation kind = options.formulation;
  return kind == Formulation::nu_svc || kind == Formulation::one_class ? 1 : options.c;
}

double largest_feasible_nu(const Subproblem& data) {
  double sides[2] = {};
  for (std::size_t k = 0; k < data.rows.size(); ++k) {
    sides[data.targets[k] > 0 ? 0 : 1] += data.weights[k];
  }
  return largest_feasible_nu(sides[0], sides[1]);
}

SubproblemFit fit_subproblem(const Subproblem& data, const Options& options, const Restart& start,
                             const Gram& gram, const Runtime& runtime, Rigour rigour) {
  const Formulation kind = options.formulation;
  // Where far entries are skipped, near rows of both classes are best kept side by side. But each
  // class of ν-SVC is a group of its own.
  const bool mixes_classes = gram.traits().skips_far_entries && kind != Formulation::nu_svc;
  const MergedSubproblem merged(data, is_classifier(kind) && !mixes_classes, gram);
  const DualProblem problem = state_problem(merged.data, options);
  const Solution solution = solve_and_refine(
      problem, merged.data, options, warm_start(start, merged, problem), rigour, gram, runtime);
  if (solution.outcome.reason == StopReason::unbounded) refuse_infinite_c(kind);
  if (kind == Formulation::nu_svr && solution.outcome.reason != StopReason::converged &&
      solution.outcome.reason != StopReason::step_limit) {
    auto tubeless = fit_without_tube(data, options, rigour, gram, runtime);
    if (tubeless) return std::move(*tubeless);
  }
  const double scale = kind == Formulation::nu_svc ? nu_svc_scale(solution) : 1;
  const auto [first, second] = solution.offsets;
  const bool two_groups = kind == Formulation::nu_svc || kind == Formulation::nu_svr;

  SubproblemFit fit;
  fit.rho = 0 - (two_groups ? (first + second) / 2 : first) / scale;
  if (std::isinf(scale)) fit.rho = 0 - class_balance(data);
  fit.outcome = solution.outcome;
  fit.scale = scale;
  FitReport& report = fit.report;
  report = {solution.steps, 0 - solution.objective / (scale * scale)};
  const std::size_t rows = merged.data.rows.size();
  std::vector<double> net(rows);
  for (std::size_t v = 0; v < problem.size(); ++v) net[v < rows ? v : v - rows] += solution.beta[v];
  const double unit = bound_per_weight(options);
  fit.coefficients = merged.share_out(net, data.weights, unit);
  const double shared = sharing_error(std::move(net), fit.coefficients, merged.place, gram);
  report_gap(fit, solution.gap + 2 * shared, options);
  fit.decisions.resize(data.rows.size());
  fit.restart = {fit.coefficients, fit.decisions, fit.decisions};
  double mass = 0;
  for (std::size_t k = 0; k < data.rows.size(); ++k) {
    const Index v = merged.place[k];
    const double beta = fit.coefficients[k];
    fit.coefficients[k] = beta / scale;
    fit.restart.kernel_sums[k] = problem.linear[v] - solution.gradient[v];
    fit.decisions[k] = fit.decision(fit.restart.kernel_sums[k]);
    fit.restart.drift[k] = solution.drift[v] + shared +
                           rounding_of<double>.unit * std::abs(fit.restart.kernel_sums[k]);
    if (fit.coefficients[k] == 0) continue;
    mass += std::abs(beta);
    ++report.support_vectors;
    if (std::abs(beta) >= unit * data.weights[k]) ++report.bounded_support_vectors;
  }
  if (kind == Formulation::nu_svc) {
    report.equivalent_parameter = 1 / scale;
  } else if (kind == Formulation::nu_svr) {
    report.equivalent_parameter = (first - second) / 2;
  } else {
    report.equivalent_parameter = mass / (unit * total_weight(data));
  }

  return fit;
}

}  // namespace gramian
