#include "table/fit/stand_in.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "data/arrays.h"
#include "table/fit/part_trainer.h"
#include "table/fit/selection_metric.h"

namespace gramian {
namespace {

Options stand_in_options(const TableModelData& model, std::uint64_t seed) {
  Options options = {.kernel = model.machine.kernel(), .class_order = ClassOrder::sorted};
  if (const auto* svm = std::get_if<Model>(&model.machine.model)) {
    options.formulation = svm->data().formulation;
    options.tolerance = svm->data().tolerance;
  } else if (model.task == TableTask::regression) {
    options.formulation = Formulation::epsilon_svr;
  }
  options.c = parameter_of(model, "C").value_or(options.c);
  options.nu = parameter_of(model, "nu").value_or(options.nu);
  options.epsilon = parameter_of(model, "epsilon").value_or(0) / model.target_scale.scale;
  options.approximate.method = model.machine.expansion().approximation();
  options.seed = seed;
  return options;
}

/// A machine that was trained with weights for a rare class has had its boundary moved to even
/// odds, which leaves its sigmoid without a constant.
bool was_balanced_for_rare_class(const Predictor& machine) {
  const auto* svm = std::get_if<Model>(&machine.model);
  return svm != nullptr && svm->data().probability_b == std::vector<double>{0};
}

}  // namespace

std::string fact_of(const TableModelData& model, std::string_view name) {
  for (const auto& [own, value] : model.facts) {
    if (own == name) return value;
  }
  return "";
}

std::optional<double> parameter_of(const TableModelData& model, std::string_view name) {
  for (const auto& [own, value] : model.parameters) {
    if (own == name) return value;
  }
  return {};
}

bool can_have_stand_in(const TableModelData& model) {
  return !model.compression && fact_of(model, "class factors").empty();
}

EncodedProblem problem_for_stand_in(const TableModelData& model, DetailedPlan plan, Rows features) {
  EncodedProblem problem = {model.task, model.machine.kind()};
  problem.data.rows = std::move(features);
  problem.links = plan.links.select(plan.rows);
  if (model.task == TableTask::anomaly) {
    problem.data.weights = gather(plan.weights, plan.rows);
    return problem;
  }
  problem.classes = model.classes.size();
  plan.request.machine = problem.machine;
  plan.request.balance_classes = fact_of(model, "class weight") == "balanced";
  plan.metric = selection_metric(fact_of(model, "metric"), problem.classes);
  problem.data.weights = gather(training_weights(plan), plan.rows);
  problem.data.targets = training_targets(plan, plan.rows);
  if (model.task != TableTask::regression) return problem;
  const TargetScale& scale = model.target_scale;
  for (double& target : problem.data.targets) {
    if (scale.squaring) target = std::sqrt(std::max(target, 0.0));
    target = (target - scale.centre) / scale.scale;
  }
  return problem;
}

Predictor train_stand_in(const TableModelData& model, const EncodedProblem& problem,
                         std::span<const Index> rows, std::uint64_t seed, const Context& context) {
  EncodedProblem part = {problem.task, problem.machine};
  part.data = gather(problem.data, rows);
  part.classes = problem.classes;
  part.links = problem.links.select(rows);
  Options options = stand_in_options(model, seed);
  const std::vector<double>& targets = part.data.targets;
  if (part.classes > 0 && std::set(targets.begin(), targets.end()).size() < part.classes) {
    // The caller will see that classes are missing, and do without it.
    return {model.machine.model};
  }
  if (was_balanced_for_rare_class(model.machine))
    options.class_weights = weights_for_rare_class(part, {}, {.threshold = Threshold()});
  if (model.task == TableTask::anomaly || model.threshold || !options.class_weights.empty())
    return train_machine(part, options, context);
  return learner_of(part.machine).fit(part.data, options, context);
}

}  // namespace gramian
