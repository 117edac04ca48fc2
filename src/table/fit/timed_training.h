#ifndef GRAMIAN_TABLE_FIT_TIMED_TRAINING_H
#define GRAMIAN_TABLE_FIT_TIMED_TRAINING_H

#include <cstddef>
#include <optional>

#include "table/fit/contest.h"

namespace gramian {

struct TrainedModel {
  TableModelData model;
  std::size_t rows = 0;
  double seconds = 0;
  bool was_hurried = false;  ///< Whether the deadline may have ended the learning of the kernel.
  bool lacks_folds = false;  ///< Whether the deadline cut short the calibration of a detector.
};

/// Trains on the whole part if the deadline allows it, and otherwise on as large a sample as it
/// does. Samples grow from the model that there is so far. Without one, a first small model is
/// trained whatever the time.
TrainedModel train_in_time(const PartTrainer& trainer, const Prepared& part, const Recipe& recipe,
                           std::optional<TrainedModel> so_far, Deadline deadline,
                           const Context& context);

}  // namespace gramian

#endif
