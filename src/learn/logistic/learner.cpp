#include "learn/learner.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "data/arrays.h"
#include "gramian/error.h"
#include "learn/logistic/logistic_solver.h"
#include "model/votes.h"

namespace gramian {
namespace {

/// Searches pass tolerances that are meant for the gap of a support vector machine.
constexpr double loosest_logistic_tolerance = 0.01;

void check_classifies(const Options& options) {
  if (!is_classifier(options.formulation))
    throw InputError("logistic regression needs classes, and cannot fit numbers");
}

class LogisticLearner final : public Learner {
 public:
  [[nodiscard]] LearnerTraits traits() const override {
    return {.name = "logistic", .fits_numbers = false};
  }

  [[nodiscard]] bool uses(Parameter parameter, Formulation /*formulation*/) const override {
    return parameter == c_axis;
  }

  [[nodiscard]] Predictor fit(const Dataset& data, const Options& options,
                              const Context& context) const override {
    check_classifies(options);
    const LogisticModel model =
        train_logistic(data,
                       {.kernel = options.kernel,
                        .c = options.c,
                        .class_weights = options.class_weights,
                        .tolerance = std::min(options.tolerance, loosest_logistic_tolerance),
                        .approximate = options.approximate,
                        .seed = options.seed},
                       context);
    return {model, model.classes, {}, model.warnings};
  }

  [[nodiscard]] SplitFitter split_fitter(const TrainingSet& set, Split split,
                                         const Options& /*options*/, Rigour rigour,
                                         const Runtime& runtime) const override {
    // The solver is made in the first call, since only a call may find that there is no model.
    return [&set, &runtime, rigour, split = std::move(split),
            solver = std::shared_ptr<LogisticSolver>()](const Options& options) mutable {
      check_classifies(options);
      if (!solver) {
        solver = std::make_shared<LogisticSolver>(
            *set.gram, LogisticTargets(set.data, split.train, options.class_weights),
            fold_budget(set, runtime), runtime);
      }
      LogisticReport report = solver->solve(
          options.c,
          {.tolerance = std::min(options.tolerance, loosest_logistic_tolerance), .rigour = rigour});
      const std::vector<double>& classes = solver->targets().classes;
      HeldOut held_out = {.classes = classes,
                          .decision_values = solver->scores(split.test),
                          .warnings = std::move(report.warnings)};
      held_out.predictions = gather(classes, leading_classes(held_out.decision_values));
      return held_out;
    };
  }
};

constexpr LogisticLearner the_logistic_learner;

}  // namespace

const Learner& logistic_learner() { return the_logistic_learner; }

}  // namespace gramian
