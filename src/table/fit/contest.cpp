#include "table/fit/contest.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "data/arrays.h"
#include "gramian/error.h"
#include "table/fit/learned_model.h"
#include "table/fit/selection_metric.h"

namespace gramian {
namespace {

constexpr std::size_t fewest_rows_for_a_contest = 30;
/// The learned kernel's machine solves for every class at once.
constexpr std::size_t most_classes_to_learn_for = 100;
constexpr std::size_t contest_folds = 3;
constexpr std::size_t most_contest_training_rows = 2000;
constexpr std::size_t most_validation_rows = 4000;
/// Further folds are used until there are so many.
constexpr std::size_t enough_validation_rows = 400;

constexpr const char* learned_name = "learned kernel";

/// The learned kernel's exact machine keeps every row, and its time grows with rows² × classes.
/// Beyond this it is far slower than the SVM.
std::size_t most_rows_to_learn_unasked(std::size_t classes) {
  const double pairs = std::max(static_cast<double>(classes) / 2, 1.0);
  return 1000 * static_cast<std::size_t>(60 / std::sqrt(pairs));
}

/// Why the learned kernel cannot be used, if it cannot.
std::optional<std::string> obstacle_for(const PartTrainer& trainer) {
  const Prepared& whole = trainer.whole();
  if (whole.problem.classes > most_classes_to_learn_for)
    return fmt::format("there are over {} classes", most_classes_to_learn_for);
  return learned_kernel_obstacle(whole.encoder);
}

/// What each contender made of the same validation rows.
struct Validation {
  std::vector<Index> rows;
  TablePredictions learned;
  TablePredictions svm;
  std::optional<Choice> search;
};

/// Each fold is added whole or not at all, so that a deadline leaves a fair contest.
void validate(const PartTrainer& trainer, const Prepared& part, Validation& validation,
              const Context& context) {
  for (const Split& split : trainer.splits(part.rows, contest_folds)) {
    if (validation.rows.size() >= enough_validation_rows) return;
    const auto fold = trainer.prepare(trainer.sample(split.train, most_contest_training_rows));
    if (!fold) continue;
    const std::vector<Index> rows = trainer.sample(split.test, most_validation_rows);
    // One fold's training rows are another's validation rows, so each has a search of its own.
    const Choice search = trainer.tune(*fold, true, {}, context);
    if (!validation.search) validation.search = search;
    const TablePredictions svm =
        trainer.predict(trainer.train(*fold, search.chosen, context), rows, context);
    const TablePredictions learned =
        trainer.predict(trainer.train_learned(*fold, {}, context), rows, context);
    append(rows, validation.rows);
    append(svm, validation.svm);
    append(learned, validation.learned);
  }
}

/// The learned kernel usually wins on tables, and a validation score is noisy. So the support
/// vector machine must lead by more than a standard error.
void judge(const PartTrainer& trainer, const Validation& validation, Recipe& recipe) {
  const Metric& metric = trainer.plan().metric;
  const std::vector<double> truth = gather(trainer.plan().targets, validation.rows);
  const std::vector<double> weights = trainer.weights(validation.rows);
  const auto compare = [&](const TablePredictions& predicted) {
    return Comparison{truth, predicted.values, weights, &predicted.probabilities};
  };
  const Comparison learned = compare(validation.learned);
  const Comparison svm = compare(validation.svm);
  const Lead lead = lead_of(metric, svm, learned, trainer.blocks(validation.rows));
  MachineChoice& choice = recipe.choice;
  choice.rows = truth.size();
  choice.scores = {{learned_name, metric.score(learned)}, {"svm", metric.score(svm)}};
  recipe.is_learned = std::isnan(lead.size) || lead.size <= lead.error;
  recipe.validation_rows = validation.rows;
  recipe.validation_values = (recipe.is_learned ? validation.learned : validation.svm).values;
  const std::string of_learned = format_score(choice.scores[0].second);
  const std::string of_svm = format_score(choice.scores[1].second);
  std::string verdict;
  if (std::isnan(lead.size)) {
    verdict = "is not defined, and the learned kernel usually wins";
  } else if (lead.size < 0) {
    verdict = fmt::format("is {}, against {} for the tuned SVM", of_learned, of_svm);
  } else if (recipe.is_learned) {
    verdict = fmt::format("is {}, and the tuned SVM's {} is not better by over a standard error",
                          of_learned, of_svm);
  } else {
    verdict = fmt::format("is {}, which beats the learned kernel's {} by over a standard error",
                          of_svm, of_learned);
  }
  choice.reason = fmt::format("its {} on {} validation rows {}", metric.name, choice.rows, verdict);
}

void hold_contest(const PartTrainer& trainer, const Prepared& part, Deadline deadline,
                  const Context& context, Recipe& recipe) {
  Validation validation;
  const bool finished = deadline.attempt(
      context, [&](const Context& timed) { validate(trainer, part, validation, timed); });
  if (!finished) recipe.cuts.emplace_back("the comparison of machines");
  if (validation.search) recipe.tuned = *validation.search;
  if (!validation.rows.empty()) {
    judge(trainer, validation, recipe);
    return;
  }
  recipe.is_learned = !finished;
  recipe.choice.reason = finished ? "no rows could be set aside to compare machines on"
                                  : "there was no time to compare machines, and it usually wins";
}

/// Why there is no contest, if there is none.
std::optional<std::string> reason_without_contest(const PartTrainer& trainer,
                                                  const Prepared& part) {
  const DetailedPlan& plan = trainer.plan();
  if (plan.task == TableTask::anomaly) return "only the one-class SVM finds anomalies";
  if (plan.request.machine) return "as given";
  if (plan.names_machine()) return "a kernel or a parameter was given";
  if (const auto obstacle = obstacle_for(trainer)) {
    const std::string cause = "the learned kernel does not suit this table: " + *obstacle;
    if (plan.request.learn_kernel) throw InputError(cause + "; use --machine svm");
    return cause;
  }
  if (plan.request.learn_kernel) return "as given";
  const std::size_t most_rows = most_rows_to_learn_unasked(plan.classes.size());
  if (plan.rows.size() > most_rows && plan.forbids_approximation() && !plan.request.time_limit) {
    return fmt::format(
        "the exact learned kernel is slow on over {} rows; --approximate, --machine learned or "
        "--time-limit lets it be used",
        most_rows);
  }
  if (part.rows.size() < fewest_rows_for_a_contest)
    return "there are too few rows to compare machines on";
  return {};
}

}  // namespace

Recipe choose_recipe(const PartTrainer& trainer, const Prepared& part, Deadline deadline,
                     ApproximationSwitch& approximation, FitProgress& progress, double share) {
  const DetailedPlan& plan = trainer.plan();
  Recipe recipe = {.is_learned = plan.request.learn_kernel};
  if (plan.task != TableTask::anomaly) {
    recipe.choice.metric = plan.metric.name;
    recipe.choice.search_score = search_score_name(plan.metric);
  }
  if (const auto reason = reason_without_contest(trainer, part)) {
    recipe.choice.reason = *reason;
  } else {
    progress.begin("comparing machines", share / 2);
    // The rest of the time is for tuning the winner.
    hold_contest(trainer, part, deadline.share(0.6), progress.context(), recipe);
  }
  recipe.choice.winner = recipe.is_learned ? learned_name : name_of(plan.machine());
  recipe.approximation = approximation.decide(part, recipe, progress);
  if (recipe.is_learned) return recipe;
  progress.begin("tuning", share);
  Choice tuned = trainer.tune(part, false, deadline, progress.context(), recipe.approximation);
  if (tuned.was_cut || tuned.lacks_larger_samples)
    recipe.cuts.emplace_back("the search for parameters");
  // The brief search of the contest is better than a part of the full one.
  if (!tuned.was_cut || recipe.tuned.tuning.trials.empty()) recipe.tuned = std::move(tuned);
  return recipe;
}

}  // namespace gramian
