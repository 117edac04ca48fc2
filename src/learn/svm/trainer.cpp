#include "learn/svm/trainer.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "base/time_estimate.h"
#include "data/arrays.h"
#include "evaluate/calibration.h"
#include "gramian/error.h"
#include "gramian/train.h"
#include "learn/approximate/approximate.h"
#include "learn/could_be_approximate.h"
#include "learn/svm/formulations.h"
#include "learn/svm/held_out.h"
#include "learn/svm/small_classes.h"
#include "model/model_shape.h"

namespace gramian {
namespace {

/// The share of a fit with probabilities that goes into the solution, and not into its folds.
/// The benchmarks take 1.5 to 2.5 times as long with probabilities as without.
constexpr double share_before_calibration = 0.55;

/// Is called once for each function, from several threads at once.
using FunctionReceiver = std::function<void(std::size_t function, FittedFunction)>;

class SvmTrainer {
 public:
  SvmTrainer(const TrainingSet& set, const SvmLayout& layout, const Options& options,
             const SubproblemFitter& fitter, FunctionReceiver receive, const Runtime& runtime,
             FitHooks hooks = {})
      : set_(set),
        layout_(layout),
        groups_(layout.groups),
        options_(options),
        fitter_(fitter),
        receive_(std::move(receive)),
        runtime_(runtime),
        hooks_(std::move(hooks)),
        class_weights_(groups_.size(), 1) {
    // The class weights are those of the options, so that one set serves several.
    for (std::size_t c = 0; c < layout.classes.size(); ++c) {
      class_weights_[c] = class_weight_of(layout.classes[c], options);
    }
    // Each fold of each pair copies the options, so they must not grow with the classes.
    options_.class_weights.clear();
    options_.class_names.clear();
  }

  void run(std::span<const Index> order) const {
    if (options_.approximate.is_wanted()) {
      throw InputError("streams and sharded fits are exact, and take no approximation");
    }
    if (options_.formulation == Formulation::nu_svc) check_nu();
    WorkMeter meter(runtime_.time_estimate());
    double work = 0;
    for (const Index function : order) work += likely_work(function);
    // A fitter has a Gram of its own, and counts its own progress.
    if (fitter_) return fit_one_by_one(order, meter, work);
    runtime_.add_problems(order.size());
    const SmallClasses small(groups_, *set_.gram);
    std::vector<Index> others;
    std::vector<bool> is_wanted(layout_.pairs.size());
    for (const Index function : order) {
      is_wanted[function] = true;
      if (!small.has(layout_.pairs[function])) others.push_back(function);
    }
    fit_one_by_one(others, meter, work);
    const auto fit_if_wanted = [&](std::size_t function, const Gram& gram) {
      if (!is_wanted[function]) return;
      fit(function, gram);
      meter.add(likely_work(static_cast<Index>(function)) / work);
    };
    small.for_each_pair(fit_if_wanted, runtime_);
  }

 private:
  [[nodiscard]] bool classifier() const { return is_classifier(options_.formulation); }

  /// The work is about rows × support vectors, and those grow with the smaller class of a pair.
  [[nodiscard]] double likely_work(Index function) const {
    const ClassPair pair = layout_.pairs[function];
    const std::size_t smaller = std::min(groups_[pair.first].size(), groups_[pair.second].size());
    return static_cast<double>(layout_.rows_of(function) * (smaller + 1));
  }

  void fit_one_by_one(std::span<const Index> order, WorkMeter& meter, double all_work) const {
    // Probabilities take half as much memory again, for the kernel blocks of their folds.
    const std::size_t halves = options_.probability ? 3 : 2;
    const std::size_t width =
        order.size() > 1
            ? parallel_problems(layout_.rows_of(order[0]) * halves / 2, *set_.gram, runtime_)
            : 1;
    runtime_.for_each_job(order.size(), width, [&](std::size_t job) {
      const WorkPart part(meter, likely_work(order[job]) / all_work);
      fit(static_cast<std::size_t>(order[job]), *set_.gram);
      if (fitter_ || !classifier()) return;
      const ClassPair pair = layout_.pairs[order[job]];
      set_.gram->release_between(groups_[pair.first].front(), groups_[pair.second].front());
    });
  }

  [[nodiscard]] Subproblem subproblem_of(ClassPair pair) const {
    const std::vector<Index>& first = groups_[pair.first];
    const std::size_t size = first.size() + (classifier() ? groups_[pair.second].size() : 0);
    Subproblem subproblem = {std::vector<Index>(size), {}, std::vector<double>(size)};
    const auto second = std::ranges::copy(first, subproblem.rows.begin()).out;
    if (classifier()) {
      std::ranges::copy(groups_[pair.second], second);
      subproblem.targets.assign(size, -1);
      std::fill_n(subproblem.targets.begin(), first.size(), 1);
    } else if (is_regression(options_.formulation)) {
      subproblem.targets = gather(set_.data.targets, first);
    }
    for (std::size_t k = 0; k < size; ++k) {
      const double class_weight = class_weights_[k < first.size() ? pair.first : pair.second];
      subproblem.weights[k] = set_.row_weight(subproblem.rows[k]) * class_weight;
    }
    return subproblem;
  }

  void check_nu() const {
    if (layout_.pairs.empty()) return;
    std::vector<double> weights(groups_.size());
    for (std::size_t c = 0; c < groups_.size(); ++c) {
      for (const Index row : groups_[c]) weights[c] += set_.row_weight(row) * class_weights_[c];
    }
    check_feasible_nu(options_.nu, weights);
  }

  /// A start from another problem can be so far out that the solver overflows or stalls. That must
  /// not be taken for a fault of this problem, so the fit is then made again from zero.
  [[nodiscard]] SubproblemFit solve_pair(ClassPair pair, const Subproblem& subproblem,
                                         const Gram& gram) const {
    const Restart start = hooks_.start ? hooks_.start(pair, subproblem) : Restart();
    if (start.coefficients.empty()) return fit_subproblem(subproblem, options_, {}, gram, runtime_);
    std::int64_t spent = 0;
    try {
      SubproblemFit solved = fit_subproblem(subproblem, options_, start, gram, runtime_);
      const StopReason reason = solved.outcome.reason;
      if (reason == StopReason::converged || reason == StopReason::step_limit) return solved;
      spent = solved.report.iterations;
    } catch (const InputError&) {
      // If the problem itself is at fault, the fit from zero throws too.
    }
    Options rest = options_;
    if (rest.max_iterations >= 0) rest.max_iterations -= std::min(spent, rest.max_iterations);
    SubproblemFit solved = fit_subproblem(subproblem, rest, {}, gram, runtime_);
    solved.report.iterations += spent;
    return solved;
  }

  void fit(std::size_t function, const Gram& gram) const {
    const ClassPair pair = layout_.pairs[function];
    const Subproblem subproblem = subproblem_of(pair);
    WorkMeter meter(runtime_.time_estimate());
    const double share_to_solve = options_.probability ? share_before_calibration : 1;
    const SubproblemFit solved = [&] {
      const WorkPart solving(meter, share_to_solve);
      return fitter_ ? fitter_(function, subproblem) : solve_pair(pair, subproblem, gram);
    }();
    if (hooks_.observe) hooks_.observe(subproblem, solved);
    FittedFunction fitted;
    fitted.support.reserve(solved.report.support_vectors);
    fitted.coefficients.reserve(solved.report.support_vectors);
    for (std::size_t k = 0; k < subproblem.rows.size(); ++k) {
      if (solved.coefficients[k] == 0) continue;
      fitted.support.push_back(subproblem.rows[k]);
      fitted.coefficients.push_back(solved.coefficients[k]);
    }
    fitted.rho = solved.rho;
    fitted.report = solved.report;
    fitted.outcome = solved.outcome;
    if (options_.probability) {
      const WorkPart calibrating(meter, 1 - share_to_solve);
      calibrate(subproblem, solved, function, gram, fitted);
    }
    receive_(function, std::move(fitted));
    if (!fitter_) runtime_.finish_problem();
  }

  /// Class weights set the cost of errors; they do not make a class more probable.
  [[nodiscard]] std::vector<double> row_weights(const Subproblem& subproblem) const {
    std::vector<double> weights;
    weights.reserve(subproblem.rows.size());
    for (const Index row : subproblem.rows) weights.push_back(set_.row_weight(row));
    return weights;
  }

  void calibrate(const Subproblem& subproblem, const SubproblemFit& solved, std::size_t function,
                 const Gram& gram, FittedFunction& fitted) const {
    if (options_.formulation == Formulation::one_class) {
      fitted.density_marks = density_marks(solved.decisions);
      return;
    }
    if (solved.outcome.reason == StopReason::no_margin) {
      fitted.sigmoid = fit_sigmoid(solved.decisions, subproblem.targets, row_weights(subproblem));
      return;
    }
    std::vector<double> decisions = held_out_decisions(
        subproblem, solved, options_, options_.seed * 1000003 + function, gram, runtime_);
    fitted.calibrated_in_sample = decisions.empty();
    if (decisions.empty()) decisions = solved.decisions;
    const std::vector<double> weights = row_weights(subproblem);
    fitted.sigmoid = classifier()
                         ? fit_sigmoid(decisions, subproblem.targets, weights)
                         : Sigmoid{laplace_scale(decisions, subproblem.targets, weights), 0};
  }

  const TrainingSet& set_;
  const SvmLayout& layout_;
  const std::vector<std::vector<Index>>& groups_;
  Options options_;
  const SubproblemFitter& fitter_;
  FunctionReceiver receive_;
  const Runtime& runtime_;
  FitHooks hooks_;
  std::vector<double> class_weights_;  ///< For each of the groups.
};

}  // namespace

std::vector<FittedFunction> fit_functions(const TrainingSet& set, const SvmLayout& layout,
                                          std::span<const Index> chosen, const Options& options,
                                          const Runtime& runtime) {
  std::vector<FittedFunction> functions(layout.pairs.size());
  const auto keep = [&functions](std::size_t function, FittedFunction fitted) {
    functions[function] = std::move(fitted);
  };
  SvmTrainer(set, layout, options, {}, keep, runtime).run(chosen);
  return functions;
}

ModelData fit_svm(const TrainingSet& set, std::span<const Index> rows, const Options& options,
                  const SubproblemFitter& fitter, const Runtime& runtime, const FitHooks& hooks) {
  const SvmLayout layout(set, rows);
  SvmAssembler assembler(set, layout, set.kernel, options);
  SvmTrainer(set, layout, options, fitter, std::bind_front(&SvmAssembler::add, &assembler), runtime,
             hooks)
      .run(layout.largest_first());
  return assembler.finish();
}

Model train(const Dataset& data, const Options& options, const Context& context) {
  const Runtime runtime(context);
  if (options.approximate.is_wanted()) {
    return std::get<Model>(train_approximate(ApproximateProblem::of(options), data, runtime));
  }
  const TrainingSet set(data, options, runtime);
  const TimedFit timed(runtime.time_estimate(),
                       could_be_approximate(data.rows, options.kernel, set.classes.size()));
  ModelData model = fit_svm(set, set.counted_rows, options, {}, runtime);
  Rows vectors = rows_to_keep(options.kernel, data.rows, model.support_indices);
  return complete_svm(std::move(model), set, std::move(vectors));
}

}  // namespace gramian
