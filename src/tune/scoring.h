#ifndef GRAMIAN_TUNE_SCORING_H
#define GRAMIAN_TUNE_SCORING_H

#include <span>
#include <vector>

#include "base/runtime.h"
#include "tune/search.h"

namespace gramian {

/// For a caller whose progress is to run on over several calls.
std::vector<Scores> score_candidates(const Dataset& data, std::span<const Candidate> candidates,
                                     std::span<const Split> splits, const Scorer& scorer,
                                     const Runtime& runtime);

/// Throws InputError for a formulation without targets to score against.
void check_supervised(const Options& options);

}  // namespace gramian

#endif
