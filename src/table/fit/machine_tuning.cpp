#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <utility>

#include "data/arrays.h"
#include "evaluate/folds.h"
#include "table/fit/encoded_problem.h"
#include "tune/data_scale.h"

namespace gramian {
namespace {

constexpr std::size_t fewest_rows_to_tune = 10;
constexpr double untuned_c = 10;
constexpr double usual_anomaly_share = 0.05;
constexpr double largest_rare_share = 0.15;
constexpr std::size_t fewest_rare_rows = 10;
constexpr std::size_t brief_rows = 900;
constexpr int brief_folds = 3;
constexpr double brief_tolerance = 0.05;
/// The search for an approximate machine uses exact fits, on a sample of this size.
constexpr std::size_t rows_to_search_exactly = 8000;

Options options_for(const EncodedProblem& problem, const SearchSpace& space, std::uint64_t seed) {
  Options options = {.class_order = ClassOrder::sorted, .seed = seed};
  // Other machines have no epsilon, and their trials report it as 0.
  if (problem.machine != MachineKind::svm && problem.task == TableTask::regression)
    options.epsilon = 0;
  if (problem.task == TableTask::anomaly) {
    options.formulation = Formulation::one_class;
    options.nu = usual_anomaly_share;
  } else if (problem.task == TableTask::regression) {
    options.formulation = space.nu.empty() ? Formulation::epsilon_svr : Formulation::nu_svr;
  } else if (!space.nu.empty()) {
    options.formulation = Formulation::nu_svc;
  }
  return options;
}

/// The first of each list, or else a value that suits most data.
Trial usual_trial(const EncodedProblem& problem, const SearchSpace& space, Options options) {
  const auto first = [](const std::vector<double>& given, double usual) {
    return given.empty() ? usual : given[0];
  };
  const Kernel& kernel = space.kernels[0];
  const double gamma =
      leaves_gamma_out(kernel)
          ? first(space.gamma,
                  to_two_digits(typical_gamma(kernel, CheckedData(problem.data, options))))
          : 0;
  options.kernel = kernel.with_defaults(gamma, 1, 3);
  options.c = first(space.c, untuned_c);
  options.epsilon = first(space.epsilon, options.epsilon);
  options.nu = first(space.nu, options.nu);
  return {.options = std::move(options), .gamma = gamma};
}

/// Whether folds can tell a model from a constant. That takes varied targets, or two classes of
/// three different rows each.
bool can_cross_validate(const EncodedProblem& problem) {
  const std::vector<double>& targets = problem.data.targets;
  if (targets.size() < fewest_rows_to_tune) return false;
  auto groups = group_rows(targets.size(), targets);
  const std::vector<Index>& originals = problem.links.originals;
  for (std::vector<Index>& group : groups) {
    std::erase_if(group, [&](Index row) { return !originals.empty() && originals[row] != row; });
  }
  std::erase_if(groups, [](const auto& group) { return group.empty(); });
  if (problem.classes == 0) return groups.size() > 1;
  return std::ranges::count_if(groups, [](const auto& group) { return group.size() > 2; }) > 1;
}

/// Makes the best trial the one with the top score, of those that had the most rows.
void take_top_score(Tuning& tuning) {
  const auto best = std::ranges::max_element(tuning.trials, {}, [](const Trial& trial) {
    return std::isnan(trial.score) ? std::pair(std::size_t{0}, 0.0)
                                   : std::pair(trial.rows, trial.score);
  });
  tuning.best = static_cast<std::size_t>(best - tuning.trials.begin());
}

/// Scores the search's candidates until the deadline, and keeps their scores in case it passes.
class TimedScorer {
 public:
  TimedScorer(const EncodedProblem& problem, const TuningRules& rules, SplitScorer scorer,
              const Context& context)
      : problem_(problem), rules_(rules), context_(context), scorer_(std::move(scorer)) {}

  struct OutOfTime {};

  std::vector<Scores> score(std::span<const Candidate> candidates, std::span<const Split> splits) {
    // Work that the deadline stops is lost, so under a deadline it is done kernel by kernel.
    // Narrow kernels come first, since the widest are seldom the best.
    std::map<std::pair<std::size_t, double>, std::vector<Index>, std::greater<>> lots;
    const bool is_timed = rules_.deadline.time().has_value();
    for (std::size_t k = 0; k < candidates.size(); ++k) {
      const std::pair kernel(candidates[k].kernel, candidates[k].gamma);
      lots[is_timed ? kernel : decltype(kernel)()].push_back(static_cast<Index>(k));
    }
    std::vector<Scores> scores(candidates.size());
    const std::vector<Candidate> all(candidates.begin(), candidates.end());
    for (const auto& [kernel, places] : lots) {
      const std::vector<Candidate> some = gather(all, places);
      std::vector<Scores> found;
      const bool finished = rules_.deadline.attempt(context_, [&](const Context& timed) {
        found = score_candidates(learner_of(problem_.machine), problem_.data, some, splits,
                                 Runtime(timed), scorer_);
      });
      if (!finished) throw OutOfTime();
      keep(some, found, splits[0]);
      for (std::size_t k = 0; k < found.size(); ++k) scores[places[k]] = std::move(found[k]);
    }
    return scores;
  }

  [[nodiscard]] Tuning so_far() const {
    Tuning tuning = {trials_};
    take_top_score(tuning);
    return tuning;
  }

 private:
  void keep(std::span<const Candidate> candidates, std::span<const Scores> scores,
            const Split& split) {
    for (std::size_t k = 0; k < candidates.size(); ++k) {
      const double mean = moments_of(scores[k].by_split).mean;
      if (std::isnan(mean)) continue;
      trials_.push_back({candidates[k].options, candidates[k].kernel, candidates[k].gamma,
                         scores[k].by_split, mean, split.train.size() + split.test.size()});
    }
  }

  const EncodedProblem& problem_;
  const TuningRules& rules_;
  const Context& context_;
  SplitScorer scorer_;
  std::vector<Trial> trials_;
};

Choice tune_for_anomalies(const EncodedProblem& problem, const SearchSpace& space,
                          const TuningRules& rules, const Context& context) {
  Trial trial = usual_trial(problem, space, options_for(problem, space, rules.seed));
  if (trial.gamma == 0 || !space.gamma.empty() || problem.data.rows.size() < fewest_rows_to_tune)
    return {trial};
  trial.options.kernel = space.kernels[0];
  const bool finished = rules.deadline.attempt(context, [&](const Context& timed) {
    trial.gamma = choose_anomaly_gamma(problem, trial.options, trial.gamma, space.folds, timed);
  });
  trial.options.kernel = space.kernels[0].with_defaults(trial.gamma, 1, 3);
  return {.chosen = trial, .was_cut = !finished};
}

}  // namespace

std::map<double, double> weights_for_rare_class(const EncodedProblem& problem,
                                                const SearchSpace& space,
                                                const TuningRules& rules) {
  const bool needs_ranks = rules.threshold || rules.metric.kind == MetricKind::log_loss ||
                           rules.metric.kind == MetricKind::auc;
  if (problem.machine != MachineKind::svm || problem.classes != 2 || !needs_ranks ||
      !space.c.empty() || !space.nu.empty()) {
    return {};
  }
  const std::vector<double> shares = class_shares(problem.data.targets, problem.data.weights, 2);
  const std::size_t rare = shares[0] < shares[1] ? 0 : 1;
  // Too few rows could not place the boundary again.
  if (shares[rare] > largest_rare_share || problem.by_class()[rare].size() < fewest_rare_rows)
    return {};
  return {{0, 0.5 / shares[0]}, {1, 0.5 / shares[1]}};
}

Choice tune_machine(const EncodedProblem& problem, SearchSpace space, const TuningRules& rules,
                    const Context& context) {
  if (problem.task == TableTask::anomaly) return tune_for_anomalies(problem, space, rules, context);
  Options options = options_for(problem, space, rules.seed);
  options.class_weights = weights_for_rare_class(problem, space, rules);
  Options searched = options;
  std::size_t most_rows = learner_of(problem.machine).traits().most_tuning_rows;
  if (rules.approximation.is_wanted()) most_rows = std::min(most_rows, rows_to_search_exactly);
  if (rules.is_brief) {
    most_rows = brief_rows;
    if (!rules.keeps_folds) space.folds = brief_folds;
    searched.tolerance = brief_tolerance;
  }
  const EncodedProblem sample = problem.sample(most_rows, rules.seed);
  SearchPlan plan = {.machine = problem.machine};
  if (!sample.links.empty())
    plan.splits = sample.splits(static_cast<std::size_t>(space.folds), rules.seed);
  if (!can_cross_validate(problem) || (!sample.links.empty() && plan.splits.empty())) {
    const Warning warning = {
        Warning::Kind::data,
        "there are too few rows to tune by, so each parameter is the first that was given, or a "
        "usual value"};
    return {usual_trial(problem, space, options), {.warnings = {warning}}};
  }
  TimedScorer scorer(sample, rules, split_scorer(sample, options, rules), context);
  plan.score_batch = std::bind_front(&TimedScorer::score, &scorer);
  Choice choice;
  try {
    choice.tuning = search(sample.data, searched, space, plan, context);
  } catch (const TimedScorer::OutOfTime&) {
    choice.tuning = scorer.so_far();
    choice.was_cut = true;
  }
  // The search takes the simplest of near ties, since accuracy is noisy. Log loss tells them apart.
  if (rules.metric.kind == MetricKind::log_loss) take_top_score(choice.tuning);
  const std::vector<Trial>& trials = choice.tuning.trials;
  choice.chosen =
      trials.empty() ? usual_trial(problem, space, options) : trials[choice.tuning.best];
  choice.chosen.options.tolerance = searched.tolerance;
  if (rules.approximation.is_wanted() && !trials.empty() && !choice.was_cut)
    tune_on_more_rows(problem, space, rules, most_rows, choice, context);
  return choice;
}

}  // namespace gramian
