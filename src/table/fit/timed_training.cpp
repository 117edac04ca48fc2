#include "table/fit/timed_training.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

namespace gramian {
namespace {

constexpr std::size_t rows_of_first_model = 500;
/// A sample that is not this much larger than the last is not worth its time.
constexpr double least_growth = 1.3;
/// The time of a small sample says little about that of a much larger one.
constexpr double most_growth = 4;
/// An approximate fit is tried on all rows once they are at most so many times the last sample.
constexpr double longest_approximate_leap = 8;
/// Its time grows a little faster than its rows, since more rows get more landmarks.
constexpr double approximate_time_power = 1.2;
/// The share of the time that is left which may go to learning the kernel.
constexpr double time_to_learn = 0.5;

TrainedModel train_once(const PartTrainer& trainer, const Prepared& part, const Recipe& recipe,
                        Deadline learning, const Context& context) {
  const auto began = Deadline::Clock::now();
  TableModelData model =
      recipe.is_learned ? trainer.train_learned(part, learning, context, recipe.approximation)
                        : trainer.train(part, recipe.tuned.chosen, context, recipe.approximation);
  const std::chrono::duration<double> taken = Deadline::Clock::now() - began;
  return {std::move(model), part.rows.size(), taken.count(),
          recipe.is_learned && learning.has_passed()};
}

/// How many times more rows there is time for. Supposes that the time grows with this power of the
/// rows, and keeps some in reserve.
double affordable_growth(const TrainedModel& last, double seconds, double power) {
  return std::max(least_growth, std::pow(0.7 * std::max(seconds, 0.0) / last.seconds, 1 / power));
}

}  // namespace

TrainedModel train_in_time(const PartTrainer& trainer, const Prepared& part, const Recipe& recipe,
                           std::optional<TrainedModel> so_far, Deadline deadline,
                           const Context& context) {
  if (!deadline.time()) return train_once(trainer, part, recipe, deadline, context);
  const std::size_t all = part.rows.size();
  // Learning a kernel takes as long for few rows as for many. So it is done once, for the last
  // sample, and the samples before that only measure the speed and leave a model to fall back on.
  const auto train = [&](std::size_t rows, bool is_last, const Context& timed) {
    const Deadline learning = deadline.share(is_last ? time_to_learn : 0);
    if (rows >= all) return train_once(trainer, part, recipe, learning, timed);
    const auto sample = trainer.prepare(trainer.sample(part.rows, rows));
    Recipe for_sample = recipe;
    // An SVM would leave a small sample whole. The other machines try both methods on it.
    const bool is_svm = !recipe.is_learned && trainer.plan().machine() == MachineKind::svm;
    if (is_svm && recipe.approximation.method == ApproximateMethod::automatic &&
        rows <= most_rows_to_name_method)
      for_sample.approximation.method = ApproximateMethod::cells;
    return train_once(trainer, sample ? *sample : part, for_sample, learning, timed);
  };
  // A kernel that is learnt in haste may be worse than the one that there is.
  if (so_far && recipe.is_learned && deadline.seconds_left() < least_growth * so_far->seconds)
    return std::move(*so_far);
  TrainedModel best =
      so_far ? std::move(*so_far) : train(rows_of_first_model, all <= rows_of_first_model, context);
  for (std::size_t size = 0; best.rows < all;) {
    const double seconds = deadline.seconds_left() * (recipe.is_learned ? 1 - time_to_learn : 1);
    double growth = affordable_growth(best, seconds, 2);
    if (recipe.approximation.is_wanted()) {
      growth = std::max(growth, std::min(affordable_growth(best, seconds, approximate_time_power),
                                         longest_approximate_leap));
    }
    const auto rows = static_cast<double>(best.rows);
    const bool reaches_all = growth * rows >= static_cast<double>(all);
    // A sample may have fewer rows than were asked for, so the size itself must rise.
    size = reaches_all
               ? all
               : std::max(size + size / 4,
                          static_cast<std::size_t>(rows * std::min(growth, most_growth)) + 1);
    const bool is_last = size >= all || growth <= most_growth;
    const bool finished = deadline.attempt(
        context, [&](const Context& timed) { best = train(size, is_last, timed); });
    if (!finished || (is_last && recipe.is_learned)) break;
  }
  return best;
}

}  // namespace gramian
