#include <algorithm>
#include <cmath>

#include "data/row_storage.h"
#include "gram/cpu/tile_ops.h"
#include "solver/certificate.h"
#include "solver/inner_smo.h"
#include "solver/level_columns.h"
#include "solver/methods.h"
#include "solver/policy.h"
#include "solver/selection.h"
#include "solver/working_block.h"

namespace gramian {
namespace {

/// The gap that a part of a problem is solved to.
double gap_target(policy::GapTarget target, double gap, double tolerance) {
  return std::max(target.of_tolerance * tolerance, target.of_gap * gap);
}

template <class T>
class TwoLevelSolver {
 public:
  explicit TwoLevelSolver(Turn& turn) : turn_(turn), block_(turn.gram, turn.runtime) {}

  StopReason run(Variables& variables, double target) {
    Level level;
    for (;;) {
      turn_.runtime.check_stop();
      const Extremes extremes = variables.extremes(turn_.runtime);
      if (extremes.gap() <= target) return StopReason::converged;
      if (sizeof(T) == sizeof(double) && is_unbounded(variables, turn_.gram)) {
        return StopReason::unbounded;
      }
      if (const auto reason = turn_.interruption()) return *reason;

      if (worth_shrinking(variables.size(), variables.count_candidates(extremes, turn_.runtime))) {
        level = Level();
        const double part_target = gap_target(policy::shrunk_target, extremes.gap(), target);
        const StopReason reason =
            run_shrunk(variables, variables.candidates(extremes, turn_.runtime), part_target);
        if (reason != StopReason::converged) return reason;
        continue;
      }
      const bool moved = variables.size() <= whole_size_
                             ? solve_whole(variables, level, extremes, target)
                             : solve_working_set(variables, level, extremes, target);
      if (!moved) return StopReason::stalled;
    }
  }

 private:
  /// What is kept between the rounds on one set of variables.
  struct Level {
    std::unique_ptr<LevelColumns<T>> columns;
    std::vector<Index> last_set;
    bool has_block = false;
  };

  [[nodiscard]] std::size_t working_set_size(std::size_t variables) const {
    if (cached_) return policy::cached_working_set_size;
    if (traits_.sums_are_cheap) return policy::linear_working_set_size;
    const auto fits = [=](policy::WorkingSetSize row) { return variables < row.variables_below; };
    return std::ranges::find_if(policy::working_set_sizes, fits)->size;
  }

  [[nodiscard]] policy::GapTarget working_set_target() const {
    if (traits_.sharded) return policy::sharded_working_set_target;
    return cached_ ? policy::cached_working_set_target : policy::working_set_target;
  }

  [[nodiscard]] bool worth_shrinking(std::size_t size, std::size_t candidates) const {
    if (!turn_.settings.shrinking || size <= policy::largest_unshrunk_problem) return false;
    const double share = static_cast<double>(candidates) / static_cast<double>(size);
    return share < (size <= whole_size_ ? policy::share_to_shrink_block : policy::share_to_shrink);
  }

  /// Solves `members` as a smaller problem, then applies their net change to the rest, once.
  StopReason run_shrunk(Variables& variables, std::span<const Index> members, double target) {
    Variables part = variables.subset(members);
    ++depth_;
    const StopReason reason = run(part, target);
    --depth_;
    Moves moves;
    std::vector<Index> rest;
    rest.reserve(variables.size() - members.size());
    for (std::size_t i = 0, k = 0; i < variables.size(); ++i) {
      if (k == members.size() || static_cast<std::size_t>(members[k]) != i) {
        rest.push_back(static_cast<Index>(i));
        continue;
      }
      moves.add(variables.rows[i], variables.beta[i], part.beta[k]);
      variables.beta[i] = part.beta[k];
      variables.gradient[i] = part.gradient[k++];
    }
    count_update(moves, rest.size());
    apply_moves<T>(moves, rest, variables, turn_.gram, Reuse::likely, turn_.runtime);
    return reason;
  }

  /// Counts the work of applying `moves` to so many gradients. Returns it in rows of the matrix.
  std::size_t count_update(const Moves& moves, std::size_t gradients) {
    const std::size_t rows =
        (traits_.sums_are_cheap ? 1 : moves.rows.size()) + policy::round_overhead;
    const double cost = std::min(traits_.entry_cost, least_cost_to_cache);
    turn_.spent.work += static_cast<double>(rows * gradients) * cost_factor * cost;
    return rows;
  }

  /// Runs SMO on the present block. `gap` is that of the problem which `set` is a part of.
  void run_inner(Variables& set, policy::GapTarget target, double gap, double tolerance) {
    auto steps = static_cast<std::int64_t>(policy::smo_step_limit(set.size()));
    const std::int64_t most_steps = turn_.settings.max_steps;
    if (most_steps >= 0) steps = std::min(steps, most_steps - turn_.spent.steps);
    steps =
        run_smo(set, block_, turn_.gram.diagonal(), {gap_target(target, gap, tolerance), steps});
    turn_.spent.steps += steps;
    turn_.spent.work += cost_factor * static_cast<double>(steps) *
                        policy::smo_step_work(static_cast<double>(set.size()));
    turn_.runtime.report_steps(steps, gap);
  }

  /// Runs one round on a problem that fits one block. Its gradients are updated from the block's
  /// rows. Returns whether any variable moved.
  bool solve_whole(Variables& variables, Level& level, const Extremes& extremes, double target) {
    if (!level.has_block) {
      block_.reset(variables.rows, depth_ == 0 ? Reuse::likely : Reuse::unlikely);
      block_.prefetch(likely_to_move(variables, cached_ && depth_ == 0));
      level.has_block = true;
    }
    const std::vector<double> before = variables.beta;
    // A small block in double is never shrunk and loses no digits, so one round can finish it.
    const bool at_once =
        sizeof(T) == sizeof(double) && variables.size() <= policy::largest_unshrunk_problem;
    run_inner(variables,
              {at_once ? 0 : policy::block_target.of_gap, policy::block_target.of_tolerance},
              extremes.gap(), target);
    Moves moves;
    for (std::size_t i = 0; i < variables.size(); ++i) {
      moves.add(static_cast<Index>(i), before[i], variables.beta[i]);
    }
    turn_.spent.add(moves);
    const std::vector<T> factors(moves.coefficients.begin(), moves.coefficients.end());
    std::vector<const T*> rows;
    rows.reserve(moves.rows.size());
    for (const Index i : moves.rows) rows.push_back(block_.row(i));
    std::vector<double> change(block_.width());
    for (std::size_t first = 0; first < rows.size(); first += rows_per_sum) {
      const std::size_t count = std::min(rows_per_sum, rows.size() - first);
      tile_ops<T>().add_rows(&rows[first], &factors[first], count, change.size(), change.data());
    }
    for (std::size_t i = 0; i < variables.size(); ++i) variables.gradient[i] += change[i];
    return !rows.empty();
  }

  std::vector<Index> select(SelectionRule rule, const Variables& variables, Level& level,
                            const Extremes& extremes) const {
    const std::size_t size = working_set_size(variables.size());
    if (rule == SelectionRule::worst)
      return select_worst(variables, extremes, level.last_set, size, turn_.runtime);
    const Index centre =
        worst_violator(variables, extremes, chooser_.rounds() % 2 == 0, turn_.runtime);
    const auto closeness = level.columns->closeness(variables.rows[centre], variables);
    return select_closest(variables, extremes, closeness, size, turn_.runtime);
  }

  /// Runs one round. Returns false if it shows that no more progress can be made.
  bool solve_working_set(Variables& variables, Level& level, const Extremes& extremes,
                         double target) {
    if (!level.columns)
      level.columns = std::make_unique<LevelColumns<T>>(variables, turn_.gram, turn_.runtime);
    const SelectionRule rule =
        cached_ || traits_.sums_are_cheap ? SelectionRule::worst : chooser_.next();
    std::vector<Index> members = select(rule, variables, level, extremes);
    Variables set = variables.subset(members);
    block_.reset(set.rows, Reuse::unlikely);
    block_.prefetch(likely_to_move(set, moved_share_ > policy::moved_share_to_prefetch_all));
    run_inner(set, working_set_target(), extremes.gap(), target);

    Moves moves;
    double bounded = 1;
    double released = 0;
    for (std::size_t k = 0; k < members.size(); ++k) {
      moves.add(set.rows[k], variables.beta[members[k]], set.beta[k]);
      if (variables.is_free(members[k])) continue;
      ++bounded;
      released += set.beta[k] != variables.beta[members[k]] ? 1 : 0;
    }
    turn_.spent.add(moves);
    level.columns->apply(moves, variables);
    const std::size_t cost = count_update(moves, variables.size());
    double gain = 0;
    for (std::size_t k = 0; k < members.size(); ++k) {
      double& beta = variables.beta[members[k]];
      gain += (set.beta[k] - beta) * (set.gradient[k] + variables.gradient[members[k]]) / 2;
      beta = set.beta[k];
    }

    chooser_.record(rule, gain, static_cast<double>(cost));
    moved_share_ = released / bounded;
    level.last_set = std::move(members);
    return rule == SelectionRule::closest || !moves.rows.empty();
  }

  [[nodiscard]] static std::vector<Index> likely_to_move(const Variables& set, bool all) {
    std::vector<Index> members;
    for (std::size_t k = 0; k < set.size(); ++k) {
      if (all || set.is_free(k)) members.push_back(static_cast<Index>(k));
    }
    return members;
  }

  /// An operation in double counts as two in float.
  static constexpr double cost_factor = sizeof(T) == sizeof(float) ? 1 : 2;

  Turn& turn_;
  const GramTraits& traits_ = turn_.gram.traits();
  bool cached_ = traits_.repays_caching();
  /// A problem of up to this many variables is solved on one block.
  std::size_t whole_size_ =
      cached_ && sizeof(T) == sizeof(float) ? policy::largest_cached_block : policy::largest_block;
  std::size_t depth_ = 0;  ///< How many times the present problem has been shrunk.
  /// The share that moved, among the last working set's variables that were at a bound.
  double moved_share_ = 1;
  RuleChooser chooser_;
  WorkingBlock<T> block_;
};

}  // namespace

StopReason run_two_level(Precision precision, Variables& variables, Turn& turn) {
  const double target = turn.settings.tolerance;
  if (precision == Precision::in_float) return TwoLevelSolver<float>(turn).run(variables, target);
  return TwoLevelSolver<double>(turn).run(variables, target);
}

}  // namespace gramian
