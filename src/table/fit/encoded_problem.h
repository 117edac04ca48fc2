#ifndef GRAMIAN_TABLE_FIT_ENCODED_PROBLEM_H
#define GRAMIAN_TABLE_FIT_ENCODED_PROBLEM_H

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "evaluate/metrics.h"
#include "evaluate/row_links.h"
#include "learn/learner.h"
#include "table/fit/deadline.h"
#include "table/fit/table_model.h"
#include "tune/cross_validation.h"

namespace gramian {

/// An approximate machine is tuned on a sample of no more rows than this.
constexpr std::size_t most_rows_to_tune_approximately = 256000;

/// The encoded rows of a table, and the machine that is to learn them.
struct EncodedProblem {
  TableTask task = TableTask::classification;
  MachineKind machine = MachineKind::svm;
  /// The targets are scaled numbers, or places among the classes; none for anomalies.
  Dataset data = {};
  std::size_t classes = 0;
  RowLinks links = {};

  /// The rows, by class if there are classes to learn.
  [[nodiscard]] std::vector<std::vector<Index>> by_class() const;
  /// Folds that respect the links, and whose training rows have at least two classes.
  [[nodiscard]] std::vector<Split> splits(std::size_t count, std::uint64_t seed) const;
  /// The same problem on about `most` random rows.
  [[nodiscard]] EncodedProblem sample(std::size_t most, std::uint64_t seed) const;
};

struct Choice {
  Trial chosen = {};
  Tuning tuning = {};    ///< No trials if there was no score to choose by.
  bool was_cut = false;  ///< Whether the deadline ended the search.
  /// Whether the search was whole, but the deadline ended tune_on_more_rows().
  bool lacks_larger_samples = false;
};

/// How candidates are judged, and for how long.
struct TuningRules {
  Metric metric = {};
  std::optional<Threshold> threshold = {};
  std::uint64_t seed = 0;
  Deadline deadline = {};
  bool is_brief = false;             ///< Whether a rough choice, from a sample, is enough.
  bool keeps_folds = false;          ///< Whether even a brief search uses all the space's folds.
  Approximation approximation = {};  ///< How the chosen machine will be trained.
};

/// Where one class is rare and the classes overlap, the best hinge loss is that of a constant, and
/// decision values are noise. With the classes balanced they rank the rows. A C or a nu that the
/// user gives is for the plain machine.
std::map<double, double> weights_for_rare_class(const EncodedProblem& problem,
                                                const SearchSpace& space, const TuningRules& rules);

/// Chooses what the space leaves open. Requires a kernel in it.
Choice tune_machine(const EncodedProblem& problem, SearchSpace space, const TuningRules& rules,
                    const Context& context);

/// More rows support a narrower kernel and a larger C. So this raises those that the space leaves
/// open, for as long as approximate fits to ever larger samples gain by it. `choice` must be from a
/// search on about `searched_rows` of the problem's rows.
void tune_on_more_rows(const EncodedProblem& problem, const SearchSpace& space,
                       const TuningRules& rules, std::size_t searched_rows, Choice& choice,
                       const Context& context);

/// Scores a split by the rules' metric. Empty where the search's own accuracy or R² does that. The
/// problem must outlive the result.
SplitScorer split_scorer(const EncodedProblem& problem, const Options& options,
                         const TuningRules& rules);

/// Chooses gamma, near `typical`, for a one-class kernel that leaves it out. It is the largest
/// value for which the share of held-out rows flagged stays near nu. A value is also passed over if
/// the densest rows then lie near the boundary.
double choose_anomaly_gamma(const EncodedProblem& problem, const Options& options, double typical,
                            int folds, const Context& context);

/// Replaces `automatic` with the method by which this machine was trained. Models that score or
/// calibrate each other must be trained by one method.
Approximation as_taken_by(const Predictor& machine, Approximation approximation);

/// Trains, and calibrates unless the task is regression. Class weights in the options serve only to
/// rank the rows of two classes: the boundary is then moved to where both are equally probable.
Predictor train_machine(const EncodedProblem& problem, Options options, const Context& context);

/// What a linear support vector machine predicts for `rows`. To stay quick, it learns from a sample
/// of a large table.
std::vector<double> predict_linear(const EncodedProblem& problem, const Rows& rows,
                                   std::uint64_t seed, const Context& context);

}  // namespace gramian

#endif
