#include <algorithm>
#include <limits>
#include <utility>

#include "data/arrays.h"
#include "evaluate/metrics.h"
#include "gramian/error.h"
#include "kernel/kernel_node.h"
#include "model/warnings.h"
#include "tune/cross_validation.h"
#include "tune/splits.h"

namespace gramian {
namespace {

constexpr double no_score = std::numeric_limits<double>::quiet_NaN();

/// Accuracy or R². Test rows that share one target, as when one row is left out, are judged by the
/// deviation of the training rows.
double score_split(const Dataset& data, const Split& split, const HeldOut& held_out) {
  const std::vector<double> truth = gather(data.targets, split.test);
  const std::vector<double> weights = gather(data.weights, split.test);
  if (truth.empty() || (!weights.empty() && std::ranges::max(weights) == 0)) return no_score;
  const Comparison rows = {truth, held_out.predictions, weights};
  if (!held_out.classes.empty()) return accuracy(rows);
  const double deviation = moments_of(truth, weights).deviation;
  if (deviation > 0) return r_squared(rows, deviation);
  const Moments in_training =
      moments_of(gather(data.targets, split.train), gather(data.weights, split.train));
  return r_squared(rows, in_training.deviation);
}

/// Validates the candidates, and turns probabilities off.
std::vector<Candidate> plain_candidates(std::span<const Candidate> candidates, std::size_t splits) {
  std::vector<Candidate> plain(candidates.begin(), candidates.end());
  const auto settle = [&](Options& options) {
    validate(options);
    check_supervised(options);
    if (options.formulation != candidates[0].options.formulation) {
      throw InputError("the candidates must be of one formulation");
    }
    options.probability = false;
  };
  for (Candidate& candidate : plain) {
    if (!candidate.by_split.empty() && candidate.by_split.size() != splits) {
      throw InputError("a candidate with options by split needs them for every split");
    }
    settle(candidate.options);
    std::ranges::for_each(candidate.by_split, settle);
  }
  return plain;
}

std::vector<Index> rows_in(std::span<const Split> splits, std::size_t rows) {
  std::vector<bool> named(rows);
  for (const Split& split : splits) {
    for (const Index row : split.train) named[row] = true;
    for (const Index row : split.test) named[row] = true;
  }
  std::vector<Index> used;
  for (std::size_t row = 0; row < rows; ++row) {
    if (named[row]) used.push_back(static_cast<Index>(row));
  }
  return used;
}

void fit_all(const Learner& learner, const Dataset& data, std::span<const Candidate> candidates,
             std::span<const Split> splits, const FoldReceiver& receive, const Runtime& runtime) {
  if (candidates.empty()) return;
  const std::vector<Candidate> plain = plain_candidates(candidates, splits.size());
  const CheckedData checked(data, plain[0].options);
  check_splits(splits, data.rows.size());

  // If the splits use at most half the rows, those are copied out, so that the Gram matrix is
  // smaller.
  const std::vector<Index> used = rows_in(splits, data.rows.size());
  const bool apart = !used.empty() && 2 * used.size() <= data.rows.size() &&
                     std::ranges::none_of(plain, [](const Candidate& candidate) {
                       return is_precomputed(candidate.options.kernel);
                     });
  std::vector<Index> place(apart ? data.rows.size() : 0);
  for (std::size_t k = 0; apart && k < used.size(); ++k) place[used[k]] = static_cast<Index>(k);
  const auto make_split = [&](std::size_t number) {
    const Split& split = splits[number];
    return apart ? Split{gather(place, split.train), gather(place, split.test)} : split;
  };
  const Dataset part = apart ? gather(data, used) : Dataset();
  run_fold_jobs(learner, apart ? part : data, plain, {splits.size(), make_split}, Rigour::estimated,
                receive, runtime);
}

}  // namespace

void check_supervised(const Options& options) {
  if (options.formulation != Formulation::one_class) return;
  throw InputError("a one-class machine has no targets to be scored by, so it cannot be tuned");
}

void fit_candidates(const Dataset& data, std::span<const Candidate> candidates,
                    std::span<const Split> splits, const FoldReceiver& receive,
                    const Context& context) {
  fit_all(svm_learner(), data, candidates, splits, receive, Runtime(context));
}

std::vector<Scores> score_candidates(const Learner& learner, const Dataset& data,
                                     std::span<const Candidate> candidates,
                                     std::span<const Split> splits, const Runtime& runtime,
                                     const SplitScorer& scorer) {
  const std::size_t count = splits.size();
  std::vector<Scores> scores(candidates.size(), {std::vector(count, no_score)});
  // Kept apart until the end, so that their order does not depend on the threads.
  std::vector<std::vector<Warning>> warnings(candidates.size() * count);
  const auto receive = [&](std::size_t candidate, std::size_t number, HeldOut held_out) {
    if (held_out.error.empty()) {
      scores[candidate].by_split[number] =
          scorer ? scorer(splits[number], held_out) : score_split(data, splits[number], held_out);
    } else {
      held_out.warnings.push_back({Warning::Kind::data, held_out.error});
    }
    warnings[candidate * count + number] = std::move(held_out.warnings);
  };
  fit_all(learner, data, candidates, splits, receive, runtime);
  for (std::size_t k = 0; k < warnings.size(); ++k) {
    add_warnings(warnings[k], scores[k / count].warnings);
  }
  return scores;
}

std::vector<Index> rank_scores(std::span<const double> means, std::span<const double> rows) {
  if (!rows.empty() && rows.size() != means.size()) throw InputError("each score needs its rows");
  std::vector<std::pair<double, double>> keys(means.size(), {1, 0});
  for (std::size_t k = 0; k < means.size(); ++k) {
    if (!std::isnan(means[k])) keys[k] = {rows.empty() ? 0 : -rows[k], -means[k]};
  }
  auto sorted = keys;
  std::ranges::sort(sorted);
  std::vector<Index> ranks(keys.size());
  for (std::size_t k = 0; k < keys.size(); ++k) {
    ranks[k] = 1 + static_cast<Index>(std::ranges::lower_bound(sorted, keys[k]) - sorted.begin());
  }
  return ranks;
}

}  // namespace gramian
