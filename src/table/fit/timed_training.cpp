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

TrainedModel train_once(const PartTrainer& trainer, const Prepared& part, const Recipe& recipe,
                        Deadline deadline, const Context& context) {
  const auto began = Deadline::Clock::now();
  const Deadline learning = deadline.share(0.5);
  TableModelData model = recipe.is_learned ? trainer.train_learned(part, learning, context)
                                           : trainer.train(part, recipe.tuned.chosen, context);
  const std::chrono::duration<double> taken = Deadline::Clock::now() - began;
  return {std::move(model), part.rows.size(), taken.count(),
          recipe.is_learned && learning.has_passed()};
}

/// Supposes that the time grows with the square of the rows, and keeps some in reserve.
std::size_t next_size(const TrainedModel& last, std::size_t all, Deadline deadline) {
  const double growth = std::sqrt(0.7 * std::max(deadline.seconds_left(), 0.0) / last.seconds);
  const auto rows = static_cast<double>(last.rows);
  if (growth * rows >= static_cast<double>(all)) return all;
  return std::min(
      all, static_cast<std::size_t>(rows * std::clamp(growth, least_growth, most_growth)) + 1);
}

}  // namespace

TrainedModel train_in_time(const PartTrainer& trainer, const Prepared& part, const Recipe& recipe,
                           std::optional<TrainedModel> so_far, Deadline deadline,
                           const Context& context) {
  if (!deadline.time()) return train_once(trainer, part, recipe, deadline, context);
  const auto sample_of_size = [&](std::size_t rows) {
    if (rows >= part.rows.size()) return part;
    return trainer.prepare(trainer.sample(part.rows, rows)).value_or(part);
  };
  TrainedModel best =
      so_far ? std::move(*so_far)
             : train_once(trainer, sample_of_size(rows_of_first_model), recipe, deadline, context);
  for (std::size_t size = 0; best.rows < part.rows.size();) {
    // A sample may have fewer rows than were asked for, so the size itself must rise.
    size = std::max(size + size / 4, next_size(best, part.rows.size(), deadline));
    const bool finished = deadline.attempt(context, [&](const Context& timed) {
      best = train_once(trainer, sample_of_size(size), recipe, deadline, timed);
    });
    if (!finished) break;
  }
  return best;
}

}  // namespace gramian
