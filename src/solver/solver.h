#ifndef GRAMIAN_SOLVER_SOLVER_H
#define GRAMIAN_SOLVER_SOLVER_H

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/runtime.h"
#include "gram/gram.h"

namespace gramian {

/// Maximise linear·β - ½ Σ βᵢβⱼ K(rows[i], rows[j]) over lower <= β <= upper, while the sum of β in
/// each of one or two groups is fixed. Zero lies within every variable's bounds.
struct DualProblem {
  std::vector<Index> rows;
  std::vector<double> linear;
  std::vector<double> lower;
  std::vector<double> upper;
  std::size_t first_group = 0;      ///< How many variables are in the first group.
  std::array<double, 2> sums = {};  ///< The sum of each group. It must be attainable.
  bool shares_rows = false;         ///< Whether several variables may have the same row.

  [[nodiscard]] std::size_t size() const { return rows.size(); }

  void reserve(std::size_t variables) {
    rows.reserve(variables);
    for (std::vector<double>* values : {&linear, &lower, &upper}) values->reserve(variables);
  }

  /// Requires that the first group is added first.
  void add(Index row, double linear_term, double low, double high, bool second_group = false) {
    rows.push_back(row);
    linear.push_back(linear_term);
    lower.push_back(low);
    upper.push_back(high);
    first_group += second_group ? 0 : 1;
  }
};

/// A point to start from, such as the solution of a similar problem. It need not be feasible.
struct WarmStart {
  std::vector<double> beta = {};  ///< Empty for a cold start.
  /// The gradient there, linear - Kβ, if it is known.
  std::vector<double> gradient = {};
  /// A bound on the error of each gradient. If it is empty, the solver recomputes them all.
  std::vector<double> drift = {};
};

/// How the error of the gradients is allowed for in the gap of a solution.
enum class Rigour {
  proved,    ///< By worst-case bounds, as for every model that a user is given.
  estimated  ///< By likely errors. That is enough for a fit that only scores a candidate.
};

struct SolverSettings {
  double tolerance = 1e-3;
  std::int64_t max_steps = -1;  ///< Negative for no limit.
  bool shrinking = true;
  Rigour rigour = Rigour::proved;
};

enum class StopReason {
  converged,
  step_limit,
  stalled,     ///< No method could improve the solution.
  rounding,    ///< The gap cannot be told from rounding error, which exceeds the tolerance.
  unbounded,   ///< With infinite bounds, the objective grows past what double can resolve.
  no_margin,   ///< ν-SVC converged to a margin of zero. Only its formulation gives this reason.
  end_of_turn  ///< One method gives way to another. Never the reason of a Solution.
};

/// How a solve ended.
struct Outcome {
  StopReason reason = StopReason::converged;
  double tolerance = 0;  ///< The tolerance that was asked for.
  double noise = 0;      ///< The rounding error to expect in a gradient, and so in the gap.
};

struct Solution {
  std::vector<double> beta;
  std::vector<double> gradient;
  std::vector<double> drift;  ///< A bound on the error of each gradient.
  /// For each group, the gradient of its free variables: the multiplier of its constraint.
  std::array<double, 2> offsets = {};
  double objective = 0;
  double gap = 0;  ///< At least the true KKT gap.
  /// The same bound for a problem in which the two groups are joined.
  double joint_gap = 0;
  std::int64_t steps = 0;
  Outcome outcome;
};

/// If the reason is `converged`, the true KKT gap of the solution is at most the tolerance.
Solution solve(const DualProblem& problem, WarmStart start, const Gram& gram,
               const SolverSettings& settings, const Runtime& runtime);

/// Whether solve() asks for float entries first, given finite bounds.
bool starts_in_float(const Gram& gram);

/// An estimate of the most bytes that solve() allocates. It does not count a row cache.
std::size_t solver_memory(std::size_t variables, const Gram& gram);

}  // namespace gramian

#endif
