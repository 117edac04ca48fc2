#include "learn/approximate/approximate.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <utility>

#include "base/time_estimate.h"
#include "evaluate/calibration.h"
#include "gramian/error.h"
#include "kernel/linearity.h"
#include "learn/approximate/equivalent_cost.h"
#include "learn/approximate/method_choice.h"
#include "learn/approximate/validation.h"
#include "learn/prepare_kernel.h"
#include "learn/training_set.h"
#include "model/warnings.h"

namespace gramian {
namespace {

/// The kernel is checked, and its ? weights are learnt, on a sample of this size.
constexpr double rows_to_prepare_kernel = 4000;
constexpr double kernel_rows_per_class = 16;
constexpr double rows_for_density_marks = 20000;
/// On so few rows, the exact support vector machine is usually faster than trying both methods.
constexpr std::size_t most_rows_to_leave_whole = 30000;
/// One cell is a copy of all the rows in one place, which a larger data set may have no room for.
constexpr double most_linear_rows_to_leave_whole = 250000;
constexpr double no_proved_gap = std::numeric_limits<double>::infinity();

class ApproximateTrainer {
 public:
  ApproximateTrainer(const ApproximateProblem& problem, RowSource& source, const Runtime& runtime)
      : asked_(problem.options), run_{problem, {}, source, runtime} {}

  AnyModel train() {
    validate(asked_);
    if (problem_.machine == MachineKind::logistic && std::isinf(asked_.c)) {
      throw InputError("C must be finite for logistic regression");
    }
    run_.summary = run_.source.summarise(problem_);
    if (run_.summary.groups.empty())
      throw InputError("there are no rows of a weight above zero to train on");
    if (problem_.classifies()) note_classes();
    if (problem_.machine == MachineKind::ridge) note_target_scales();
    prepare();
    choose_method();
    const TimedFit timed(run_.runtime.time_estimate(), false);
    WorkMeter meter(run_.runtime.time_estimate());
    const FittedFunctions fitted = fit({}, meter);
    add_warnings(fitted.warnings, warnings_);
    if (problem_.machine == MachineKind::ridge) {
      return RidgeModel{fitted.functions, fitted.iterations, warnings_};
    }
    if (problem_.machine == MachineKind::logistic) {
      return LogisticModel{fitted.functions, problem_.classes, fitted.iterations, no_proved_gap,
                           warnings_};
    }
    return svm_of(fitted, meter);
  }

 private:
  void note_classes() {
    for (const auto& [label, group] : run_.summary.groups) problem_.classes.push_back(label);
    if (problem_.classes.size() < 2) {
      throw InputError(
          "an approximate classifier needs two classes with a weight above zero, but there is one "
          "class");
    }
    if (asked_.formulation == Formulation::nu_svc)
      check_feasible_nu(asked_.nu, run_.summary.group_weights());
    for (const auto& [label, weight] : asked_.class_weights) {
      if (run_.summary.groups.contains(label) || run_.summary.weightless_labels.contains(label)) {
        continue;
      }
      warnings_.push_back(unknown_class_warning(label));
    }
  }

  void note_target_scales() {
    for (const double squares : run_.summary.target_squares) {
      const double scale = std::sqrt(squares / run_.summary.weight());
      problem_.target_scales.push_back(std::isnormal(scale) ? scale : 1);
    }
  }

  void prepare() {
    const Dataset sample = run_.sample(rows_to_prepare_kernel, kernel_rows_per_class);
    // The weights of a kernel are learnt from the first target.
    Dataset one_target = {sample.rows, {}, sample.weights};
    const std::size_t columns = problem_.target_columns();
    for (std::size_t k = 0; k < sample.targets.size(); k += columns) {
      one_target.targets.push_back(sample.targets[k]);
    }
    problem_.options.kernel = prepare_kernel(
        asked_.kernel, one_target, targets_of(asked_.formulation), warnings_, run_.runtime);
  }

  void choose_method() {
    const auto [method, size] = asked_.approximate;
    const bool has_hard_margin =
        std::isinf(asked_.c) && (asked_.formulation == Formulation::c_svc ||
                                 asked_.formulation == Formulation::epsilon_svr);
    if (method == ApproximateMethod::low_rank) {
      if (has_hard_margin)
        throw InputError("low_rank needs a finite C; cells take an infinite one");
      replace_nu();
      low_rank_ = std::make_unique<LowRankMethod>(
          run_, size > 0 ? size : LowRankMethod::usual_rank(run_.summary));
      if (low_rank_->is_possible()) return;
      throw InputError(
          "low_rank found no landmarks: on these rows the kernel is zero, or far from positive "
          "semi-definite; use cells");
    }
    const bool is_small =
        problem_.machine == MachineKind::svm && run_.summary.rows() <= most_rows_to_leave_whole;
    const bool chooses = method == ApproximateMethod::automatic;
    if (chooses && !is_small && gives_linear_models(problem_.options.kernel)) {
      choose_linear_method(has_hard_margin);
      return;
    }
    cells_ =
        std::make_unique<CellMethod>(run_, chooses && is_small ? most_rows_to_leave_whole : size);
    // One cell gives the exact model, which nothing need be compared with.
    if (!chooses || has_hard_margin || cells_->layout().tree.cells() == 1) return;
    replace_nu();
    low_rank_ = low_rank_if_better(run_, *cells_);
  }

  /// Several cells would bend a linear model. Low rank loses nothing if its landmarks span the
  /// features. On wider rows it loses much, so there one cell gives the exact fit.
  void choose_linear_method(bool has_hard_margin) {
    const double rows = run_.summary.rows();
    cells_ = std::make_unique<CellMethod>(run_, static_cast<std::size_t>(rows));
    if (has_hard_margin || rows <= static_cast<double>(CellMethod::usual_rows(problem_))) return;
    replace_nu();
    auto method = std::make_unique<LowRankMethod>(run_, LowRankMethod::usual_rank(run_.summary));
    if (!method->is_possible()) return;
    if (!method->is_too_coarse() || rows > most_linear_rows_to_leave_whole)
      low_rank_ = std::move(method);
  }

  void replace_nu() {
    problem_ = without_nu(problem_, run_.summary.rows(), run_.summary, run_.source, run_.runtime);
  }

  FittedFunctions fit(const RowFilter& filter, WorkMeter& meter) {
    const bool has_folds = asked_.probability && !problem_.is_one_class();
    const WorkPart part(meter, 1 / (has_folds ? 1.0 + probability_fits(run_.summary) : 1));
    return low_rank_ ? low_rank_->fit(filter) : cells_->fit(filter);
  }

  Model svm_of(const FittedFunctions& fitted, WorkMeter& meter) {
    ModelData model = model_of_functions(asked_.formulation, problem_.classes, fitted.functions);
    model.tolerance = asked_.tolerance;
    const bool converged =
        std::ranges::count(fitted.warnings, Warning::Kind::convergence, &Warning::kind) == 0;
    model.reports.assign(
        model.rho.size(),
        {.iterations = fitted.iterations, .kkt_gap = no_proved_gap, .converged = converged});
    const Context& context = run_.runtime.context();
    if (asked_.probability && problem_.is_one_class()) {
      model.density_marks =
          density_marks(fitted.functions(run_.sample(rows_for_density_marks).rows, context).values);
      if (model.density_marks.empty()) warnings_.push_back(no_density_marks_warning());
    } else if (asked_.probability) {
      const auto fit_functions = [&](const RowFilter& filter) {
        return fit(filter, meter).functions;
      };
      add_probability_model(model, problem_, run_.summary, fit_functions, run_.source, context);
    }
    add_warnings(std::exchange(model.warnings, warnings_), model.warnings);
    return Model(std::move(model));
  }

  const Options asked_;
  ApproximateRun run_;
  /// It gets its classes and its prepared kernel, and may get a C or an ε in place of ν.
  ApproximateProblem& problem_ = run_.problem;
  std::unique_ptr<CellMethod> cells_;
  std::unique_ptr<LowRankMethod> low_rank_;  ///< If this is set, the cells are not used.
  std::vector<Warning> warnings_;
};

}  // namespace

AnyModel train_approximate(const ApproximateProblem& problem, RowSource& source,
                           const Runtime& runtime) {
  return ApproximateTrainer(problem, source, runtime).train();
}

}  // namespace gramian
