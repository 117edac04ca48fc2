#include <fmt/format.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <utility>

#include "data/arrays.h"
#include "gramian/error.h"
#include "gramian/linear.h"
#include "learn/training_set.h"
#include "solver/linear/linear_methods.h"
#include "solver/linear/linear_policy.h"

namespace gramian {
namespace {

bool is_linear_regression(LinearLoss loss) {
  return loss == LinearLoss::epsilon_insensitive || loss == LinearLoss::squared_epsilon_insensitive;
}

/// The options that mean the same for an SVM are checked with the data, as an SVM's are.
CheckedData check_linear(const Dataset& data, const LinearOptions& options) {
  if (options.penalty == LinearPenalty::l1 && options.loss != LinearLoss::squared_hinge) {
    throw InputError("the L1 penalty requires the squared hinge loss");
  }
  if (std::isinf(options.c)) throw InputError("C must be finite for a linear model");
  if (!(options.intercept_scaling >= 0 && std::isfinite(options.intercept_scaling))) {
    throw InputError("the intercept scaling must be finite and not negative");
  }
  if (options.max_iterations < 0) throw InputError("the limit on iterations must not be negative");
  if (data.rows.is_text()) throw InputError("a linear model takes rows of numbers, not strings");
  // As regression, the labels are not sorted into classes, whose number is limited for an SVM.
  Options shared = {.formulation = Formulation::epsilon_svr, .kernel = Kernel::linear()};
  shared.c = options.c;
  shared.epsilon = options.epsilon;
  shared.tolerance = options.tolerance;
  shared.class_weights = options.class_weights;
  CheckedData checked(data, shared);
  if (data.rows.columns() == 0) throw InputError("a linear model needs at least one feature");
  return checked;
}

class LinearTrainer {
 public:
  LinearTrainer(const CheckedData& set, const LinearOptions& options, const Runtime& runtime)
      : options_(options),
        runtime_(runtime),
        rows_(set.data.rows, set.counted_rows, options.intercept_scaling, Centring::forbidden,
              runtime),
        targets_(gather(set.data.targets, set.counted_rows)) {
    // The methods form squares and sums of these.
    if (!(std::ranges::max(rows_.squared_norms()) + rows_.constant() * rows_.constant() < 1e150)) {
      throw InputError("overflow: the squared length of a row is past 1e150; scale the features");
    }
    for (const Index row : set.counted_rows) costs_.push_back(options.c * set.row_weight(row));
    if (!is_linear_regression(options.loss)) find_classes(set.data.targets);
    const std::size_t functions = model_.classes.size() > 2 ? model_.classes.size() : 1;
    model_.weights = zeros(functions, set.data.rows.columns());
    model_.intercepts.resize(functions);
  }

  LinearModel run() {
    const std::size_t functions = model_.intercepts.size();
    const bool jointly = options_.loss == LinearLoss::crammer_singer && functions > 1;
    std::vector<LinearFit> fits(jointly ? 1 : functions);
    runtime_.add_problems(fits.size());
    runtime_.for_each_job(fits.size(), fits.size(), [&](std::size_t f) {
      fits[f] = jointly ? fit_jointly() : fit_function(f);
      keep_weights(std::exchange(fits[f].weights, {}), f);
      runtime_.finish_problem();
    });
    for (const LinearFit& fit : fits) {
      if (!std::isfinite(fit.duality_gap)) {
        throw InputError(
            "overflow: the objective does not fit a double; scale the features and the targets, or "
            "lower C");
      }
      model_.iterations = std::max(model_.iterations, fit.iterations);
      // No objective is negative, so none is above its optimum by more than all of itself.
      model_.duality_gap = std::max(model_.duality_gap, std::min(fit.duality_gap, 1.0));
    }
    if (model_.duality_gap > options_.tolerance) warn_of_gap();
    return std::move(model_);
  }

 private:
  void find_classes(std::vector<double> labels) {
    if (std::ranges::count(targets_, targets_.front()) == std::ssize(targets_)) {
      throw InputError(
          "a classifier needs at least two classes, but the rows that count have 1 class");
    }
    std::ranges::sort(labels);
    model_.classes.assign(labels.begin(), std::unique(labels.begin(), labels.end()));
    class_factors_.assign(model_.classes.size(), 1);
    for (const auto& [label, factor] : options_.class_weights) {
      if (std::ranges::binary_search(model_.classes, label)) {
        class_factors_[class_of(label)] = factor;
        continue;
      }
      model_.warnings.push_back(
          {Warning::Kind::data,
           fmt::format("class label {} specified in weight is not found", label)});
    }
    for (const double target : targets_) labels_.push_back(class_of(target));
  }

  [[nodiscard]] Index class_of(double label) const {
    return static_cast<Index>(std::ranges::lower_bound(model_.classes, label) -
                              model_.classes.begin());
  }

  [[nodiscard]] LinearGoal goal(std::size_t function) const {
    // A smaller gap than this is only rounding, which could go on changing until the limit.
    const double tolerance = std::max(options_.tolerance, 4 * DBL_EPSILON);
    return {linear_policy::aim_share * tolerance, linear_policy::enough_share * tolerance,
            options_.max_iterations, options_.seed + function};
  }

  [[nodiscard]] LinearFit fit_function(std::size_t function) const {
    const LinearLoss loss = options_.loss;
    const bool regression = is_linear_regression(loss);
    LinearProblem problem = {.rows = rows_,
                             .squared = loss == LinearLoss::squared_hinge ||
                                        loss == LinearLoss::squared_epsilon_insensitive,
                             .epsilon = regression ? options_.epsilon : 0};
    const bool pair = model_.classes.size() == 2;
    // Crammer and Singer's two functions are opposite, and their difference has twice the cost.
    const double factor = loss == LinearLoss::crammer_singer ? 2 : 1;
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      if (regression) {
        problem.add(targets_[i], costs_[i], false);
        continue;
      }
      const bool own = static_cast<std::size_t>(labels_[i]) == (pair ? 1 : function);
      const double weight = own || pair ? class_factors_[labels_[i]] : 1;
      problem.add(own ? 1 : -1, factor * weight * costs_[i], true);
    }
    const auto fit = options_.penalty == LinearPenalty::l1 ? fit_l1 : fit_l2;
    return fit(problem, goal(function), runtime_);
  }

  [[nodiscard]] LinearFit fit_jointly() const {
    std::vector<double> costs = costs_;
    for (std::size_t i = 0; i < costs.size(); ++i) costs[i] *= class_factors_[labels_[i]];
    return fit_crammer_singer(rows_, labels_, model_.classes.size(), costs, goal(0), runtime_);
  }

  /// `weights` are those of one or more functions, from `first` on.
  void keep_weights(const std::vector<double>& weights, std::size_t first) {
    const std::size_t width = rows_.width();
    for (std::size_t f = 0; f < weights.size() / width; ++f) {
      for (std::size_t j = 0; j + 1 < width; ++j) {
        model_.weights(first + f, rows_.source_column(j)) = weights[f * width + j];
      }
      model_.intercepts[first + f] = rows_.constant() * weights[(f + 1) * width - 1];
    }
  }

  void warn_of_gap() {
    const char* cause = model_.iterations == options_.max_iterations
                            ? "the limit on iterations was reached; raise it, scale the features"
                            : "double precision resolves no more; raise the tolerance, scale the "
                              "features";
    model_.warnings.push_back(
        {Warning::Kind::convergence,
         fmt::format("the duality gap is {:.3g} of the objective, above the tolerance of {:g}, "
                     "because {}, or lower C",
                     model_.duality_gap, options_.tolerance, cause)});
  }

  const LinearOptions& options_;
  const Runtime& runtime_;
  FeatureTable rows_;
  std::vector<double> targets_;
  std::vector<double> costs_;  ///< Without the factors of the classes.
  std::vector<Index> labels_;  ///< The position of each row's class.
  std::vector<double> class_factors_;
  LinearModel model_;
};

}  // namespace

LinearModel train_linear(const Dataset& data, const LinearOptions& options,
                         const Context& context) {
  const Runtime runtime(context);
  return LinearTrainer(check_linear(data, options), options, runtime).run();
}

}  // namespace gramian
