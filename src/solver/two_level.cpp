#include "solver/two_level.h"

#include <algorithm>
#include <cmath>

#include "data/row_storage.h"
#include "gram/cached_gram.h"
#include "gram/cpu/tile_ops.h"
#include "solver/inner_smo.h"
#include "solver/selection.h"
#include "solver/working_block.h"

namespace gramian {
namespace {

/// The columns of all variables of one level of shrinking.
template <class T>
class LevelColumns {
 public:
  LevelColumns(const Variables& variables, const Gram& gram, const Runtime& runtime)
      : gram_(gram),
        runtime_(runtime),
        distinct_(variables.rows, variables.shares_rows),
        columns_(gram.columns<T>(distinct_.rows, Reuse::likely, runtime)),
        change_(padded_width(distinct_.rows.size())) {}

  void apply(const Moves& moves, Variables& variables) {
    std::fill(change_.begin(), change_.end(), 0.0);
    columns_->accumulate({&gram_.rows(), moves.rows}, moves.coefficients, change_, runtime_);
    for (std::size_t i = 0; i < variables.size(); ++i) {
      variables.gradient[i] += change_[distinct_.place_of(i)];
    }
  }

  /// Minus the squared distance in feature space from a row to each candidate, but for a constant.
  std::vector<float> closeness(Index row, const Variables& variables,
                               std::span<const Index> candidates) {
    const Buffer<T> entries(change_.size());
    T* place = entries.data();
    columns_->block({&gram_.rows(), {&row, 1}}, {&place, 1}, runtime_);
    const std::span<const double> diagonal = gram_.diagonal();
    std::vector<float> values(candidates.size());
    for (std::size_t k = 0; k < values.size(); ++k) {
      const Index i = candidates[k];
      values[k] = static_cast<float>(entries[distinct_.place_of(i)] -
                                     (diagonal[variables.rows[i]] - diagonal[row]) / 2);
    }
    return values;
  }

 private:
  const Gram& gram_;
  const Runtime& runtime_;
  DistinctRows distinct_;
  std::unique_ptr<GramColumns<T>> columns_;
  std::vector<double> change_;
};

template <class T>
class TwoLevelSolver {
 public:
  TwoLevelSolver(const Gram& gram, const SolverSettings& settings, Effort& effort,
                 const Runtime& runtime)
      : gram_(gram),
        settings_(settings),
        effort_(effort),
        runtime_(runtime),
        costly_(gram.traits().entry_cost > least_cost_to_cache),
        block_size_(costly_ ? 256 : 1024),
        block_(gram, runtime) {}

  StopReason run(Variables& variables, double target) {
    Level level;
    for (;;) {
      runtime_.check_stop();
      const Extremes extremes = variables.extremes();
      if (extremes.gap() <= target) return StopReason::converged;
      if (effort_.steps == settings_.max_steps) return StopReason::step_limit;
      const std::vector<Index> candidates = variables.candidates(extremes);
      if (settings_.shrinking && level.may_shrink && variables.size() > 256 &&
          candidates.size() < 0.7 * variables.size()) {
        level = Level();
        const double part_target = std::max(0.9 * target, 0.1 * extremes.gap());
        const StopReason reason = run_part(variables, candidates, part_target);
        if (reason != StopReason::converged) return reason;
        continue;
      }
      const bool moved = variables.size() <= 2 * block_size_
                             ? solve_whole(variables, level, extremes, target)
                             : solve_working_set(variables, level, extremes, candidates, target);
      if (!moved) return StopReason::stalled;
    }
  }

 private:
  struct Level {
    std::unique_ptr<LevelColumns<T>> columns;
    std::vector<Index> last_set;
    std::size_t rounds = 0;
    bool may_shrink = true;
    bool has_block = false;
  };

  /// Solves `members` as a smaller problem, then applies their net change to the rest, once.
  StopReason run_part(Variables& variables, std::span<const Index> members, double target) {
    Variables part = variables.subset(members);
    const StopReason reason = run(part, target);
    Moves moves;
    std::vector<Index> rest;
    for (std::size_t i = 0, k = 0; i < variables.size(); ++i) {
      if (k == members.size() || static_cast<std::size_t>(members[k]) != i) {
        rest.push_back(static_cast<Index>(i));
        continue;
      }
      moves.add(variables.rows[i], variables.beta[i], part.beta[k]);
      variables.beta[i] = part.beta[k];
      variables.gradient[i] = part.gradient[k++];
    }
    apply_moves<T>(moves, rest, variables, gram_, Reuse::likely, runtime_);
    return reason;
  }

  std::int64_t run_inner(Variables& set, double target, double gap) {
    std::int64_t steps = 50 * static_cast<std::int64_t>(set.size()) + 1000;
    if (settings_.max_steps >= 0) steps = std::min(steps, settings_.max_steps - effort_.steps);
    steps = run_smo(set, block_, gram_.diagonal(), {target, steps});
    effort_.steps += steps;
    runtime_.report_steps(steps, gap);
    return steps;
  }

  /// A problem that fits one block is its own working set, and the block's rows update it.
  bool solve_whole(Variables& variables, Level& level, const Extremes& extremes, double target) {
    if (!level.has_block) {
      block_.reset(variables.rows, Reuse::likely);
      block_.prefetch(likely_to_move(variables, true));
      level.has_block = true;
    }
    const std::vector<double> before = variables.beta;
    const auto had = block_.rows_computed();
    run_inner(variables, std::max(0.9 * target, 0.05 * extremes.gap()), extremes.gap());
    Moves moves;
    for (std::size_t i = 0; i < variables.size(); ++i) {
      moves.add(static_cast<Index>(i), before[i], variables.beta[i]);
    }
    effort_.add(moves);
    const std::vector<T> factors(moves.coefficients.begin(), moves.coefficients.end());
    std::vector<const T*> rows;
    for (const Index i : moves.rows) rows.push_back(block_.row(i));
    std::vector<double> change(block_.width());
    for (std::size_t first = 0; first < rows.size(); first += rows_per_sum) {
      tile_ops<T>().add_rows(&rows[first], &factors[first],
                             std::min(rows_per_sum, rows.size() - first), change.size(),
                             change.data());
    }
    for (std::size_t i = 0; i < variables.size(); ++i) variables.gradient[i] += change[i];
    return !rows.empty();
  }

  bool solve_working_set(Variables& variables, Level& level, const Extremes& extremes,
                         std::span<const Index> candidates, double target) {
    if (!level.columns)
      level.columns = std::make_unique<LevelColumns<T>>(variables, gram_, runtime_);
    const bool near = !costly_ && 0 && level.rounds % (int)8 != 8 - 1;
    std::vector<Index> members;
    if (near) {
      const std::size_t group = extremes.gap(1) > extremes.gap(0) ? 1 : 0;
      const bool rising = level.rounds % 2 == 0;
      const Index worst = *std::find_if(candidates.begin(), candidates.end(), [&](Index i) {
        return variables.group[i] == group &&
               (rising ? variables.can_rise(i) && variables.gradient[i] == extremes.top[group]
                       : variables.can_fall(i) && variables.gradient[i] == extremes.bottom[group]);
      });
      members = select_closest(
          candidates, level.columns->closeness(variables.rows[worst], variables, candidates),
          block_size_);
    } else {
      members = select_worst(variables, extremes, candidates, level.last_set, block_size_);
    }
    ++level.rounds;
    Variables set = variables.subset(members);
    block_.reset(set.rows, Reuse::unlikely);
    block_.prefetch(likely_to_move(set, false));
    run_inner(set, std::max(0.8 * target, 0.2 * extremes.gap()), extremes.gap());
    Moves moves;
    for (std::size_t k = 0; k < members.size(); ++k) {
      moves.add(set.rows[k], variables.beta[members[k]], set.beta[k]);
      variables.beta[members[k]] = set.beta[k];
    }
    effort_.add(moves);
    level.columns->apply(moves, variables);
    level.last_set = std::move(members);
    moved_share_ = static_cast<double>(moves.rows.size()) / static_cast<double>(set.size());
    return near || !moves.rows.empty();
  }

  [[nodiscard]] std::vector<Index> likely_to_move(const Variables& set, bool whole) const {
    if (costly_ || (!whole && moved_share_ > 0.3)) return all_indices(set.size());
    std::vector<Index> members;
    for (std::size_t k = 0; k < set.size(); ++k) {
      if (set.is_free(k)) members.push_back(static_cast<Index>(k));
    }
    return members;
  }

  const Gram& gram_;
  const SolverSettings& settings_;
  Effort& effort_;
  const Runtime& runtime_;
  bool costly_;
  std::size_t block_size_;
  double moved_share_ = 0;
  WorkingBlock<T> block_;
};

}  // namespace

template <class T>
StopReason run_two_level(Variables& variables, const Gram& gram, const SolverSettings& settings,
                         Effort& effort, const Runtime& runtime) {
  return TwoLevelSolver<T>(gram, settings, effort, runtime).run(variables, settings.tolerance);
}

template StopReason run_two_level<float>(Variables&, const Gram&, const SolverSettings&, Effort&,
                                         const Runtime&);
template StopReason run_two_level<double>(Variables&, const Gram&, const SolverSettings&, Effort&,
                                          const Runtime&);

}  // namespace gramian
