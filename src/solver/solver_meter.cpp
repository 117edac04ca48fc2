#include "solver/solver_meter.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

namespace gramian {
namespace {

// These four were fitted to traces of twelve solves, of real and of generated rows.
// bench/time_left.py shows how well they do.

/// A violating variable will update every gradient of its problem about so many times.
constexpr double updates_per_violator = 0.8;
/// The free variables update each other so many times while the gap falls by a factor of e.
constexpr double updates_per_free_variable = 8;
/// At the end, a support vector updates this share of the gradients, which shrinking left out.
constexpr double share_left_out = 0.5;
/// The proof costs as much as so many entries for each pair of support vectors.
constexpr double proof_entries_per_pair = 1.5;

constexpr std::size_t variables_in_census = 2048;
/// Between two looks the work grows by this much, some hundredths of a second, and by this share.
constexpr double least_work_between_looks = 1e9;
constexpr double share_between_looks = 0.005;
/// Under the linear kernel, a round updates the gradients for this many moves at the cost of one.
constexpr double moves_per_cheap_update = 16;

/// A start of more entries than this takes seconds, and is rehearsed with one move in so many.
constexpr double least_entries_to_rehearse = 1e10;
constexpr std::size_t moves_per_rehearsed_move = 256;
/// A whole solve is taken to cost so many times its start.
constexpr double solve_per_start = 3;

/// Counts of variables, which are estimated from a sample.
struct Census {
  double support = 0;
  double free = 0;
  double violators = 0;
};

/// The violators are those in disjoint violating pairs. Every variable that violates with some
/// other would be too many, since one outlier violates with all.
Census take_census(const Variables& variables, double tolerance) {
  Census census;
  for (std::size_t group = 0; group < 2; ++group) {
    const auto [begin, end] = variables.group_range(group);
    const std::size_t count = std::min(end - begin, variables_in_census);
    if (count == 0) continue;
    const auto size = static_cast<double>(end - begin);
    const double weight = size / static_cast<double>(count);
    std::vector<double> rising, falling;
    for (std::size_t k = 0; k < count; ++k) {
      // Even steps could fall in time with a pattern in the rows. Steps of the golden ratio cannot.
      const double place = std::fmod(static_cast<double>(k) * std::numbers::phi, 1.0) * size;
      const std::size_t i = begin + (count == end - begin ? k : static_cast<std::size_t>(place));
      if (variables.can_rise(i)) rising.push_back(variables.gradient[i]);
      if (variables.can_fall(i)) falling.push_back(variables.gradient[i]);
      if (variables.beta[i] != 0) census.support += weight;
      if (variables.is_free(i)) census.free += weight;
    }
    std::ranges::sort(rising, std::greater());
    std::ranges::sort(falling);
    const std::size_t pairs = std::min(rising.size(), falling.size());
    for (std::size_t k = 0; k < pairs && rising[k] - falling[k] > tolerance; ++k) {
      census.violators += 2 * weight;
    }
  }
  return census;
}

}  // namespace

SolverMeter::SolverMeter(std::size_t variables, double tolerance, const GramTraits& traits,
                         TimeEstimate* estimate)
    : meter_(estimate),
      variables_(static_cast<double>(variables)),
      tolerance_(tolerance),
      sums_are_cheap_(traits.sums_are_cheap),
      work_per_entry_(std::clamp(traits.entry_cost, 1.0, least_cost_to_cache) /
                      (sums_are_cheap_ ? moves_per_cheap_update : 1)),
      next_look_(least_work_between_looks) {}

void SolverMeter::note_start(const Moves& moves,
                             const std::function<void(const Moves&)>& rehearse) {
  if (meter_.is_idle() || sums_are_cheap_) return;
  entries_of_start_ = static_cast<double>(moves.rows.size()) * variables_;
  if (entries_of_start_ < least_entries_to_rehearse) return;
  Moves few;
  for (std::size_t k = 0; k < moves.rows.size(); k += moves_per_rehearsed_move) {
    few.add(moves.rows[k], moves.coefficients[k], 0);
  }
  rehearse(few);
  meter_.report(1 / (solve_per_start * moves_per_rehearsed_move));
}

void SolverMeter::note_round(const Variables& variables, double gap, double work) {
  if (meter_.is_idle() || work < next_look_) return;
  next_look_ = work + std::max(least_work_between_looks, share_between_looks * work);
  const Census census = take_census(variables, tolerance_);
  most_support_ = std::max(most_support_, census.support);
  // About half of the violators become support vectors.
  const double support = std::min(most_support_ + census.violators / 2, variables_);
  const double left =
      updates_per_violator * census.violators * static_cast<double>(variables.size()) +
      updates_per_free_variable * census.free * census.free *
          std::log(std::clamp(gap / tolerance_, 1.0, 1e16)) +
      support * (share_left_out * variables_ + proof_entries_per_pair * support);
  const double done = entries_of_start_ + work / work_per_entry_;
  meter_.report(done / (done + left));
}

// Nothing foretells the end of this method, so it is taken to need as long again.
void SolverMeter::note_newton_step() { meter_.report(0.5); }

}  // namespace gramian
