#include "table/fit/approximation_switch.h"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "data/row_storage.h"
#include "gramian/error.h"
#include "learn/approximate/problem.h"
#include "table/fit/exact_time.h"

namespace gramian {
namespace {

/// So few rows are trained exactly unless the user asks otherwise, however slow the computer is.
constexpr std::size_t most_rows_always_exact = 20000;
constexpr double longest_unasked_seconds = 600;
/// A fit trains once to be scored, and once on all rows. A search or a detector's folds add to
/// that.
constexpr double trainings_without_search = 2;
constexpr double trainings_with_search = 6;
/// The share of the time that is left which may go to the timings.
constexpr double time_to_measure = 0.15;
constexpr std::size_t rows_of_rough_sample = 2000;
/// Cells that keep more encoded values would make a model file of over half a gigabyte.
constexpr std::size_t most_values_in_cells = 50'000'000;

bool can_approximate(const DetailedPlan& plan) {
  return plan.rows.size() > most_rows_always_exact && plan.machine() != MachineKind::perceptron &&
         plan.classes.size() <= most_approximate_classes;
}

/// The parameters of the contest, or else of a brief search. The time of a fit depends on them.
Trial rough_parameters(const PartTrainer& trainer, const Prepared& part, const Recipe& recipe,
                       Deadline deadline, const Context& context) {
  Trial trial = recipe.tuned.chosen;
  if (recipe.tuned.tuning.trials.empty()) {
    const auto sample = trainer.prepare(trainer.sample(part.rows, rows_of_rough_sample));
    trial = trainer.tune(sample ? *sample : part, true, deadline, context).chosen;
  }
  trial.options.tolerance = Options().tolerance;
  return trial;
}

bool is_exact_fit_longer(double seconds, const PartTrainer& trainer, const Prepared& part,
                         const Recipe& recipe, Deadline deadline, const Context& context) {
  const Trial trial = recipe.is_learned
                          ? Trial()
                          : rough_parameters(trainer, part, recipe, deadline.share(0.5), context);
  const auto time_sample = [&](std::size_t rows) {
    const auto sample = trainer.prepare(trainer.sample(part.rows, rows));
    if (!sample) return std::nan("");
    const auto began = Deadline::Clock::now();
    const bool finished = deadline.attempt(context, [&](const Context& timed) {
      // Learning a kernel takes as long for few rows as for many, so it is left out.
      (void)(recipe.is_learned ? trainer.train_learned(*sample, Deadline::after(0), timed)
                               : trainer.train(*sample, trial, timed));
    });
    return finished ? std::chrono::duration<double>(Deadline::Clock::now() - began).count()
                    : HUGE_VAL;
  };
  const double trainings = recipe.is_learned ? trainings_without_search : trainings_with_search;
  return would_take_over(seconds / trainings, trainer.plan().rows.size(), time_sample);
}

/// Empty if the fit is to be exact.
std::string reason_to_approximate(const PartTrainer& trainer, const Prepared& part,
                                  const Recipe& recipe, Deadline deadline, FitProgress& progress) {
  const DetailedPlan& plan = trainer.plan();
  const double longest =
      plan.names_machine() || plan.request.learn_kernel ? HUGE_VAL : longest_unasked_seconds;
  const double seconds = std::min(longest, deadline.seconds_left());
  if (!can_approximate(plan) || std::isinf(seconds)) return "";
  progress.begin("timing the exact fit", 0.02);
  try {
    if (!is_exact_fit_longer(seconds, trainer, part, recipe,
                             Deadline::after(time_to_measure * seconds), progress.context()))
      return "";
  } catch (const InputError&) {
    return "";  // A nu that suits all the rows may not suit a sample.
  }
  // The reason has no measured time in it, so that the same table gives the same model file.
  return plan.request.time_limit.value_or(HUGE_VAL) < longest
             ? "the exact fit would miss the time limit"
             : "the exact fit would take over ten minutes";
}

/// Names the method where the size of the table settles it. Otherwise each training chooses.
Approximation automatic_for(const PartTrainer& trainer, const Recipe& recipe, bool is_time_short) {
  const std::size_t rows = trainer.plan().rows.size();
  if (!recipe.is_learned && trainer.plan().machine() == MachineKind::svm) {
    if (rows > most_rows_to_name_method) return {ApproximateMethod::automatic};
    // With a size that holds all the rows, the scored model and the final one are both whole.
    return {ApproximateMethod::cells, is_time_short ? 0 : most_rows_to_name_method};
  }
  // Cells of ridge or logistic regression keep every row as a centre, and some in several cells.
  const Rows sample = trainer.encoded(trainer.whole(), rows_of_rough_sample).data.rows;
  const std::size_t values = sample.storage().stored_values() * rows / sample.size();
  return {values > most_values_in_cells ? ApproximateMethod::low_rank
                                        : ApproximateMethod::automatic};
}

}  // namespace

Approximation ApproximationSwitch::decide(const Prepared& part, const Recipe& recipe,
                                          FitProgress& progress) {
  if (!decided_) {
    reason_ = reason_to_approximate(trainer_, part, recipe, deadline_, progress);
    decided_ =
        Approximation{reason_.empty() ? ApproximateMethod::none : ApproximateMethod::automatic};
  }
  if (decided_->method == ApproximateMethod::automatic)
    decided_ = automatic_for(trainer_, recipe, !reason_.empty() || deadline_.time().has_value());
  return *decided_;
}

Approximation ApproximationSwitch::follow(const Predictor& machine) {
  decided_ = as_taken_by(machine, decided_.value());
  return *decided_;
}

}  // namespace gramian
