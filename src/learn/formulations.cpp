#include "learn/formulations.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>
#include <utility>

#include "gramian/error.h"
#include "learn/merged_task.h"
#include "model/model_shape.h"

namespace gramian {
namespace {

double total_weight(const Task& task) {
  return std::accumulate(task.weights.begin(), task.weights.end(), 0.0);
}

double bound_per_weight(const Options& options) {
  const Formulation kind = options.formulation;
  return kind == Formulation::nu_svc || kind == Formulation::one_class ? 1 : options.c;
}

/// Variable k stands for row k of the task; for regression, so does variable rows + k.
DualProblem state_problem(const Task& task, const Options& options) {
  const Formulation kind = options.formulation;
  const double unit = bound_per_weight(options);
  DualProblem problem;
  const auto bound = [&](std::size_t k) {
    return task.weights[k] > 0 ? unit * task.weights[k] : 0;
  };
  const double tube = kind == Formulation::epsilon_svr ? options.epsilon : 0;
  for (std::size_t k = 0; k < task.rows.size(); ++k) {
    if (!is_classifier(kind)) {
      problem.add(task.rows[k], is_regression(kind) ? task.targets[k] - tube : 0, 0, bound(k));
      continue;
    }
    const bool positive = task.targets[k] > 0;
    const bool nu = kind == Formulation::nu_svc;
    problem.add(task.rows[k], nu ? 0 : task.targets[k], positive ? 0 : -bound(k),
                positive ? bound(k) : 0, nu && !positive);
  }
  for (std::size_t k = 0; is_regression(kind) && k < task.rows.size(); ++k) {
    problem.add(task.rows[k], task.targets[k] + tube, -bound(k), 0, kind == Formulation::nu_svr);
  }
  problem.shares_rows = is_regression(kind);
  const double mass = options.nu * unit * total_weight(task);
  if (kind == Formulation::one_class) problem.sums = {mass, 0};
  if (kind == Formulation::nu_svc || kind == Formulation::nu_svr)
    problem.sums = {mass / 2, -mass / 2};
  return problem;
}

WarmStart warm_start(const Restart& restart, const MergedTask& merged, const DualProblem& problem) {
  if (restart.coefficients.empty()) return {};
  const std::size_t rows = merged.task.rows.size();
  WarmStart start = {std::vector<double>(problem.size()), problem.linear, restart.drift};
  for (std::size_t k = 0; k < merged.place.size(); ++k) {
    const auto first = static_cast<std::size_t>(merged.place[k]);
    const bool falls = problem.size() > rows && restart.coefficients[k] < 0;
    start.beta[falls ? rows + first : first] += restart.coefficients[k];
    for (std::size_t v = first; v < problem.size(); v += rows) {
      start.gradient[v] = problem.linear[v] - restart.kernel_sums[k];
    }
  }
  return start;
}

double nu_svc_margin(const Solution& solution) {
  return (solution.offsets[1] - solution.offsets[0]) / 2;
}

double target_range(const Task& task) {
  double least = std::numeric_limits<double>::infinity();
  double greatest = -least;
  for (std::size_t k = 0; k < task.rows.size(); ++k) {
    if (task.weights[k] == 0) continue;
    least = std::min(least, task.targets[k]);
    greatest = std::max(greatest, task.targets[k]);
  }
  return greatest > least ? greatest - least : 1;
}

/// A gap says little unless it is small beside the decision values, whose size in ν-SVC and
/// one-class is known only from the solution. So the tolerance follows that size down.
Solution solve_to_scale(const DualProblem& problem, const Task& task, const Options& options,
                        WarmStart start, const Gram& gram, const Runtime& runtime) {
  const Formulation kind = options.formulation;
  SolverSettings settings = {options.tolerance, options.max_iterations, options.shrinking};
  if (is_regression(kind)) settings.tolerance *= std::min(1.0, target_range(task));
  Solution solution = solve(problem, std::move(start), gram, settings, runtime);
  if (kind != Formulation::nu_svc && kind != Formulation::one_class) return solution;

  double longest = 0;
  for (std::size_t v = 0; v < problem.size(); ++v) {
    if (solution.beta[v] != 0)
      longest = std::max(longest, std::abs(gram.diagonal()[problem.rows[v]]));
  }
  const double reach = problem.sums[0] * longest;
  // However loose the tolerance, the margin must be told from zero.
  const double share = std::min(options.tolerance, 0.1);
  while (solution.outcome.reason == StopReason::converged) {
    const double finest = std::max({16 * solution.outcome.noise, 1e-15 * reach, 1e-300});
    const double size = kind == Formulation::nu_svc
                            ? std::abs(nu_svc_margin(solution))
                            : std::max(std::abs(solution.offsets[0]), 1e-4 * reach);
    const double wanted = std::max(share * std::max(size, solution.gap), finest);
    if (solution.gap <= 2 * wanted || settings.tolerance <= wanted) break;
    settings.tolerance = wanted;
    const std::int64_t steps = solution.steps;
    if (settings.max_steps >= 0) settings.max_steps = options.max_iterations - steps;
    solution =
        solve(problem, {std::move(solution.beta), std::move(solution.gradient), solution.drift},
              gram, settings, runtime);
    solution.steps += steps;
  }
  return solution;
}

/// What ν-SVC's solution is divided by, to put its margin at ±1.
double nu_svc_scale(const Solution& solution, const Options& options) {
  const double margin = nu_svc_margin(solution);
  const double noise = solution.gap + 16 * solution.outcome.noise;
  if (std::abs(margin) > 2 * noise) return margin;
  if (solution.outcome.reason == StopReason::step_limit ||
      solution.outcome.reason == StopReason::stalled)
    return 1;
  throw InputError(
      fmt::format("with nu = {} the margin is zero, or too thin for double precision, so there is "
                  "no classifier: the classes overlap too much under this kernel; raise nu, scale "
                  "the features, or use C-SVC",
                  options.nu));
}

/// Where ν-SVR cannot spend all its budget, its tube is empty and the surplus sits in pairs of huge
/// variables that cancel, along with their digits. ε-SVR with ε = 0 has the same answer without
/// them.
std::optional<Machine> fit_without_tube(const Task& task, const Options& options, const Gram& gram,
                                        const Runtime& runtime) {
  Options plain = options;
  plain.formulation = Formulation::epsilon_svr;
  plain.epsilon = 0;
  Machine machine = fit_machine(task, plain, {}, gram, runtime);
  if (std::exchange(machine.report.equivalent_parameter, 0) > options.nu) return std::nullopt;
  return machine;
}

}  // namespace

double largest_feasible_nu(double first_weight, double second_weight) {
  return 2 * std::min(first_weight, second_weight) / (first_weight + second_weight);
}

double largest_feasible_nu(const Task& task) {
  double sides[2] = {};
  for (std::size_t k = 0; k < task.rows.size(); ++k) {
    sides[task.targets[k] > 0 ? 0 : 1] += task.weights[k];
  }
  return largest_feasible_nu(sides[0], sides[1]);
}

Machine fit_machine(const Task& task, const Options& options, const Restart& start,
                    const Gram& gram, const Runtime& runtime) {
  const Formulation kind = options.formulation;
  const MergedTask merged(task, is_classifier(kind), gram);
  const DualProblem problem = state_problem(merged.task, options);
  Solution solution =
      solve_to_scale(problem, task, options, warm_start(start, merged, problem), gram, runtime);
  if (solution.outcome.reason == StopReason::unbounded) {
    throw InputError(
        "the classes are not separable with this kernel, at least not by a margin that double "
        "precision can resolve, so there is no hard-margin classifier; give C a finite value");
  }
  if (kind == Formulation::nu_svr && solution.outcome.reason != StopReason::converged &&
      solution.outcome.reason != StopReason::step_limit) {
    if (auto tubeless = fit_without_tube(task, options, gram, runtime)) return std::move(*tubeless);
  }
  const double scale = kind == Formulation::nu_svc ? nu_svc_scale(solution, options) : 1;
  const auto [first, second] = solution.offsets;
  const bool two_groups = kind == Formulation::nu_svc || kind == Formulation::nu_svr;

  Machine machine;
  machine.rho = 0 - (two_groups ? (first + second) / 2 : first) / scale;
  machine.outcome = solution.outcome;
  machine.scale = scale;
  FitReport& report = machine.report;
  report = {solution.steps, 0 - solution.objective / (scale * scale), solution.gap,
            solution.outcome.reason == StopReason::converged};
  const std::size_t rows = merged.task.rows.size();
  std::vector<double> net(rows);
  for (std::size_t v = 0; v < problem.size(); ++v) net[v < rows ? v : v - rows] += solution.beta[v];
  const double unit = bound_per_weight(options);
  machine.coefficients = merged.share_out(std::move(net), task.weights, unit);
  machine.decisions.resize(task.rows.size());
  machine.restart = {machine.coefficients, machine.decisions};
  double mass = 0;
  double largest_term = 0;
  for (std::size_t k = 0; k < task.rows.size(); ++k) {
    const Index v = merged.place[k];
    const double beta = machine.coefficients[k];
    machine.coefficients[k] = beta / scale;
    machine.restart.kernel_sums[k] = problem.linear[v] - solution.gradient[v];
    machine.decisions[k] = machine.decision(machine.restart.kernel_sums[k]);
    largest_term = std::max(largest_term, std::abs(problem.linear[v]));
    if (beta == 0) continue;
    mass += std::abs(beta);
    ++report.support_vectors;
    if (std::abs(beta) >= unit * task.weights[k]) ++report.bounded_support_vectors;
  }
  // Sharing out rounds the coefficients, and the way to the sums and back rounds the gradients.
  machine.restart.drift =
      solution.drift + MergedTask::share_error * (mass * gram.traits().magnitude + largest_term);
  if (kind == Formulation::nu_svc) {
    report.equivalent_parameter = 1 / scale;
  } else if (kind == Formulation::nu_svr) {
    report.equivalent_parameter = (first - second) / 2;
  } else {
    report.equivalent_parameter = mass / (unit * total_weight(task));
  }

  return machine;
}

}  // namespace gramian
