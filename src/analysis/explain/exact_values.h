#ifndef GRAMIAN_ANALYSIS_EXPLAIN_EXACT_VALUES_H
#define GRAMIAN_ANALYSIS_EXPLAIN_EXACT_VALUES_H

#include <vector>

#include "analysis/explain/players.h"
#include "analysis/explain/product_terms.h"
#include "model/evaluator.h"

namespace gramian {

/// Records the Shapley values of sums whose kernel is these terms. The explanation must have room
/// for them. docs/internals/explanations.md derives the formula.
void record_exact_values(const KernelSums& sums, const std::vector<ProductTerm>& terms,
                         const Game& game, const Runtime& runtime, Explanation& explanation);

}  // namespace gramian

#endif
