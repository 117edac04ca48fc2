#ifndef GRAMIAN_ANALYSIS_EXPLAIN_COALITION_VALUES_H
#define GRAMIAN_ANALYSIS_EXPLAIN_COALITION_VALUES_H

#include "analysis/explain/payoffs.h"

namespace gramian {

/// Records the Shapley values of any functions, from the payoffs of coalitions. The explanation
/// must have room for them. If that includes standard errors, the players' orders are sampled.
/// Otherwise all coalitions are evaluated, which requires few features and no text.
void record_coalition_values(const Payoffs& payoffs, const Game& game, const Runtime& runtime,
                             Explanation& explanation);

}  // namespace gramian

#endif
