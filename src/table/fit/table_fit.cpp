#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "data/arrays.h"
#include "data/duplicates.h"
#include "data/row_storage.h"
#include "evaluate/folds.h"
#include "evaluate/metrics.h"
#include "gramian/error.h"
#include "model/warnings.h"
#include "table/fit/encoded_problem.h"
#include "table/fit/fit_plan.h"
#include "table/fit/repeated_rows.h"

namespace gramian {
namespace {

constexpr std::size_t fewest_rows_to_hold_out = 15;
/// A fifth of so few rows would give a very rough score, and five fits cost little.
constexpr std::size_t most_rows_to_rotate = 500;
/// A regression's search costs more, and each row says more about its score.
constexpr std::size_t most_regression_rows_to_rotate = 200;
constexpr std::size_t parts = 5;

/// Some of the table's rows, with all that is learnt from them before any machine.
struct Prepared {
  Encoder encoder;
  EncodedProblem problem;
  double centre = 0;
  double scale = 1;
  SearchSpace space = {};  ///< In the terms of the features and the scaled target.
};

/// Rows that were held out, and what each contender made of them.
struct Checks {
  std::vector<double> truth;
  TablePredictions model;
  std::vector<double> linear;
  std::vector<double> constant;
};

void scale_targets(Prepared& prepared) {
  std::vector<double>& targets = prepared.problem.data.targets;
  const auto [mean, deviation] = moments_of(targets);
  if (!std::isfinite(deviation)) throw InputError("the target's values are too large to scale");
  prepared.centre = mean;
  if (deviation > 0) prepared.scale = deviation;
  for (double& target : targets) target = (target - prepared.centre) / prepared.scale;
  for (double& epsilon : prepared.space.epsilon) epsilon /= prepared.scale;
}

/// The commonest class, the mean, or that every row is normal.
double constant_of(const Prepared& prepared) {
  if (prepared.problem.classes == 0) return prepared.centre;
  const auto groups = prepared.problem.groups();
  const auto commonest = std::ranges::max_element(groups, {}, &std::vector<Index>::size);
  return prepared.problem.data.targets[commonest->front()];
}

/// How many rows must stay with an earlier, equal row in every split. Where they cannot, this warns
/// and gives 0.
std::size_t count_copies(const Prepared& whole, std::vector<Warning>& warnings) {
  const Rows& rows = whole.problem.data.rows;
  const std::vector<Index> originals = first_equal_rows(rows, Runtime({.threads = 1}));
  const std::size_t different = std::set(originals.begin(), originals.end()).size();
  const std::size_t copies = rows.size() - different;
  if (copies == 0 || rows.size() < fewest_rows_to_hold_out) return copies;
  const bool too_few = different < fewest_rows_to_hold_out;
  if (!too_few && !has_every_combination(whole.encoder, rows, different)) return copies;
  warnings.push_back(
      {Warning::Kind::data,
       fmt::format("only {} of the {} rows differ, {}, so repeated rows are on both sides of each "
                   "split; the scores say nothing about rows unlike these",
                   different, rows.size(),
                   too_few ? "which is too few to hold any out"
                           : "and they have every combination of the columns' values")});
  return 0;
}

class TableFitter {
 public:
  TableFitter(const Table& table, const FitRequest& request, const Context& context,
              const FitObserver& observer)
      : table_(table), plan_(plan_fit(table, request)), context_(context), observer_(observer) {}

  TableFit run() {
    if (observer_.on_plan) observer_.on_plan(plan_);
    announce("encoding");
    Prepared whole = prepare(plan_.rows);
    std::vector<Warning> warnings;
    add_warnings(plan_.warnings, warnings);
    copies_ = count_copies(whole, warnings);
    whole.problem.has_copies = copies_ > 0;
    const std::vector<Split> splits = splits_to_check(whole.problem.originals());
    std::optional<Choice> choice;
    for (const Split& split : splits) choice = check(split, splits.size() > 1);
    if (!choice || splits.size() > 1 || plan_.task == TableTask::anomaly) {
      announce("tuning");
      choice = choose(whole);
    }
    announce("training on all rows");
    add_warnings(choice->tuning.warnings, warnings);
    TableModelData model = train_model(whole, choice->chosen);
    add_warnings(model.machine.warnings, warnings);
    TableFit fit = {static_cast<const FitPlan&>(plan_),
                    TableModel(model),
                    std::move(choice->tuning),
                    {},
                    {},
                    std::move(warnings)};
    add_scores(fit);
    model.facts = facts_of(whole, fit);
    fit.model = TableModel(std::move(model));
    return fit;
  }

 private:
  void announce(std::string_view stage) const {
    if (context_.stop.stop_requested()) throw Cancelled();
    if (observer_.on_stage) observer_.on_stage(stage);
  }

  [[nodiscard]] Prepared prepare(std::span<const Index> rows) const {
    const Table part = table_.select(rows);
    Prepared prepared = {fit_encoder(part, plan_.specs),
                         {plan_.task, request_.machine.value_or(MachineKind::svm)}};
    std::vector<Warning> about_own_rows;
    prepared.problem.data.rows = prepared.encoder.encode(part, about_own_rows);
    prepared.problem.has_copies = copies_ > 0;
    prepared.space = request_.space;
    std::vector<Kernel>& kernels = prepared.space.kernels;
    if (kernels.empty()) kernels = {Kernel::parse("rbf")};
    for (Kernel& kernel : kernels) kernel = prepared.encoder.resolve_columns(kernel);
    if (plan_.task == TableTask::anomaly) return prepared;
    prepared.problem.data.targets = gather(plan_.targets, rows);
    prepared.problem.classes = plan_.classes.size();
    if (plan_.task == TableTask::regression) scale_targets(prepared);
    return prepared;
  }

  /// The splits for the held-out scores, as row numbers of the table.
  [[nodiscard]] std::vector<Split> splits_to_check(std::span<const Index> originals) const {
    if (plan_.targets.empty() || plan_.rows.size() < fewest_rows_to_hold_out) return {};
    const std::vector<double> classes = plan_.task == TableTask::regression
                                            ? std::vector<double>()
                                            : gather(plan_.targets, plan_.rows);
    std::vector<Split> splits =
        split_groups(group_rows(plan_.rows.size(), classes), originals, parts, request_.seed);
    const std::size_t most =
        plan_.task == TableTask::regression ? most_regression_rows_to_rotate : most_rows_to_rotate;
    if (plan_.rows.size() > most && !splits.empty()) splits.resize(1);
    for (Split& split : splits) {
      for (Index& row : split.train) row = plan_.rows[row];
      for (Index& row : split.test) row = plan_.rows[row];
      std::erase_if(split.test, [this](Index row) { return std::isnan(plan_.targets[row]); });
    }
    return splits;
  }

  /// With epsilon in the target's units, so that the choice carries over to other rows.
  [[nodiscard]] Choice choose(const Prepared& prepared) const {
    Choice choice = tune_machine(prepared.problem, prepared.space, request_.seed, context_);
    const auto unscale = [&](Trial& trial) {
      double& epsilon = trial.options.epsilon;
      const std::vector<double>& given = prepared.space.epsilon;
      const auto found = std::ranges::find(given, epsilon);
      epsilon = found != given.end() ? request_.space.epsilon[found - given.begin()]
                                     : epsilon * prepared.scale;
    };
    unscale(choice.chosen);
    std::ranges::for_each(choice.tuning.trials, unscale);
    return choice;
  }

  [[nodiscard]] TableModelData train_model(const Prepared& prepared, const Trial& chosen) const {
    Options options = chosen.options;
    // Other rows have other categories and words, so a column's features may have moved.
    options.kernel = prepared.space.kernels[chosen.kernel].with_defaults(chosen.gamma, 1, 3);
    options.epsilon /= prepared.scale;
    for (std::size_t c = 0; c < prepared.problem.classes; ++c) {
      options.class_names[static_cast<double>(c)] = plan_.classes[c];
    }
    return {.task = plan_.task,
            .target = request_.target,
            .classes = plan_.classes,
            .encoder = prepared.encoder,
            .machine = train_machine(prepared.problem, options, context_),
            .parameters = parameters_of(chosen),
            .facts = {},
            .target_scale = {prepared.centre, prepared.scale},
            .normal_label = plan_.normal_label,
            .target_rules = plan_.target_rules};
  }

  [[nodiscard]] NamedValues<double> parameters_of(const Trial& trial) const {
    const Options& options = trial.options;
    const auto uses = [&](Parameter axis) {
      return learner_of(request_.machine.value_or(MachineKind::svm))
          .uses(axis, options.formulation);
    };
    NamedValues<double> parameters;
    if (uses(c_axis)) parameters.emplace_back("C", options.c);
    if (trial.gamma > 0) parameters.emplace_back("gamma", trial.gamma);
    if (uses(nu_axis)) parameters.emplace_back("nu", options.nu);
    if (uses(epsilon_axis)) parameters.emplace_back("epsilon", options.epsilon);
    return parameters;
  }

  /// Fits a model from nothing on the split's training rows, and notes its answers for the others.
  std::optional<Choice> check(const Split& split, bool one_of_several) {
    announce(one_of_several ? "scoring on held-out rows" : "tuning");
    if (split.test.empty()) return {};
    Prepared prepared;
    try {
      prepared = prepare(split.train);
    } catch (const InputError&) {
      return {};  // All rows could be prepared, so these lack the few in which a column varies.
    }
    Choice choice = choose(prepared);
    announce("scoring on held-out rows");
    std::vector<Warning> about_a_trial_run;
    const TableModelData model = train_model(prepared, choice.chosen);
    const Rows rows = prepared.encoder.encode(table_.select(split.test), about_a_trial_run);
    const TablePredictions predicted = model.predict_encoded(rows, context_);
    append(gather(plan_.targets, split.test), checks_.truth);
    append(predicted.values, checks_.model.values);
    append(predicted.probabilities, checks_.model.probabilities);
    checks_.constant.resize(checks_.truth.size(), constant_of(prepared));
    if (plan_.task == TableTask::anomaly) return choice;
    if (!one_of_several) announce("fitting the baselines");
    for (const double value : predict_linear(prepared.problem, rows, request_.seed, context_))
      checks_.linear.push_back(prepared.centre + prepared.scale * value);
    return choice;
  }

  void add_scores(TableFit& fit) const {
    const auto warn = [&](std::string message) {
      fit.warnings.push_back({Warning::Kind::data, std::move(message)});
    };
    const std::vector<double>& truth = checks_.truth;
    if (truth.empty()) {
      if (!plan_.targets.empty()) warn("there are too few rows to hold any out for a score");
      return;
    }
    fit.held_out = evaluate_predictions(plan_.task, truth, checks_.model);
    const auto& [name, score] = fit.held_out->scores[0];
    const Metric first = metrics_for(plan_.task != TableTask::regression)[0];
    if (name != first.name) return;
    const double constant = first.score({truth, checks_.constant});
    if (!checks_.linear.empty())
      fit.baselines.emplace_back("linear", first.score({truth, checks_.linear}));
    fit.baselines.emplace_back("constant", constant);
    if (plan_.task != TableTask::anomaly && score <= constant) {
      warn(fmt::format("on held-out rows the model's {} is no better than a constant's", name));
    }
  }

  [[nodiscard]] NamedValues<std::string> facts_of(const Prepared& whole,
                                                  const TableFit& fit) const {
    NamedValues<std::string> facts;
    facts.emplace_back("training rows", std::to_string(plan_.rows.size()));
    if (copies_ > 0) facts.emplace_back("repeated rows", std::to_string(copies_));
    facts.emplace_back("seed", std::to_string(request_.seed));
    if (plan_.task == TableTask::anomaly) {
      const auto flags = fit.model.data().predict_encoded(whole.problem.data.rows, context_).values;
      facts.emplace_back("training rows flagged", std::to_string(std::ranges::count(flags, 1.0)));
    }
    if (!fit.held_out) return facts;
    facts.emplace_back("held-out rows", std::to_string(fit.held_out->truth.size()));
    for (const auto& [name, score] : fit.held_out->scores)
      facts.emplace_back("held-out " + name, format_score(score));
    for (const auto& [name, score] : fit.baselines)
      facts.emplace_back(name + " baseline", format_score(score));
    return facts;
  }

  static std::string format_score(double score) {
    const bool near_one = std::abs(score) >= 0.01 && std::abs(score) < 10;
    return near_one ? fmt::format("{:.4f}", score) : fmt::format("{:.6g}", score);
  }

  const Table& table_;
  const DetailedPlan plan_;
  const FitRequest& request_ = plan_.request;
  const Context& context_;
  const FitObserver& observer_;
  std::size_t copies_ = 0;
  Checks checks_;
};

}  // namespace

TableFit fit_table(const Table& table, const FitRequest& request, const Context& context,
                   const FitObserver& observer) {
  return TableFitter(table, request, context, observer).run();
}

}  // namespace gramian
