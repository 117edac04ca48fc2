#include "solver/solver.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "data/row_storage.h"
#include "solver/certificate.h"
#include "solver/two_level.h"
#include "solver/variables.h"

namespace gramian {
namespace {

bool starts_in_float(const Gram& gram) {
  // A tiny problem takes no time in either precision.
  const auto rows = static_cast<double>(gram.rows().size());
  return gram.traits().fits_float && rows * rows * gram.traits().entry_cost > 2e6;
}

/// The mean gradient of the free variables or, without any, the middle of the range left open.
double offset_of(const Variables& variables, const Extremes& extremes, std::size_t group) {
  double sum = 0;
  double count = 0;
  for (std::size_t i = 0; i < variables.size(); ++i) {
    if (variables.group(i) != group || !variables.is_free(i)) continue;
    sum += variables.gradient[i];
    ++count;
  }
  return count > 0 ? sum / count : extremes.middle(group);
}

class Driver {
 public:
  Driver(const DualProblem& problem, WarmStart start, const Gram& gram,
         const SolverSettings& settings, const Runtime& runtime)
      : problem_(problem),
        gram_(gram),
        settings_(settings),
        runtime_(runtime),
        variables_{problem.rows,  std::move(start.beta), std::move(start.gradient), problem.lower,
                   problem.upper, problem.first_group,   problem.shares_rows},
        auditor_(problem, gram, settings.tolerance, runtime),
        in_float_(starts_in_float(gram)) {
    // The gradient is known at the start, or else at zero; the move from there is applied to it.
    variables_.beta.resize(problem.size());
    std::vector<double> known_at = variables_.beta;
    if (variables_.gradient.empty()) {
      variables_.gradient = problem.linear;
      known_at.assign(problem.size(), 0);
    } else {
      inherited_drift_ = infinity;
    }
    variables_.make_feasible(problem.sums);
    const Moves moves = variables_.moves_since(known_at);
    effort_.add(moves);
    const auto apply = in_float_ ? apply_moves<float> : apply_moves<double>;
    apply(moves, all_indices(problem.size()), variables_, gram, Reuse::likely, runtime);
  }

  Solution run() {
    for (double last_gap = infinity;;) {
      const auto improve = in_float_ ? run_two_level<float> : run_two_level<double>;
      const StopReason reason = improve(variables_, gram_, settings_, effort_, runtime_);
      auditor_.audit(variables_, drift_bound());
      const double gap = variables_.extremes().gap();
      if (gap <= 1.5 * settings_.tolerance) return finish(StopReason::converged);
      if (reason == StopReason::step_limit) return finish(reason);
      if (reason == StopReason::stalled || gap > last_gap / 2) {
        if (!in_float_) return finish(StopReason::stalled);
        switch_to_double();
        last_gap = infinity;
      } else {
        last_gap = gap;
      }
    }
  }

 private:
  [[nodiscard]] double drift_bound() const {
    const double epsilon =
        in_float_ ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon();
    const GramTraits& traits = gram_.traits();
    return inherited_drift_ + effort_.travel * (traits.error + traits.magnitude) * epsilon / 2;
  }

  void switch_to_double() {
    auditor_.refresh(variables_, all_indices(variables_.size()));
    in_float_ = false;
  }

  Solution finish(StopReason reason) {
    Solution solution;
    solution.objective = auditor_.objective(variables_);
    const Extremes extremes = variables_.extremes();
    solution.offsets = {offset_of(variables_, extremes, 0), offset_of(variables_, extremes, 1)};
    solution.gap = extremes.gap();
    solution.steps = effort_.steps;
    solution.reason = reason;
    solution.beta = std::move(variables_.beta);
    solution.gradient = std::move(variables_.gradient);
    return solution;
  }

  const DualProblem& problem_;
  const Gram& gram_;
  const SolverSettings& settings_;
  const Runtime& runtime_;
  Variables variables_;
  Auditor auditor_;
  Effort effort_;
  bool in_float_;
  double inherited_drift_ = 0;
};

}  // namespace

Solution solve(const DualProblem& problem, WarmStart start, const Gram& gram,
               const SolverSettings& settings, const Runtime& runtime) {
  return Driver(problem, std::move(start), gram, settings, runtime).run();
}

std::size_t solver_memory(std::size_t variables, const Gram& gram) {
  constexpr double state_per_variable = 256;
  const double entry = starts_in_float(gram) ? sizeof(float) : sizeof(double);
  const auto block = static_cast<double>(std::min(variables, largest_block));
  return static_cast<std::size_t>(static_cast<double>(variables) *
                                      (state_per_variable + entry * gram.traits().column_size) +
                                  block * block * entry);
}

}  // namespace gramian
