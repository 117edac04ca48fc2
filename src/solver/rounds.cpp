#include "solver/rounds.h"

#include <cmath>
#include <utility>

#include "data/row_storage.h"
#include "gram/cpu/tile_ops.h"

namespace gramian {
namespace {

/// An operation in double counts as two in float.
template <class T>
constexpr double cost_factor = sizeof(T) == sizeof(float) ? 1 : 2;

std::vector<Index> likely_to_move(const Variables& set, bool all) {
  std::vector<Index> members;
  for (std::size_t k = 0; k < set.size(); ++k) {
    if (all || set.is_free(k)) members.push_back(static_cast<Index>(k));
  }
  return members;
}

/// Moves whose rows are places in a block.
Moves moves_by_place(std::span<const double> before, std::span<const double> after) {
  Moves moves;
  moves.rows.reserve(before.size());
  moves.coefficients.reserve(before.size());
  for (std::size_t k = 0; k < before.size(); ++k)
    moves.add(static_cast<Index>(k), before[k], after[k]);
  return moves;
}

/// What such moves add to the gradients of the block's own variables.
template <class T>
std::vector<double> effect_on_block(const Moves& moves, WorkingBlock<T>& block) {
  const std::vector<T> factors(moves.coefficients.begin(), moves.coefficients.end());
  std::vector<const T*> rows;
  rows.reserve(moves.rows.size());
  for (const Index i : moves.rows) rows.push_back(block.row(i));
  std::vector<double> change(block.width());
  for (std::size_t first = 0; first < rows.size(); first += rows_per_sum) {
    const std::size_t count = std::min(rows_per_sum, rows.size() - first);
    tile_ops<T>().add_rows(&rows[first], &factors[first], count, change.size(), change.data());
  }
  return change;
}

/// The gain of the objective when only `members` move, to their `solved` values.
template <class T>
double gain_on_block(const Variables& variables, std::span<const Index> members,
                     const Variables& solved, WorkingBlock<T>& block) {
  const Moves moves = moves_by_place(gather(variables.beta, members), solved.beta);
  const std::vector<double> change = effect_on_block(moves, block);
  double gain = 0;
  for (std::size_t k = 0; k < moves.rows.size(); ++k) {
    const Index place = moves.rows[k];
    gain -= moves.coefficients[k] * (solved.gradient[place] + change[place] / 2);
  }
  return gain;
}

/// Only under a narrow kernel are sets independent enough to be solved side by side. With a limit
/// on the steps, they could not tell how many each may take.
std::size_t set_limit(const Turn& turn) {
  const bool is_allowed = turn.gram.traits().skips_far_entries && turn.settings.max_steps < 0;
  return is_allowed ? policy::most_sets_in_a_round : 1;
}

}  // namespace

template <class T>
Rounds<T>::Rounds(Turn& turn) : turn_(turn), most_sets_(set_limit(turn)) {
  spare_.push_back(std::make_unique<Workspace>(Workspace{{turn.gram, turn.runtime}}));
}

template <class T>
bool Rounds<T>::fits_one_block(std::size_t variables, const Level& level) const {
  if (cached_ && sizeof(T) == sizeof(float)) return variables <= policy::largest_cached_block;
  return variables <= (level.is_shrunk && traits_.can_cache_rows() ? policy::largest_shrunk_block
                                                                   : policy::largest_block);
}

template <class T>
bool Rounds<T>::run(Variables& variables, Level& level, const Extremes& extremes, double target) {
  // A cached block is computed whole, which is a waste if few variables ever move. A few rounds on
  // working sets show that, and the rows that they compute stay in the cache.
  const bool tries_sets = cached_ && !level.is_shrunk &&
                          level.rounds++ < policy::rounds_before_cached_block &&
                          variables.size() > policy::largest_shrunk_block;
  return fits_one_block(variables.size(), level) && !tries_sets
             ? solve_whole(variables, level, extremes, target)
             : solve_working_sets(variables, level, extremes, target);
}

template <class T>
std::size_t Rounds<T>::count_update(const Moves& moves, std::size_t gradients) {
  const std::size_t rows =
      (traits_.sums_are_cheap ? 1 : moves.rows.size()) + policy::round_overhead;
  const double cost = std::min(traits_.entry_cost, least_cost_to_cache);
  turn_.spent.work += static_cast<double>(rows * gradients) * cost_factor<T> * cost;
  return rows;
}

/// Runs task(number, workspace) in parallel. There are only as many workspaces as threads at work.
template <class T>
template <class Task>
void Rounds<T>::for_each_set(std::size_t count, const Task& task) {
  turn_.runtime.for_each_job(count, count, [&](std::size_t number) {
    std::unique_ptr<Workspace> space;
    if (const std::lock_guard lock(spare_mutex_); !spare_.empty()) {
      space = std::move(spare_.back());
      spare_.pop_back();
    }
    if (!space) space = std::make_unique<Workspace>(Workspace{{turn_.gram, turn_.runtime}});
    task(number, *space);
    const std::lock_guard lock(spare_mutex_);
    spare_.push_back(std::move(space));
  });
}

template <class T>
std::size_t Rounds<T>::working_set_size(std::size_t variables) const {
  if (cached_) return policy::cached_working_set_size;
  if (traits_.sums_are_cheap) return policy::linear_working_set_size;
  const auto fits = [=](policy::WorkingSetSize row) { return variables < row.variables_below; };
  const std::size_t size = std::ranges::find_if(policy::working_set_sizes, fits)->size;
  return traits_.can_cache_rows() ? size : policy::distant_working_set_factor * size;
}

template <class T>
policy::GapTarget Rounds<T>::working_set_target() const {
  if (traits_.sharded) return policy::sharded_working_set_target;
  if (traits_.skips_far_entries) return policy::narrow_working_set_target;
  return cached_ ? policy::cached_working_set_target : policy::working_set_target;
}

/// The rows of bad violators that are so far apart that their neighbours barely affect each other.
template <class T>
std::vector<Index> Rounds<T>::choose_centres(const Variables& variables,
                                             const Extremes& extremes) const {
  const std::size_t room = variables.size() / (2 * working_set_size(variables.size()));
  const std::size_t most = std::clamp<std::size_t>(room, 1, most_sets_);
  std::vector<Index> rows =
      gather(variables.rows,
             worst_violators(variables, extremes, chooser_.rounds() % 2 == 0,
                             most == 1 ? 1 : policy::violators_per_set * most, turn_.runtime));
  if (rows.size() == 1) return rows;
  const std::size_t width = padded_width(rows.size());
  const Buffer<T> entries(rows.size() * width);
  turn_.gram.template columns<T>(rows, Reuse::unlikely, turn_.runtime)
      ->block_into(turn_.gram.own_rows(rows), entries.data(), width, turn_.runtime);
  std::vector<Index> chosen;
  for (std::size_t k = 0; k < rows.size() && chosen.size() < most; ++k) {
    const auto is_far = [&](Index other) {
      return entries[k * width + other] < policy::largest_entry_between_centres;
    };
    if (std::ranges::all_of(chosen, is_far)) chosen.push_back(static_cast<Index>(k));
  }
  return gather(rows, chosen);
}

template <class T>
auto Rounds<T>::select(SelectionRule rule, const Variables& variables, const Level& level,
                       const Extremes& extremes) -> std::vector<WorkingSet> {
  const std::size_t size = working_set_size(variables.size());
  if (rule == SelectionRule::worst) {
    return {{select_worst(variables, extremes, level.last_set, size, turn_.runtime)}};
  }
  const std::vector<Index> centres = choose_centres(variables, extremes);
  std::vector<WorkingSet> sets(centres.size());
  for_each_set(sets.size(), [&](std::size_t s, Workspace& space) {
    sets[s].members = select_closest(variables, extremes,
                                     level.columns->closeness(centres[s], space.scratch), size);
  });
  if (sets.size() == 1) return sets;
  // A variable that several sets chose stays in the first of them.
  std::vector<bool> taken(variables.size());
  for (WorkingSet& set : sets) {
    std::erase_if(set.members, [&](Index i) { return taken[i]; });
    for (const Index i : set.members) taken[i] = true;
  }
  std::erase_if(sets, [](const WorkingSet& set) { return set.members.empty(); });
  return sets;
}

template <class T>
std::int64_t Rounds<T>::run_inner(Variables& set, WorkingBlock<T>& block, double target) const {
  auto steps = static_cast<std::int64_t>(policy::smo_step_limit(set.size()));
  const std::int64_t most_steps = turn_.settings.max_steps;
  if (most_steps >= 0) steps = std::min(steps, most_steps - turn_.spent.steps);
  return run_smo(set, block, turn_.gram.diagonal(), {target, steps});
}

template <class T>
void Rounds<T>::count_steps(std::int64_t steps, std::size_t variables, double gap) {
  turn_.spent.steps += steps;
  turn_.spent.work += cost_factor<T> * static_cast<double>(steps) *
                      policy::smo_step_work(static_cast<double>(variables));
  turn_.runtime.report_steps(steps, gap);
}

/// The gradients are updated from the block's rows.
template <class T>
bool Rounds<T>::solve_whole(Variables& variables, Level& level, const Extremes& extremes,
                            double target) {
  WorkingBlock<T>& block = spare_.back()->block;
  if (!level.has_block) {
    block.reset(variables.rows, level.is_shrunk ? Reuse::unlikely : Reuse::likely);
    block.prefetch(likely_to_move(variables, cached_ && !level.is_shrunk));
    level.has_block = true;
  }
  const std::vector<double> before = variables.beta;
  policy::GapTarget shares = policy::block_target;
  // A small block in double is never shrunk and loses no digits, so one round can finish it.
  if (sizeof(T) == sizeof(double) && variables.size() <= policy::largest_unshrunk_problem)
    shares.of_gap = 0;
  count_steps(run_inner(variables, block, gap_target(shares, extremes.gap(), target)),
              variables.size(), extremes.gap());
  const Moves moves = moves_by_place(before, variables.beta);
  turn_.spent.add(moves);
  const std::vector<double> change = effect_on_block(moves, block);
  for (std::size_t i = 0; i < variables.size(); ++i) variables.gradient[i] += change[i];
  return !moves.rows.empty();
}

template <class T>
double Rounds<T>::apply(std::span<WorkingSet> sets, Variables& variables, Level& level,
                        double& cost) {
  Moves moves;
  std::vector<Index> moved;
  for (WorkingSet& set : sets) {
    for (std::size_t k = 0; k < set.members.size(); ++k) {
      double& beta = variables.beta[set.members[k]];
      if (beta != set.solved.beta[k]) moved.push_back(set.members[k]);
      moves.add(set.solved.rows[k], beta, set.solved.beta[k]);
      std::swap(beta, set.solved.beta[k]);
    }
  }
  const std::vector<double> before = gather(variables.gradient, moved);
  turn_.spent.add(moves);
  level.columns->apply(moves, variables);
  cost += static_cast<double>(count_update(moves, variables.size()));
  double gain = 0;
  for (std::size_t k = 0; k < moved.size(); ++k) {
    gain -= moves.coefficients[k] * (before[k] + variables.gradient[moved[k]]) / 2;
  }
  return gain;
}

template <class T>
bool Rounds<T>::solve_working_sets(Variables& variables, Level& level, const Extremes& extremes,
                                   double target) {
  if (!level.columns) {
    level.columns = std::make_unique<LevelColumns<T>>(variables, turn_.gram, turn_.runtime);
  }
  const SelectionRule rule =
      cached_ || traits_.sums_are_cheap ? SelectionRule::worst : chooser_.next();
  std::vector<WorkingSet> sets = select(rule, variables, level, extremes);
  const double set_target = gap_target(working_set_target(), extremes.gap(), target);
  for_each_set(sets.size(), [&](std::size_t s, Workspace& space) {
    WorkingSet& set = sets[s];
    set.solved = variables.subset(set.members);
    space.block.reset(set.solved.rows, Reuse::unlikely);
    space.block.prefetch(
        likely_to_move(set.solved, moved_share_ > policy::moved_share_to_prefetch_all));
    set.steps = run_inner(set.solved, space.block, set_target);
    if (sets.size() > 1) set.gain = gain_on_block(variables, set.members, set.solved, space.block);
  });

  double bounded = 1;
  double released = 0;
  double expected_gain = 0;
  bool moved = false;
  for (const WorkingSet& set : sets) {
    count_steps(set.steps, set.members.size(), extremes.gap());
    expected_gain += set.gain;
    for (std::size_t k = 0; k < set.members.size(); ++k) {
      const bool has_moved = set.solved.beta[k] != variables.beta[set.members[k]];
      moved |= has_moved;
      if (variables.is_free(set.members[k])) continue;
      ++bounded;
      released += has_moved ? 1 : 0;
    }
  }
  moved_share_ = released / bounded;

  double cost = 0;
  double gain = apply(sets, variables, level, cost);
  if (sets.size() > 1 && gain < policy::least_share_of_expected_gain * expected_gain) {
    // The sets got in each other's way, so only the first keeps its step.
    gain += apply(std::span(sets).subspan(1), variables, level, cost);
    most_sets_ = sets.size() / 2;
  } else if (rule == SelectionRule::closest) {
    most_sets_ = std::min(most_sets_ + 1, set_limit(turn_));
  }
  chooser_.record(rule, gain, cost);
  if (!sets.empty()) level.last_set = std::move(sets[0].members);
  return rule == SelectionRule::closest || moved;
}

template class Rounds<float>;
template class Rounds<double>;

}  // namespace gramian
