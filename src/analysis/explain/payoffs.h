#ifndef GRAMIAN_ANALYSIS_EXPLAIN_PAYOFFS_H
#define GRAMIAN_ANALYSIS_EXPLAIN_PAYOFFS_H

#include <cstddef>
#include <functional>
#include <vector>

#include "analysis/explain/players.h"
#include "analysis/explain/product_terms.h"
#include "analysis/explain/shapley.h"
#include "model/evaluator.h"

namespace gramian {

/// Coalitions between a row and one row of the background. A coalition's players take the row's
/// values, and the others take the background's.
struct Coalitions {
  Entries other;  ///< The row of the background.
  Contrast contrast;
  /// A walk is an order of the differing players. Its coalitions are its first k players, for k
  /// from 0 to all. Without walks, there is a coalition for each subset of the differing players,
  /// and bit j of its number says whether it holds player j.
  std::vector<std::vector<Index>> walks = {};

  [[nodiscard]] std::size_t size() const {
    const std::size_t players = contrast.differing.size();
    return walks.empty() ? std::size_t{1} << players : walks.size() * (players + 1);
  }
};

/// Gives a row of the functions' values for each coalition, one list after the other.
using Payoffs =
    std::function<Matrix(const Entries& row, const Players&, const std::vector<Coalitions>&)>;

// The arguments of these two must outlive the result.

/// Builds a row for each coalition, and gives those to the function.
Payoffs payoffs_by_rows(const RowFunction& function, const Game& game, const Runtime& runtime);

/// The link of one sum, whose kernel is terms without dot products. A coalition then costs one step
/// for each centre, where a whole row would cost one for each of its columns too.
Payoffs payoffs_by_factors(const KernelSums& sums, const std::vector<ProductTerm>& terms,
                           const Link& link, const Runtime& runtime);

}  // namespace gramian

#endif
