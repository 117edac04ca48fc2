#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "model/warnings.h"
#include "table/fit/anomaly_boundary.h"
#include "table/fit/calibration_folds.h"
#include "table/fit/contest.h"
#include "table/fit/fit_facts.h"
#include "table/fit/held_out_scores.h"
#include "table/fit/repeated_rows.h"
#include "table/fit/time_cuts.h"
#include "table/fit/timed_training.h"

namespace gramian {
namespace {

/// A fifth of so few rows would give a very rough score, and five fits cost little.
constexpr std::size_t most_rows_to_rotate = 500;
/// A regression's search costs more, and each row says more about its score.
constexpr std::size_t most_regression_rows_to_rotate = 200;
constexpr std::size_t parts = 5;
/// A model that there was no time to train on all its rows is scored on no more than so many.
constexpr std::size_t most_rows_to_score_in_haste = 5000;
/// The share of a time limit that may go to choosing a machine and its parameters.
constexpr double time_to_choose = 0.4;

/// The splits for the held-out scores and the calibration.
std::vector<Split> outer_splits(const PartTrainer& trainer) {
  const DetailedPlan& plan = trainer.plan();
  if (plan.targets.empty() || plan.rows.size() < fewest_rows_to_hold_out) return {};
  std::vector<Split> splits =
      trainer.splits(plan.rows, plan.links.times.empty() ? parts : parts - 1);
  for (Split& split : splits) split.test = trainer.sample(split.test, most_held_out_rows);
  return splits;
}

/// Those of the splits that give the held-out scores.
std::span<const Split> splits_to_check(const DetailedPlan& plan, std::span<const Split> splits) {
  // Of five periods only the last is tested, since the others have too little before them.
  const bool by_time = !plan.links.times.empty();
  const std::size_t most =
      plan.task == TableTask::regression ? most_regression_rows_to_rotate : most_rows_to_rotate;
  return (by_time || plan.rows.size() > most) && !splits.empty() ? splits.first(1) : splits;
}

class TableFitter {
 public:
  TableFitter(const PartTrainer& trainer, Deadline deadline, FitProgress& progress)
      : trainer_(trainer),
        deadline_(deadline),
        progress_(progress),
        approximation_(trainer, deadline),
        scores_(trainer),
        calibration_(trainer) {}

  TableFit run(std::vector<Warning> warnings) {
    Recipe recipe = check_and_choose();
    progress_.begin("training on all rows", 0.9);
    TrainedModel trained = train(trainer_.whole(), recipe, std::move(fallback_), deadline_);
    recipe.approximation = approximation_.follow(trained.model.machine);
    for (const std::string& what : recipe.cuts) cuts_.note(what);
    if (trained.was_hurried) cuts_.note("the learning of the kernel");
    note_samples(trained.rows);
    if (plan_.task != TableTask::anomaly) {
      progress_.begin("calibrating", 1);
      if (!calibration_.complete(splits_, recipe, deadline_, context_))
        cuts_.note("the calibration");
      trained.model.calibration = calibration_.calibrate(trained.model, context_);
    }
    if (!recipe.is_learned) add_warnings(recipe.tuned.tuning.warnings, warnings);
    add_warnings(trained.model.machine.warnings, warnings);
    if (!approximation_.reason().empty()) {
      warnings.push_back(
          {Warning::Kind::data,
           fmt::format("{}, so the model was trained approximately, by the method {}; "
                       "--approximate=no forbids that",
                       approximation_.reason(),
                       name_of(trained.model.machine.expansion().approximation()))});
    }
    const std::string cuts = cuts_.text();
    if (!cuts.empty())
      warnings.push_back({Warning::Kind::data, "the time limit cut short " + cuts});
    TableFit fit = {static_cast<const FitPlan&>(plan_),
                    TableModel(trained.model),
                    recipe.tuned.tuning,
                    {},
                    {},
                    std::move(warnings),
                    recipe.choice};
    scores_.write(fit, calibration_, context_);
    trained.model.facts =
        facts_of(trainer_, fit, trained.rows, cuts, approximation_.reason(), context_);
    fit.model = TableModel(std::move(trained.model));
    return fit;
  }

 private:
  TrainedModel train(const Prepared& part, const Recipe& recipe, std::optional<TrainedModel> so_far,
                     Deadline deadline) {
    if (plan_.task != TableTask::anomaly)
      return train_in_time(trainer_, part, recipe, std::move(so_far), deadline, context_);
    TrainedModel trained =
        train_detector(trainer_, part, recipe, std::move(so_far), deadline, context_);
    if (trained.lacks_folds) cuts_.note("the calibration");
    return trained;
  }

  /// Scores the whole procedure on held-out rows, and gives the recipe for the final model.
  Recipe check_and_choose() {
    const std::span<const Split> splits = splits_to_check(plan_, splits_);
    const bool rotates = splits.size() > 1;
    const Deadline for_rotation = deadline_.share(0.5);
    std::optional<Recipe> recipe;
    for (std::size_t k = 0; k < splits.size(); ++k) {
      if (recipe && for_rotation.has_passed()) {
        cuts_.note("the scoring",
                   fmt::format("The scores come from {} of {} folds", k, splits.size()));
        break;
      }
      const double share = rotates ? 1 / static_cast<double>(splits.size() + 1 - k) : 0.7;
      const auto part = trainer_.prepare(splits[k].train);
      if (!part) continue;
      recipe = check(*part, k, share);
      if (rotates && !recipe->cuts.empty()) cuts_.note("the choice of the models that were scored");
    }
    if (recipe && !rotates && plan_.task != TableTask::anomaly) return *recipe;
    Recipe on_all = choose_recipe(trainer_, trainer_.whole(), deadline_.share(time_to_choose),
                                  approximation_, progress_, 0.5);
    if (recipe && on_all.cuts.size() > recipe->cuts.size()) {
      cuts_.note("the choice on all rows");
      return *recipe;
    }
    // The scored model can stand in for the final one only if the choice describes it too.
    if (recipe && rotates && !(recipe->is_learned && on_all.is_learned)) fallback_.reset();
    return on_all;
  }

  /// Fits a model from nothing on the part, and notes its answers for the held-out rows.
  Recipe check(const Prepared& part, std::size_t split, double share) {
    std::vector<Index> held_out = splits_[split].test;
    Recipe recipe = choose_recipe(trainer_, part, deadline_.share(time_to_choose), approximation_,
                                  progress_, share / 2);
    progress_.begin("scoring on held-out rows", share / 2);
    TrainedModel trained = train(part, recipe, {}, deadline_.share(0.9));
    if (trained.was_hurried) cuts_.note("the learning of the kernel");
    if (trained.rows < part.rows.size()) {
      scored_sample_ = trained.rows;
      held_out = trainer_.sample(held_out, most_rows_to_score_in_haste);
    } else {
      recipe.approximation = approximation_.follow(trained.model.machine);
    }
    calibration_.add(split, recipe, held_out, scores_.add(part, trained.model, held_out, context_));
    fallback_.reset();
    if (deadline_.time() && trained.model.classes == plan_.classes) fallback_ = std::move(trained);
    if (plan_.task == TableTask::anomaly) return recipe;
    progress_.begin("fitting the baselines", share / 20);
    if (!scores_.add_linear(part, held_out, deadline_.share(0.2), context_))
      cuts_.note("the linear baseline");
    return recipe;
  }

  /// Says so if the final model, which has these rows, or the scored one was trained on a sample.
  void note_samples(std::size_t rows) {
    const std::size_t all = plan_.rows.size();
    if (rows == all && !scored_sample_) return;
    std::string effect = fmt::format("The model was trained on {} of {} rows", rows, all);
    if (scored_sample_ && *scored_sample_ != rows)
      effect += fmt::format(", and its scores are those of a model of {} rows", *scored_sample_);
    cuts_.note("the training", effect);
  }

  const PartTrainer& trainer_;
  const DetailedPlan& plan_ = trainer_.plan();
  const Deadline deadline_;
  FitProgress& progress_;
  const Context& context_ = progress_.context();
  const std::vector<Split> splits_ = outer_splits(trainer_);
  ApproximationSwitch approximation_;
  HeldOutScores scores_;
  CalibrationFolds calibration_;
  /// The model that was scored, which is the result if there is no time for a larger one.
  std::optional<TrainedModel> fallback_;
  /// The rows of the last model that was scored, if it had to do with a sample.
  std::optional<std::size_t> scored_sample_;
  TimeCuts cuts_;
};

}  // namespace

TableFit fit_table(const Table& table, const FitRequest& request, const Context& context,
                   const FitObserver& observer) {
  const Deadline deadline = Deadline::after(request.time_limit);
  const DetailedPlan plan = plan_fit(table, request);
  if (observer.on_plan) observer.on_plan(plan);
  FitProgress progress(context, observer);
  progress.begin("encoding", 0.02);
  std::vector<Warning> warnings;
  add_warnings(plan.warnings, warnings);
  const PartTrainer trainer(table, plan, warnings, context);
  return TableFitter(trainer, deadline, progress).run(std::move(warnings));
}

}  // namespace gramian
