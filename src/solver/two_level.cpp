#include "data/row_storage.h"
#include "solver/certificate.h"
#include "solver/methods.h"
#include "solver/policy.h"
#include "solver/rounds.h"
#include "solver/solver_meter.h"

namespace gramian {
namespace {

/// Runs rounds, and shrinks the problem whenever few of its variables can still violate.
template <class T>
class TwoLevelSolver {
 public:
  explicit TwoLevelSolver(Turn& turn) : turn_(turn), rounds_(turn) {}

  StopReason run(Variables& variables, double target, bool is_shrunk = false) {
    Level level = {is_shrunk};
    for (;;) {
      turn_.runtime.check_stop();
      const Extremes extremes = variables.extremes(turn_.runtime);
      if (extremes.gap() <= target) return StopReason::converged;
      if (sizeof(T) == sizeof(double) && is_unbounded(variables, turn_.gram)) {
        return StopReason::unbounded;
      }
      if (const auto reason = turn_.interruption()) return *reason;
      turn_.meter.note_round(variables, extremes.gap(), turn_.spent.work);

      if (worth_shrinking(variables, extremes, level)) {
        level = Level{is_shrunk};
        const StopReason reason =
            run_shrunk(variables, variables.candidates(extremes, turn_.runtime),
                       gap_target(shrunk_target(variables.size(), level), extremes.gap(), target));
        if (reason != StopReason::converged) return reason;
      } else if (!rounds_.run(variables, level, extremes, target)) {
        return StopReason::stalled;
      }
    }
  }

 private:
  using Level = typename Rounds<T>::Level;

  [[nodiscard]] bool worth_shrinking(const Variables& variables, const Extremes& extremes,
                                     const Level& level) const {
    const std::size_t size = variables.size();
    if (!turn_.settings.shrinking || size <= policy::largest_unshrunk_problem) return false;
    const auto candidates =
        static_cast<double>(variables.count_candidates(extremes, turn_.runtime));
    return candidates < static_cast<double>(size) * (rounds_.fits_one_block(size, level)
                                                         ? policy::share_to_shrink_block
                                                         : policy::share_to_shrink);
  }

  [[nodiscard]] policy::GapTarget shrunk_target(std::size_t variables, const Level& level) const {
    const bool is_costly_to_return =
        variables > policy::largest_problem_to_revisit || rounds_.fits_one_block(variables, level);
    if (!is_costly_to_return) return policy::shrunk_target;
    // Only the outermost level aims below the tolerance. Inner levels keep its target.
    return {0, level.is_shrunk ? 1 : policy::shrunk_target.of_tolerance};
  }

  /// Solves `members` as a smaller problem, then applies their net change to the rest, once.
  StopReason run_shrunk(Variables& variables, std::span<const Index> members, double target) {
    Variables part = variables.subset(members);
    const StopReason reason = run(part, target, true);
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
    rounds_.count_update(moves, rest.size());
    apply_moves<T>(moves, rest, variables, turn_.gram, Reuse::likely, turn_.runtime);
    return reason;
  }

  Turn& turn_;
  Rounds<T> rounds_;
};

}  // namespace

StopReason run_two_level(Precision precision, Variables& variables, Turn& turn) {
  const double target = turn.settings.tolerance;
  if (precision == Precision::in_float) return TwoLevelSolver<float>(turn).run(variables, target);
  return TwoLevelSolver<double>(turn).run(variables, target);
}

}  // namespace gramian
