// The tuned constants of the linear methods. They decide how fast a fit is, and which point within
// the tolerance it ends at. bench/linear.py measures their effect.
//
// Work is counted and never timed. Its unit is one multiply-add with a dense value from memory.
#ifndef GRAMIAN_SOLVER_LINEAR_LINEAR_POLICY_H
#define GRAMIAN_SOLVER_LINEAR_LINEAR_POLICY_H

#include <algorithm>
#include <cmath>
#include <cstddef>

namespace gramian::linear_policy {

// ---- The work of the parts ----

constexpr double sparse_value_work = 3;
/// What a visit to a row costs besides its values.
constexpr double row_overhead = 30;
/// A multiply-add in a product of dense matrices, whose operands are in the cache.
constexpr double matrix_product_work = 1.0 / 6;
/// A multiply-add into a scattered entry of a matrix.
constexpr double scattered_work = 4;

// ---- The form of the rows ----

/// Dense rows with a smaller share of non-zero values are copied as sparse ones.
constexpr double most_density_to_compress = 0.15;
/// Sparse rows with a larger share are copied as dense ones.
constexpr double least_density_to_expand = 0.4;
/// Unused columns are dropped if the rows have fewer values than this for each column.
constexpr std::size_t least_values_per_column = 2;
/// The used columns are found by sorting if a table of all columns would be this much larger.
constexpr std::size_t most_columns_per_value_to_index = 32;

// ---- Threads ----

constexpr double task_work = 4e5;
/// Each part of a sum of rows has a weight vector of its own, which must be a small share of it.
constexpr std::size_t parts_of_sum(double work, std::size_t width) {
  const double least_work = std::max(task_work, 64 * static_cast<double>(width));
  return static_cast<std::size_t>(std::clamp(work / least_work, 1.0, 64.0));
}

// ---- Coordinate descent ----

/// Within one pass, the constant feature counts as this share of a row's mean squared norm.
constexpr double intercept_share = 0.02;
/// All rows are looked at again once the gap seems to have shrunk by this factor.
constexpr double round_gap_reduction = 1000;
/// They are also looked at after the work of so many passes over all rows.
constexpr double passes_per_round = 6;
/// A row is set aside if it is held at a bound by this share of the largest violation.
constexpr double firm_share = 0.05;
/// Each step goes this many times as far as would be best for its own row (over-relaxation).
constexpr double relaxation = 1.25;
/// Descent is not tried where Newton's method should cost less than so many passes.
constexpr double least_passes_for_descent = 40;

// ---- Newton's method ----

/// The Hessian is formed only up to this width. It and its factor then take 64 MB.
constexpr std::size_t widest_hessian = 2048;
/// The steps to expect, with a squared loss and with any other.
constexpr double usual_newton_steps(bool squared) { return squared ? 8 : 50; }
/// The passes to expect for each step that conjugate gradients solve.
constexpr double usual_conjugate_passes = 20;
/// Conjugate gradients stop once they have shrunk the residual by this factor.
constexpr double conjugate_reduction = 0.1;
constexpr int most_conjugate_steps = 500;
/// The corner of a loss is first rounded over this multiple of the targets' spread.
constexpr double first_rounding = 2;
/// The rounded part narrows by this factor whenever the anchors move.
constexpr double stiffness_growth = 3;
/// The anchors move once a step gains less than this share of what the last move cost.
constexpr double settled_gain = 0.3;
/// The losses may be this many times as curved as the penalty. Any more, and the penalty would be
/// lost in the rounding of the Hessian.
constexpr double most_curvature = 1e14;
/// A method gives up after this many steps at the level of rounding that did not shrink the gap.
constexpr int most_idle_steps = 8;

// ---- The L1 penalty ----

/// A step's model is solved until its worst violation has shrunk by this factor.
constexpr double lasso_reduction = 0.1;
/// A cycle is some sweeps over the features, and then a step of all the weights in use.
constexpr int sweeps_per_lasso_cycle = 3;
constexpr int most_lasso_cycles = 60;
/// On columns, the cycles also stop once their sweeps add less than this share to the gain.
constexpr double least_cycle_gain = 0.05;
/// There that step takes at most so many steps of conjugate gradients, and ends early once this
/// share of the weights would change sign.
constexpr int most_lasso_conjugate_steps = 100;
constexpr double most_crossing_share = 0.05;
/// The passes to expect of a whole fit on columns.
constexpr double usual_lasso_passes = 160;
/// A step may always bring in so many features, and otherwise as many as are in use.
constexpr std::size_t least_entering_features = 200;

// ---- Crammer and Singer's loss ----

/// A round takes on at most so many new rivals for each row.
constexpr std::size_t most_entering_rivals = 8;
/// A round ends once the gap among the rivals that it knows has shrunk by this factor.
constexpr double rival_gap_reduction = 20;

// ---- How far to solve ----

/// The methods aim at this share of the tolerance for the duality gap. The weights are only about
/// as accurate as the root of the gap, and the last digits cost little.
constexpr double aim_share = 0.01;
/// Where those digits do cost much, they settle for this share.
constexpr double enough_share = 0.2;
/// Descent counts as slow if a round shrinks the gap by less than this factor.
constexpr double slow_round_reduction = 4;
/// A start for the kernel solver aims at this share of its tolerance for each row's violation. The
/// KKT gap is at most twice that, which leaves room for the proof.
constexpr double violation_share = 0.45;
/// A problem of fewer rows gets no such start. The kernel solver is quick on it even if it is hard.
constexpr std::size_t least_rows_for_start = 256;
/// That start takes at most this many rounds and steps.
constexpr int most_start_iterations = 400;

/// A start from a similar problem leaves the kernel solver about this share of its work.
constexpr double warm_work_share = 0.2;
/// The work to expect of the kernel solver alone, if so many rows become support vectors. SMO's
/// steps grow with the `hardness`, the mean of C · |x|², until the active-set method takes over.
inline double kernel_solver_work(double rows, double support, double entry_cost, double hardness) {
  const double steps_per_vector = std::min(1 + 1.5 * hardness, 200.0);
  constexpr double step_work = 500;
  return support * (rows * (1 + entry_cost / 16) * std::sqrt(steps_per_vector) +
                    step_work * steps_per_vector);
}

}  // namespace gramian::linear_policy

#endif
