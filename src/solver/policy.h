// The solver's tuned constants. They decide how fast a fit is, and which point within the tolerance
// it ends at. The certificate then proves the gap of that point.
//
// Where no measurement is named, none is on record for that value.
#ifndef GRAMIAN_SOLVER_POLICY_H
#define GRAMIAN_SOLVER_POLICY_H

#include <cstddef>
#include <cstdint>
#include <limits>

namespace gramian::policy {

// ---- Working sets ----

/// Every round passes over all variables, so a larger problem takes larger working sets and fewer
/// rounds. The first entry that fits is taken. Larger sets cost more work in SMO on the
/// benchmark, and save no kernel entries.
struct WorkingSetSize {
  std::size_t variables_below;
  std::size_t size;
};
constexpr WorkingSetSize working_set_sizes[] = {{4000, 256}, {80000, 512}, {SIZE_MAX, 1024}};
/// A round on a device or on shards waits for several trips, so its working set is this much
/// larger.
constexpr std::size_t distant_working_set_factor = 2;
/// Where rows are cached, the cost is the number of distinct rows, and a small set touches fewer.
constexpr std::size_t cached_working_set_size = 256;
/// Under the linear kernel, the update after a round costs one row however many variables moved.
constexpr std::size_t linear_working_set_size = 512;

/// A problem of up to this many variables is its own working set, and is solved on one block.
constexpr std::size_t largest_block = 2048;
/// The same limit after shrinking. Most variables are then free, and SMO takes many steps for each.
constexpr std::size_t largest_shrunk_block = 1024;
/// The same limit for float entries that are costly enough to cache.
constexpr std::size_t largest_cached_block = 4096;
/// Such a block is computed only after this many rounds on working sets.
constexpr std::size_t rounds_before_cached_block = 3;

/// A block's rows are all computed ahead if more than this share of the last working set's bounded
/// variables moved. Otherwise only the rows of free variables are.
constexpr double moved_share_to_prefetch_all = 0.3;

// ---- Several working sets at once ----

/// Under a narrow kernel, a round solves up to this many working sets side by side. The number does
/// not depend on the threads, so neither does the result.
constexpr std::size_t most_sets_in_a_round = 16;
/// The centres of those sets are chosen among this many violators for each.
constexpr std::size_t violators_per_set = 4;
/// A centre's gradient is within this share of the gap from that of the worst violator.
constexpr double reach_of_centres = 0.1;
/// The kernel value of any two centres is below this.
constexpr double largest_entry_between_centres = 1e-3;
/// The sets keep their steps if together they gain this share of the sum of what each would alone.
constexpr double least_share_of_expected_gain = 0.5;

// ---- How far each part is solved ----

/// A part of the problem is solved until its gap is within the larger of two shares: one of the gap
/// of the whole problem, and one of the tolerance.
struct GapTarget {
  double of_gap;
  double of_tolerance;
};
/// For a working set. Lowering `of_gap` from 0.3 to this made large fits 10 to 25% faster on a
/// Xeon, and small ones no slower.
constexpr GapTarget working_set_target = {0.15, 0.8};
/// Where rows are cached, a working set is solved more tightly, so that fewer rounds are needed.
constexpr GapTarget cached_working_set_target = {0.1, 0.8};
/// Under a narrow kernel, a set barely depends on the rest, so little of a tight solution is
/// undone.
constexpr GapTarget narrow_working_set_target = {0.05, 0.8};
/// A sharded round needs several network trips, so its working set is solved most tightly.
constexpr GapTarget sharded_working_set_target = {0.05, 0.8};
/// For a problem on one block, before its gradients are updated in double.
constexpr GapTarget block_target = {0.05, 0.9};
/// For a shrunk problem, before the variables that were left out are looked at again.
constexpr GapTarget shrunk_target = {0.03, 0.9};

/// Returning from a shrunk problem costs a pass over the other variables. So above this many
/// variables, or on one block, the shrunk problem is solved to the full tolerance first.
constexpr std::size_t largest_problem_to_revisit = 8000;

/// SMO takes at most this many steps on one working set.
constexpr std::size_t smo_step_limit(std::size_t variables) { return 10 * variables + 200; }
/// SMO takes a pair's curvature to be at least this, so that a step on a flat pair stays finite.
template <class T>
constexpr T least_curvature = static_cast<T>(sizeof(T) == sizeof(float) ? 1e-24 : 1e-200);
/// A step times the least curvature above this shows that the problem is unbounded.
constexpr double endless_step = 1e30;

// ---- Shrinking ----

/// A problem of up to this many variables is never shrunk.
constexpr std::size_t largest_unshrunk_problem = 256;
/// A problem is shrunk once less than this share of its variables can still violate.
constexpr double share_to_shrink = 0.8;
/// The share is lower for a problem on one block, since shrinking throws the block's rows away.
constexpr double share_to_shrink_block = 0.5;

// ---- Selection ----

/// The threshold for a working set is read from a sample in which about this many variables pass.
constexpr std::size_t threshold_sample_size = 48;
/// A set of neighbours that is this many times too small is filled up with far variables.
constexpr std::size_t largest_shortfall_of_set = 4;
/// One round in this many tries the selection rule that is not the favourite.
constexpr std::size_t rule_trial_period = 12;
/// A change of rule always finds some easy gains. So a trial counts for the other rule only if that
/// gains this many times as much for its cost.
constexpr double rule_trial_handicap = 1.5;
/// One trial counts as a ratio of gains of at most this much, either way.
constexpr double largest_trial_ratio = 4;

// ---- Turns ----

/// SMO's first turn ends after this many steps. A well-conditioned problem needs far fewer.
constexpr std::size_t first_turn_steps(std::size_t variables) { return 15 * variables + 1000; }
/// Neither method is always the faster, so each later turn ends when the total work has grown by a
/// fixed factor. These give that total, from the work spent before the turn.
constexpr double work_after_smo_turn(double spent) { return 1.5 * spent; }
constexpr double work_after_active_set_turn(double spent) { return 4 * spent + 2e8; }
/// The solver gives up after this many turns in a row that gained nothing.
constexpr int most_idle_turns = 6;

/// If the error bounds take less than this share of the tolerance, a few more steps make room for
/// them. That is cheaper than recomputing gradients.
constexpr double bound_share_to_solve_further = 0.85;
/// Those steps leave room for this multiple of the bounds, since the steps add to the bounds.
constexpr double room_for_bounds = 1.08;
/// After a proof has failed, the next turn aims at this share of the tolerance, less the noise.
constexpr double retry_tolerance_share = 0.8;
/// It never aims below this share of the tolerance.
constexpr double least_tolerance_share = 0.1;
/// A new aim is a reason to try the same method again only if it is below this share of the last.
constexpr double tighter_aim_share = 0.95;

// ---- The active-set method ----

/// A basis that reaches this size is dropped and built again.
constexpr std::size_t largest_basis = 2048;
/// Each round offers this many of the worst violators to the basis.
constexpr std::size_t violators_per_round = 256;
/// A round ends once its gap is smaller by this factor than that of the whole problem.
constexpr double round_gap_reduction = 100;
/// It also ends after this many Newton steps for each of its variables.
constexpr std::size_t newton_steps_per_variable = 8;
/// At most this many Newton steps in a row refine the basis before another variable enters.
constexpr int most_refinements = 3;
/// This share of each diagonal entry is added to it. A direction without curvature then gives a
/// very long Newton step, which a bound ends. So a singular matrix needs no special case.
constexpr double ridge = 32 * std::numeric_limits<double>::epsilon();
/// The line search takes the curvature to be at least this share of the diagonal.
constexpr double line_search_ridge = ridge / 64;

// ---- The work that ends a turn, in multiply-adds of a dense float product ----

/// A round's passes over all variables cost as much as this many rows of the kernel matrix.
constexpr std::size_t round_overhead = 24;
/// The work of one SMO step in float.
constexpr double smo_step_work(double set_size) { return 16 * (set_size + 128); }
/// The work of one Newton step. Its loops run from memory on one thread, hence the large factor.
constexpr double newton_step_work(double basis_size, double set_size) {
  return 5e4 + 20 * ((basis_size + 8) * (set_size + 3 * basis_size));
}

// ---- The certificate ----

/// Rounding errors mostly cancel, so the real drift is far below its bound. A fit that needs no
/// proof takes this share of the bound for its error.
constexpr double share_of_bound_without_proof = 1.0 / 128;
/// Coefficients without a bound have diverged once Σ|β| · K(x, x) passes this.
constexpr double divergent_mass = 1e14;
/// The objective is recomputed if its estimated error is above this share of it.
constexpr double objective_precision = 5e-5;
/// A gap that is above the tolerance is found only to within this share of itself.
constexpr double failed_gap_precision = 1.0 / 64;
/// The first pass of a proof also recomputes the gradients that come this near to the extremes.
/// They might matter once the solver has taken its last steps.
constexpr double look_ahead(double error, double tolerance) { return 1.05 * error + 2 * tolerance; }

/// Known gradients are updated, not recomputed, while the terms that went into them are at most
/// this many times as large as those of a fresh sum. Their rounding error grows in that proportion.
constexpr double most_terms_when_updating = 1.5;
/// Under a narrow kernel, a sum leaves out entries that together cannot reach this share of the
/// tolerance. That much is added to the error of the gradients.
constexpr double share_to_neglect = 0.01;
/// The same for each later update of such a sum.
constexpr double share_to_neglect_in_update = 0.001;
/// Summing half of a symmetric matrix stores its entries, which pays only if they cost this much.
constexpr double least_cost_for_symmetry = 60;
/// A symmetric matrix is summed in square blocks of this side.
constexpr std::size_t symmetric_block_side = 384;
/// Where the terms of a gradient are this many times the tolerance, they are ordered to cancel.
constexpr double terms_to_balance = 1e12;
/// Where they are this many times the tolerance, their sum is compensated as well.
constexpr double terms_to_compensate = 1e14;

// ---- Threads ----

/// How many variables one task takes in a pass over all of them. A pass is so cheap that a problem
/// of under 16,384 variables stays on one thread.
constexpr std::size_t pass_share(std::size_t variables) {
  return variables < 16384 ? 16384 : variables < 131072 ? 4096 : 8192;
}

}  // namespace gramian::policy

#endif
