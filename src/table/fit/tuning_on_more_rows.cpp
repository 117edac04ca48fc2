#include <algorithm>
#include <utility>

#include "data/arrays.h"
#include "table/fit/encoded_problem.h"

namespace gramian {
namespace {

/// Each sample has this many times the rows of the last.
constexpr std::size_t tuning_sample_growth = 6;
/// One of so many folds is held out.
constexpr std::size_t folds_of_large_sample = 5;
constexpr double gamma_step = 2;
constexpr double c_step = 4;
constexpr int most_steps_per_sample = 4;
/// A more flexible model is slower, so it must close this share of the gap to a perfect score of 1.
constexpr double least_relative_gain = 0.01;

/// Scores approximate fits on one split of a sample. One is enough, since it tests so many rows.
class HoldOutScorer {
 public:
  /// The sample must outlive this.
  HoldOutScorer(const EncodedProblem& sample, Split split, const Options& options,
                const TuningRules& rules)
      : sample_(sample),
        split_(std::move(split)),
        approximation_(rules.approximation),
        scorer_(split_scorer(sample, options, rules)),
        train_(gather(sample.data, split_.train)),
        test_(gather(sample.data, split_.test)) {}

  [[nodiscard]] Trial scored(Trial trial, const Context& context) const {
    Options options = trial.options;
    options.approximate = approximation_;
    const Predictor trained = learner_of(sample_.machine).fit(train_, options, context);
    Predictions made = trained.evaluate(test_.rows, {.decision_values = true}, context);
    const HeldOut held_out = {
        {}, std::move(made.labels), trained.classes, std::move(made.decision_values)};
    const Comparison rows = {test_.targets, held_out.predictions, test_.weights};
    if (scorer_) {
      trial.score = scorer_(split_, held_out);
    } else {
      trial.score = sample_.classes > 0 ? accuracy(rows) : r_squared(rows, 1);
    }
    trial.fold_scores = {trial.score};
    trial.rows = sample_.data.rows.size();
    return trial;
  }

 private:
  const EncodedProblem& sample_;
  Split split_;
  Approximation approximation_;
  SplitScorer scorer_;
  Dataset train_;
  Dataset test_;
};

/// The parameters that the user has left to the search, of those that more rows may raise.
std::vector<Parameter> axes_to_raise(MachineKind machine, const SearchSpace& space,
                                     const Trial& trial) {
  std::vector<Parameter> axes;
  if (trial.gamma > 0 && space.gamma.empty()) axes.push_back(gamma_axis);
  if (space.c.empty() && learner_of(machine).uses(c_axis, trial.options.formulation))
    axes.push_back(c_axis);
  return axes;
}

Trial raised(Trial trial, Parameter axis, const SearchSpace& space) {
  if (axis == c_axis) {
    trial.options.c *= c_step;
    return trial;
  }
  trial.gamma *= gamma_step;
  trial.options.kernel = space.kernels[trial.kernel].with_defaults(trial.gamma, 1, 3);
  return trial;
}

/// Lists each candidate once, with its score on the most rows that it has had. Gives its place.
std::size_t note_trial(const Trial& trial, std::vector<Trial>& trials) {
  const auto same = std::ranges::find_if(trials, [&trial](const Trial& old) {
    return old.kernel == trial.kernel && old.gamma == trial.gamma &&
           old.options.c == trial.options.c && old.options.epsilon == trial.options.epsilon &&
           old.options.nu == trial.options.nu;
  });
  const auto place = static_cast<std::size_t>(same - trials.begin());
  trials.resize(std::max(trials.size(), place + 1));
  trials[place] = trial;
  return place;
}

/// Says whether the choice has moved.
bool raise_while_better(const HoldOutScorer& scorer, std::span<const Parameter> axes,
                        const SearchSpace& space, Choice& choice, const Context& context) {
  choice.chosen = scorer.scored(choice.chosen, context);
  const std::size_t start = choice.tuning.best = note_trial(choice.chosen, choice.tuning.trials);
  for (const Parameter axis : axes) {
    for (int step = 0; step < most_steps_per_sample; ++step) {
      const Trial next = scorer.scored(raised(choice.chosen, axis, space), context);
      const std::size_t place = note_trial(next, choice.tuning.trials);
      const bool gains =
          next.score - choice.chosen.score > least_relative_gain * (1 - choice.chosen.score);
      if (!gains) break;
      choice.chosen = next;
      choice.tuning.best = place;
    }
  }
  return choice.tuning.best != start;
}

}  // namespace

void tune_on_more_rows(const EncodedProblem& problem, const SearchSpace& space,
                       const TuningRules& rules, std::size_t searched_rows, Choice& choice,
                       const Context& context) {
  const std::vector<Parameter> axes = axes_to_raise(problem.machine, space, choice.chosen);
  bool has_moved = !axes.empty();
  // Under twice the rows would choose much the same.
  for (std::size_t rows = searched_rows;
       has_moved && !choice.lacks_larger_samples && 2 * rows <= problem.data.rows.size();) {
    rows *= tuning_sample_growth;
    const EncodedProblem sample = problem.sample(rows, rules.seed);
    const std::vector<Split> splits = sample.splits(folds_of_large_sample, rules.seed);
    if (splits.empty()) return;
    const HoldOutScorer scorer(sample, splits[0], choice.chosen.options, rules);
    choice.lacks_larger_samples = !rules.deadline.attempt(context, [&](const Context& timed) {
      has_moved = raise_while_better(scorer, axes, space, choice, timed);
    });
  }
}

}  // namespace gramian
