#include "learn/svm_trainer.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "data/row_storage.h"
#include "gramian/error.h"
#include "gramian/train.h"
#include "learn/calibration.h"
#include "learn/formulations.h"
#include "learn/held_out.h"
#include "model/model_shape.h"

namespace gramian {
namespace {

using Groups = std::vector<std::vector<Index>>;

/// What is kept of a Machine: there may be thousands, so nothing that grows with the rows.
struct Fitted {
  std::vector<Index> support;
  std::vector<double> coefficients;
  double rho = 0;
  FitReport report;
  Outcome outcome;
  Sigmoid sigmoid;
  bool calibrated_in_sample = false;
  std::vector<double> density_marks;
};

class SvmTrainer {
 public:
  SvmTrainer(const TrainingSet& set, std::span<const Index> rows, const Options& options,
             MachineFitter fitter, const Runtime& runtime)
      : set_(set),
        options_(options),
        fitter_(std::move(fitter)),
        runtime_(runtime),
        groups_(set.by_class(rows)) {
    model_.formulation = options.formulation;
    model_.kernel = set.kernel;
    model_.tolerance = options.tolerance;
    for (std::size_t c = 0; c < set.classes.size(); ++c) {
      if (!groups_[c].empty()) model_.classes.push_back(set.classes[c]);
    }
    std::erase_if(groups_, [](const auto& group) { return group.empty(); });
    pairs_ = classifier() ? class_pairs(groups_.size()) : std::vector<ClassPair>{{0, 0}};
    fitted_.resize(pairs_.size());
  }

  ModelData run() {
    if (options_.formulation == Formulation::nu_svc) check_nu();
    // The largest first, so that no thread is left with one at the end.
    std::vector<Index> order = all_indices(pairs_.size());
    const auto size = [this](Index p) {
      return groups_[pairs_[p].first].size() + groups_[pairs_[p].second].size();
    };
    std::stable_sort(order.begin(), order.end(),
                     [&](Index a, Index b) { return size(a) > size(b); });
    // A fold's block and the one that the folds share fit in that of a pair half as large again.
    const std::size_t halves = options_.probability ? 3 : 2;
    const std::size_t width =
        order.size() > 1 ? parallel_problems(size(order[0]) * halves / 2, *set_.gram, runtime_) : 1;
    if (!fitter_) runtime_.add_problems(order.size());
    runtime_.for_each_job(order.size(), width, [&](std::size_t job) {
      fit(static_cast<std::size_t>(order[job]));
      if (!fitter_) runtime_.finish_problem();
    });
    gather_support_vectors();
    gather_functions();
    add_warnings();
    return std::move(model_);
  }

 private:
  [[nodiscard]] bool classifier() const { return is_classifier(options_.formulation); }

  /// The class weights are those of the options, so that one set serves several.
  [[nodiscard]] double weight(Index row) const {
    return set_.row_weight(row) *
           (classifier() ? class_weight_of(set_.data.targets[row], options_) : 1);
  }

  [[nodiscard]] Task task_of(ClassPair pair) const {
    Task task;
    task.rows = groups_[pair.first];
    if (classifier()) {
      task.rows.insert(task.rows.end(), groups_[pair.second].begin(), groups_[pair.second].end());
      task.targets.assign(groups_[pair.first].size(), 1);
      task.targets.resize(task.rows.size(), -1);
    }
    for (const Index row : task.rows) {
      task.weights.push_back(weight(row));
      if (is_regression(options_.formulation)) task.targets.push_back(set_.data.targets[row]);
    }
    return task;
  }

  void check_nu() const {
    if (pairs_.empty()) return;
    std::vector<double> weights(groups_.size());
    for (std::size_t c = 0; c < groups_.size(); ++c) {
      for (const Index row : groups_[c]) weights[c] += weight(row);
    }
    const auto [lightest, heaviest] = std::minmax_element(weights.begin(), weights.end());
    const double largest = largest_feasible_nu(*lightest, *heaviest);
    if (options_.nu <= largest * (1 + 1e-12)) return;
    throw InputError(fmt::format(
        "specified nu is infeasible: nu is {}, but the sizes of the smallest and the largest class "
        "allow at most {}",
        options_.nu, largest));
  }

  void fit(std::size_t function) {
    const Task task = task_of(pairs_[function]);
    const Machine machine =
        fitter_ ? fitter_(function, task) : fit_machine(task, options_, {}, *set_.gram, runtime_);
    Fitted& fitted = fitted_[function];
    for (std::size_t k = 0; k < task.rows.size(); ++k) {
      if (machine.coefficients[k] == 0) continue;
      fitted.support.push_back(task.rows[k]);
      fitted.coefficients.push_back(machine.coefficients[k]);
    }
    fitted.rho = machine.rho;
    fitted.report = machine.report;
    fitted.outcome = machine.outcome;
    if (options_.probability) calibrate(task, machine, function);
  }

  void calibrate(const Task& task, const Machine& machine, std::size_t function) {
    Fitted& fitted = fitted_[function];
    if (options_.formulation == Formulation::one_class) {
      fitted.density_marks = density_marks(machine.decisions);
      return;
    }
    std::vector<double> decisions = held_out_decisions(
        task, machine, options_, options_.seed * 1000003 + function, *set_.gram, runtime_);
    fitted.calibrated_in_sample = decisions.empty();
    if (decisions.empty()) decisions = machine.decisions;
    // Class weights set the cost of errors; they do not make a class more probable.
    std::vector<double> weights;
    weights.reserve(task.rows.size());
    for (const Index row : task.rows) weights.push_back(set_.row_weight(row));
    fitted.sigmoid = classifier() ? fit_sigmoid(decisions, task.targets, weights)
                                  : Sigmoid{laplace_scale(decisions, task.targets, weights), 0};
  }

  void gather_support_vectors() {
    constexpr Index none = -1;
    std::vector<Index> column_of(set_.data.rows.size(), none);
    for (const Fitted& fitted : fitted_) {
      for (const Index row : fitted.support) column_of[row] = 0;
    }
    std::vector<Index>& support = model_.support_indices;
    for (const std::vector<Index>& group : groups_) {
      const std::size_t before = support.size();
      for (const Index row : group) {
        if (column_of[row] == none) continue;
        column_of[row] = static_cast<Index>(support.size());
        support.push_back(row);
      }
      if (classifier()) model_.support_counts.push_back(support.size() - before);
    }

    const std::size_t rows = classifier() ? groups_.size() - 1 : 1;
    model_.coefficients = {rows, support.size(), std::vector<double>(rows * support.size())};
    for (std::size_t p = 0; p < pairs_.size(); ++p) {
      const Index first_class = classifier() ? set_.class_of[groups_[pairs_[p].first][0]] : 0;
      for (std::size_t k = 0; k < fitted_[p].support.size(); ++k) {
        const Index row = fitted_[p].support[k];
        const bool in_first = classifier() && set_.class_of[row] == first_class;
        model_.coefficients(in_first ? pairs_[p].second - 1 : pairs_[p].first, column_of[row]) =
            fitted_[p].coefficients[k];
      }
    }
  }

  void gather_functions() {
    for (const Fitted& fitted : fitted_) {
      model_.rho.push_back(fitted.rho);
      model_.reports.push_back(fitted.report);
      // Small decision values need predictions that are as much finer as their fit was.
      if (!classifier() && fitted.outcome.tolerance > 0)
        model_.tolerance = fitted.outcome.tolerance;
      if (!options_.probability) continue;
      model_.density_marks = fitted.density_marks;
      if (options_.formulation != Formulation::one_class)
        model_.probability_a.push_back(fitted.sigmoid.a);
      if (classifier()) model_.probability_b.push_back(fitted.sigmoid.b);
    }
  }

  template <class Predicate>
  [[nodiscard]] bool any_fit(Predicate predicate) const {
    return std::any_of(fitted_.begin(), fitted_.end(), predicate);
  }

  void add_warnings() {
    const auto warn = [this](Warning::Kind kind, std::string message) {
      model_.warnings.push_back({kind, std::move(message)});
    };
    if (model_.classes.size() == 1) {
      warn(Warning::Kind::data,
           fmt::format("the training data has only one class, so the model always predicts {}",
                       model_.classes[0]));
    }
    const Fitted* worst = nullptr;
    for (const Fitted& fitted : fitted_) {
      if (fitted.report.converged) continue;
      if (worst == nullptr || fitted.report.kkt_gap > worst->report.kkt_gap) worst = &fitted;
    }
    if (worst != nullptr) warn(Warning::Kind::convergence, shortfall(*worst));
    if (!options_.probability) return;
    if (options_.formulation == Formulation::one_class && model_.density_marks.empty()) {
      warn(Warning::Kind::probability,
           "one-class probabilities need at least 5 inliers and 5 outliers, so the model has none");
    }
    if (any_fit([](const Fitted& fitted) { return fitted.calibrated_in_sample; })) {
      warn(Warning::Kind::probability,
           "there are too few rows to cross-validate, so the probabilities were fitted to the "
           "training rows and may be too confident");
    }
    if (classifier() && any_fit([](const Fitted& fitted) { return fitted.sigmoid.a == 0; })) {
      warn(Warning::Kind::probability,
           "in cross-validation the decision values did not tell two classes apart, so their "
           "probabilities follow the class sizes alone");
    }
  }

  [[nodiscard]] std::string shortfall(const Fitted& fitted) const {
    const std::string gap = fmt::format("with a KKT gap of {:.3g}, for a tolerance of {:.3g}",
                                        fitted.report.kkt_gap, fitted.outcome.tolerance);
    if (fitted.outcome.reason == StopReason::step_limit) {
      return fmt::format(
          "the solver reached its limit of {} iterations {}; raise the limit, or "
          "scale the features",
          options_.max_iterations, gap);
    }
    if (fitted.outcome.reason == StopReason::rounding) {
      return fmt::format(
          "the solver stopped {}, because rounding error in double precision is itself about "
          "{:.1g}; scale and centre the features, lower C, or raise the tolerance",
          gap, fitted.outcome.noise);
    }
    return fmt::format("the solver could make no more progress {}; scale the features, or lower C",
                       gap);
  }

  const TrainingSet& set_;
  const Options& options_;
  MachineFitter fitter_;
  const Runtime& runtime_;
  Groups groups_;
  std::vector<ClassPair> pairs_;
  std::vector<Fitted> fitted_;
  ModelData model_;
};

}  // namespace

ModelData fit_svm(const TrainingSet& set, std::span<const Index> rows, const Options& options,
                  const MachineFitter& fitter, const Runtime& runtime) {
  return SvmTrainer(set, rows, options, fitter, runtime).run();
}

Model train(const Dataset& data, const Options& options, const Context& context) {
  const Runtime runtime(context);
  const TrainingSet set(data, options, runtime);
  ModelData model = fit_svm(set, set.counted_rows, options, {}, runtime);
  model.support_vectors = rows_to_keep(options.kernel, data.rows, model.support_indices);
  model.warnings.insert(model.warnings.begin(), set.warnings.begin(), set.warnings.end());
  return Model(std::move(model));
}

}  // namespace gramian
