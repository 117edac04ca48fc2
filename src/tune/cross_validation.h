#ifndef GRAMIAN_TUNE_CROSS_VALIDATION_H
#define GRAMIAN_TUNE_CROSS_VALIDATION_H

#include <functional>
#include <span>
#include <vector>

#include "gramian/train.h"
#include "tune/fold_jobs.h"

namespace gramian {

/// Scores what a candidate made of a split's test rows. Greater is better.
using SplitScorer = std::function<double(const Split&, const HeldOut&)>;

/// Each candidate's score on each split. Without a scorer it is accuracy or R², with the rows'
/// weights.
std::vector<Scores> score_candidates(const Learner& learner, const Dataset& data,
                                     std::span<const Candidate> candidates,
                                     std::span<const Split> splits, const Runtime& runtime,
                                     const SplitScorer& scorer = {});

/// As the public cross_validate(), on given splits. A row that no split tests is predicted as 0.
CrossValidation cross_validate(const Learner& learner, const Dataset& data, const Options& options,
                               const SplitSource& splits, const Runtime& runtime);

/// Makes a classifier give probabilities, by sigmoids that are fitted to held-out rows. Splits are
/// trained in turn until every class has rows enough. Requires that each split trains on every
/// class, and that the labels are 0, 1, 2 and so on.
void calibrate(Predictor& classifier, const Dataset& data, const Options& options,
               std::span<const Split> splits, const Context& context);

/// Throws InputError for a formulation without targets to score against.
void check_supervised(const Options& options);

}  // namespace gramian

#endif
