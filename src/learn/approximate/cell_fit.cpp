#include "learn/approximate/cell_fit.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "base/time_estimate.h"
#include "data/arrays.h"
#include "gramian/train.h"
#include "learn/learner.h"
#include "model/combinations.h"

namespace gramian {
namespace {

/// The decision value for a class against one that the cell lacks. It is well beyond the margin, so
/// that its probability is near 1.
constexpr double lead_over_absent_class = 3;

/// The place of each of the problem's classes among those that a cell has, if it has it.
std::vector<std::optional<std::size_t>> places_in_cell(const ApproximateProblem& problem,
                                                       const std::vector<double>& present) {
  std::vector<std::optional<std::size_t>> places(problem.classes.size());
  for (std::size_t k = 0; k < present.size(); ++k) places[problem.place_of(present[k])] = k;
  return places;
}

/// Each class pair's function, in terms of those of a cell that has the `present` classes.
std::vector<Combination> pairs_from_cell(const ApproximateProblem& problem,
                                         const std::vector<double>& present) {
  const auto places = places_in_cell(problem, present);
  std::vector<Combination> pairs;
  for (const ClassPair pair : class_pairs(places.size())) {
    const auto& first = places[pair.first];
    const auto& second = places[pair.second];
    Combination& function = pairs.emplace_back();
    if (first && second) {
      function.factors = {{pair_number({*first, *second}, present.size()), 1}};
    } else if (first || second) {
      function.constant = first ? lead_over_absent_class : -lead_over_absent_class;
    }
  }
  return pairs;
}

/// The same for the scores of logistic regression. A class that the cell lacks is about as probable
/// as half a row of the cell would make it.
std::vector<Combination> scores_from_cell(const ApproximateProblem& problem,
                                          const std::vector<double>& present, std::size_t rows,
                                          const Expansion& fitted) {
  const auto places = places_in_cell(problem, present);
  const double absent = -std::log(2 * static_cast<double>(rows) + 1);
  if (places.size() == 2) {
    if (present.size() == 2) return {{{{0, 1}}}};
    return {{.constant = places[0] ? absent : places[1] ? -absent : 0}};
  }
  // The scores of the classes that are present have a mean of 0 once their intercepts have.
  const std::vector<double>& intercepts = fitted.offsets();
  std::vector<Combination> scores(places.size());
  for (std::size_t c = 0; c < places.size(); ++c) {
    const std::optional<std::size_t>& place = places[c];
    if (!place) {
      scores[c].constant = absent;
    } else if (present.size() == 2) {
      scores[c].factors = {{0, *place == 0 ? -0.5 : 0.5}};
    } else if (present.size() > 2) {
      scores[c].factors = {{*place, 1}};
      scores[c].constant =
          -std::reduce(intercepts.begin(), intercepts.end()) / static_cast<double>(present.size());
    }
  }
  return scores;
}

CellFits fit_svm_cell(const Dataset& rows, const Options& options, const Context& context) {
  const Model model = train(rows, options, context);
  CellFits fit = {{model.expansion()}, 0, {}};
  fit.warnings = model.data().warnings;
  for (const FitReport& report : model.data().reports) fit.iterations += report.iterations;
  return fit;
}

CellFits fit_class_cell(const ApproximateProblem& problem, const Dataset& rows,
                        const Context& context) {
  const Options options = options_for_some_rows(problem, rows);
  const std::vector<double> present = classes_to_learn(rows, options);
  const bool is_svm = problem.machine == MachineKind::svm;
  CellFits fit;
  if (present.size() < 2) {
    fit.functions = {constant_functions(options.kernel, rows.rows, {})};
  } else if (is_svm) {
    fit = fit_svm_cell(rows, options, context);
  } else {
    const LogisticModel model = train_logistic(
        rows, {options.kernel, options.c, {}, options.tolerance, options.max_iterations}, context);
    fit.functions = {model.decide};
    fit.iterations = model.iterations;
    fit.warnings = model.warnings;
  }
  Expansion& functions = fit.functions[0];
  functions = combine_functions(
      functions, is_svm ? pairs_from_cell(problem, present)
                        : scores_from_cell(problem, present, rows.rows.size(), functions));
  return fit;
}

CellFits fit_ridge_cell(const ApproximateProblem& problem, const Dataset& rows,
                        const Context& context) {
  const Options& options = problem.options;
  const RidgeModel model = train_ridge(
      rows.rows, {rows.rows.size(), problem.alpha.size(), rows.targets}, rows.weights,
      {options.kernel, problem.alpha, options.tolerance, options.max_iterations}, context);
  CellFits fit = {{model.predict}, model.iterations, {}};
  fit.warnings = model.warnings;
  return fit;
}

/// At least one row's share, since ν must be above zero.
double flagged_share(const Expansion& guide, const Dataset& rows, const Context& context) {
  const Matrix values = guide(rows.rows, context);
  double flagged = 0, total = 0;
  for (std::size_t row = 0; row < values.rows; ++row) {
    total += rows.weights[row];
    if (values(row, 0) < 0) flagged += rows.weights[row];
  }
  return std::clamp(flagged / total, 1 / static_cast<double>(values.rows), 1.0);
}

CellFits fit_one_class_cell(const ApproximateProblem& problem, const CellJob& job,
                            const Dataset& rows, const Context& context) {
  Options options = options_for_some_rows(problem, rows);
  if (job.guide) options.nu = flagged_share(*job.guide, rows, context);
  CellFits fit = fit_svm_cell(rows, options, context);
  // The size of the decision values grows with ν and the rows, and so differs from cell to cell.
  Expansion& function = fit.functions[0];
  const double rho = std::abs(function.offsets()[0]);
  const Combination scaled = {{{0, std::isnormal(rho) ? 1 / rho : 1}}, 1};
  function = combine_functions(function, {&scaled, 1});
  return fit;
}

CellFits fit_cell(const ApproximateProblem& problem, const CellJob& job, const Dataset& rows,
                  const Context& context) {
  if (problem.classifies()) return fit_class_cell(problem, rows, context);
  // A cell is empty only when rows are held out.
  if (rows.rows.size() == 0) {
    return {{constant_functions(problem.options.kernel, rows.rows,
                                std::vector<double>(problem.model_functions()))}};
  }
  if (problem.machine == MachineKind::ridge) return fit_ridge_cell(problem, rows, context);
  if (problem.is_one_class()) return fit_one_class_cell(problem, job, rows, context);
  return fit_svm_cell(rows, options_for_some_rows(problem, rows), context);
}

}  // namespace

void CellFits::add(CellFits more) {
  append(more.functions, functions);
  iterations += more.iterations;
  for (Warning& warning : more.warnings) {
    if (std::ranges::find(warnings, warning.kind, &Warning::kind) != warnings.end()) continue;
    warnings.push_back(std::move(warning));
  }
}

Options options_for_some_rows(const ApproximateProblem& problem, const Dataset& rows) {
  Options options = problem.options;
  options.approximate = {};
  options.class_weights.clear();
  options.class_order = ClassOrder::sorted;
  options.probability = false;
  if (options.formulation != Formulation::nu_svc || rows.targets.empty()) return options;
  std::vector<double> weights(problem.classes.size());
  for (std::size_t row = 0; row < rows.targets.size(); ++row) {
    weights[problem.place_of(rows.targets[row])] += rows.weights[row];
  }
  std::erase(weights, 0.0);
  options.nu = std::min(options.nu, largest_feasible_nu(weights));
  return options;
}

CellFits fit_each_cell(const ApproximateProblem& problem, const CellJob& job, std::size_t count,
                       const std::function<Dataset(std::size_t)>& rows_of, const Runtime& runtime) {
  // A cell is too small to keep many threads busy, so the threads take a cell each.
  const Context& whole = runtime.context();
  const std::size_t width =
      whole.device == Device::cpu ? std::clamp<std::size_t>(count, 1, runtime.threads()) : 1;
  const Context for_cell = {static_cast<int>(runtime.threads() / width),
                            std::max<std::size_t>(runtime.memory_budget() / width, 1),
                            {},
                            whole.stop,
                            whole.device};
  std::vector<CellFits> each(count);
  runtime.add_problems(count);
  WorkMeter meter(runtime.time_estimate());
  runtime.for_each_job(count, width, [&](std::size_t cell) {
    each[cell] = fit_cell(problem, job, rows_of(cell), for_cell);
    meter.add(1 / static_cast<double>(count));
    runtime.report_steps(each[cell].iterations, 0);
    runtime.finish_problem();
  });
  CellFits all;
  for (CellFits& fit : each) all.add(std::move(fit));
  return all;
}

}  // namespace gramian
