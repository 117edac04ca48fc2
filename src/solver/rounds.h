#ifndef GRAMIAN_SOLVER_ROUNDS_H
#define GRAMIAN_SOLVER_ROUNDS_H

#include <algorithm>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "solver/inner_smo.h"
#include "solver/level_columns.h"
#include "solver/methods.h"
#include "solver/policy.h"
#include "solver/selection.h"
#include "solver/working_block.h"

namespace gramian {

/// The gap that a part of a problem is solved to.
inline double gap_target(policy::GapTarget target, double gap, double tolerance) {
  return std::max(target.of_tolerance * tolerance, target.of_gap * gap);
}

/// The rounds of the two-level method. A round solves some variables by SMO on their own block of
/// the kernel matrix, and then updates the gradients of all.
template <class T>
class Rounds {
 public:
  /// What is kept between the rounds on one set of variables.
  struct Level {
    bool is_shrunk = false;
    std::unique_ptr<LevelColumns<T>> columns = {};
    std::vector<Index> last_set = {};
    bool has_block = false;
    std::size_t rounds = 0;
  };

  explicit Rounds(Turn& turn);

  /// Whether a problem of this many variables is its own working set.
  [[nodiscard]] bool fits_one_block(std::size_t variables, const Level& level) const;

  /// Runs one round toward the gap `target`. Returns false if it shows that no more progress can be
  /// made.
  bool run(Variables& variables, Level& level, const Extremes& extremes, double target);

  /// Counts the work of applying `moves` to so many gradients. Returns it in rows of the matrix.
  std::size_t count_update(const Moves& moves, std::size_t gradients);

 private:
  /// The memory that one task needs to choose or to solve a working set.
  struct Workspace {
    WorkingBlock<T> block;
    typename LevelColumns<T>::Scratch scratch = {};
  };

  struct WorkingSet {
    std::vector<Index> members;
    Variables solved = {};  ///< The members after SMO.
    std::int64_t steps = 0;
    double gain = 0;  ///< Of the objective, if no other set moved.
  };

  template <class Task>
  void for_each_set(std::size_t count, const Task& task);

  [[nodiscard]] std::size_t working_set_size(std::size_t variables) const;
  [[nodiscard]] policy::GapTarget working_set_target() const;
  [[nodiscard]] std::vector<Index> choose_centres(const Variables& variables,
                                                  const Extremes& extremes) const;
  std::vector<WorkingSet> select(SelectionRule rule, const Variables& variables, const Level& level,
                                 const Extremes& extremes);
  std::int64_t run_inner(Variables& set, WorkingBlock<T>& block, double target) const;
  void count_steps(std::int64_t steps, std::size_t variables, double gap);
  /// Swaps the solved coefficients of `sets` with those of the problem, so a second call undoes the
  /// first. Returns the gain of the objective, and adds the work to `cost`.
  double apply(std::span<WorkingSet> sets, Variables& variables, Level& level, double& cost);
  bool solve_whole(Variables& variables, Level& level, const Extremes& extremes, double target);
  bool solve_working_sets(Variables& variables, Level& level, const Extremes& extremes,
                          double target);

  Turn& turn_;
  const GramTraits& traits_ = turn_.gram.traits();
  bool cached_ = traits_.repays_caching();
  /// The share that moved, among the last round's variables that were at a bound.
  double moved_share_ = 1;
  std::size_t most_sets_;  ///< For the next round.
  RuleChooser chooser_;
  std::mutex spare_mutex_;
  /// The workspaces that no task is using. Between rounds there is always one.
  std::vector<std::unique_ptr<Workspace>> spare_;
};

extern template class Rounds<float>;
extern template class Rounds<double>;

}  // namespace gramian

#endif
