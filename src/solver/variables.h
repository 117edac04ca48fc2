#ifndef GRAMIAN_SOLVER_VARIABLES_H
#define GRAMIAN_SOLVER_VARIABLES_H

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <limits>
#include <span>
#include <vector>

#include "data/arrays.h"
#include "solver/solver.h"

namespace gramian {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// For each group, the largest gradient among the variables that can rise and the smallest among
/// those that can fall. At the optimum the first is not above the second.
struct Extremes {
  std::array<double, 2> top = {-infinity, -infinity};
  std::array<double, 2> bottom = {infinity, infinity};

  [[nodiscard]] double gap(std::size_t group) const { return top[group] - bottom[group]; }
  [[nodiscard]] double gap() const { return std::max({gap(0), gap(1), 0.0}); }
  /// The point midway between top and bottom. If only one of them is finite, it is that one.
  [[nodiscard]] double middle(std::size_t group) const;
};

/// The mass of some coefficients is Σ|coefficient|.
inline double mass_of(std::span<const double> coefficients) {
  double mass = 0;
  for (const double coefficient : coefficients) mass += std::abs(coefficient);
  return mass;
}

/// Changes of β, by row, that have not yet been applied to the other variables' gradients.
struct Moves {
  std::vector<Index> rows;
  std::vector<double> coefficients;  ///< Minus the change of β. A gradient gains this times K.

  void add(Index row, double before, double after) {
    if (before == after) return;
    // Growing from nothing would take much of the time of a problem with a few variables.
    if (rows.empty()) {
      rows.reserve(32);
      coefficients.reserve(32);
    }
    rows.push_back(row);
    coefficients.push_back(before - after);
  }
};

/// The state of a dual problem, or of a part of one with the rest held fixed.
struct Variables {
  std::vector<Index> rows;
  std::vector<double> beta;
  std::vector<double> gradient;
  std::vector<double> lower;
  std::vector<double> upper;
  std::size_t first_group = 0;  ///< As in DualProblem.
  bool shares_rows = false;

  [[nodiscard]] std::size_t size() const { return rows.size(); }
  [[nodiscard]] std::size_t group(std::size_t i) const { return i < first_group ? 0 : 1; }
  /// The first variable of a group, and one past its last.
  [[nodiscard]] std::array<std::size_t, 2> group_range(std::size_t which) const {
    return {which == 0 ? 0 : first_group, which == 0 ? first_group : size()};
  }
  [[nodiscard]] bool can_rise(std::size_t i) const { return beta[i] < upper[i]; }
  [[nodiscard]] bool can_fall(std::size_t i) const { return beta[i] > lower[i]; }
  [[nodiscard]] bool is_free(std::size_t i) const { return can_rise(i) && can_fall(i); }

  /// Throws InputError if a gradient is not finite.
  [[nodiscard]] Extremes extremes() const;
  [[nodiscard]] Extremes extremes(const Runtime& runtime) const;

  /// Whether a variable forms a violating pair with some other.
  [[nodiscard]] bool is_candidate(std::size_t i, const Extremes& extremes) const {
    // The bitwise operators avoid branches that the processor could not predict.
    return ((can_rise(i) & (gradient[i] > extremes.bottom[group(i)])) |
            (can_fall(i) & (gradient[i] < extremes.top[group(i)]))) != 0;
  }
  /// Also lists the variables that come within `margin` of being candidates.
  [[nodiscard]] std::vector<Index> candidates(const Extremes& extremes, double margin) const;
  [[nodiscard]] std::vector<Index> candidates(const Extremes& extremes,
                                              const Runtime& runtime) const;
  [[nodiscard]] std::size_t count_candidates(const Extremes& extremes,
                                             const Runtime& runtime) const;

  /// Requires sorted members.
  [[nodiscard]] Variables subset(std::span<const Index> members) const;

  /// The move from `earlier` to the present β, with one entry for each row.
  [[nodiscard]] Moves moves_since(std::span<const double> earlier) const;

  /// Brings β within its bounds and each group to its sum, moving few variables. The gradient is
  /// not updated.
  void make_feasible(std::array<double, 2> sums);
};

/// The distinct rows of some variables, and the place of each variable's row among them.
struct DistinctRows {
  DistinctRows(std::span<const Index> variable_rows, bool may_repeat);

  [[nodiscard]] std::size_t place_of(std::size_t variable) const {
    return places.empty() ? variable : static_cast<std::size_t>(places[variable]);
  }

  std::vector<Index> rows;
  std::vector<Index> places;  ///< Empty when no row repeats.
};

/// Adds the effect of `moves` to the gradients of `members`, with entries of precision T.
template <class T>
void apply_moves(const Moves& moves, std::span<const Index> members, Variables& variables,
                 const Gram& gram, Reuse reuse, const Runtime& runtime) {
  if (moves.rows.empty()) return;
  const DistinctRows columns(gather(variables.rows, members), variables.shares_rows);
  std::vector<double> change(columns.rows.size());
  gram.accumulate<T>(moves.rows, moves.coefficients, columns.rows, change, reuse, runtime);
  for (std::size_t k = 0; k < members.size(); ++k) {
    variables.gradient[members[k]] += change[columns.place_of(k)];
  }
}

}  // namespace gramian

#endif
