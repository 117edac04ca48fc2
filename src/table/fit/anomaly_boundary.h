#ifndef GRAMIAN_TABLE_FIT_ANOMALY_BOUNDARY_H
#define GRAMIAN_TABLE_FIT_ANOMALY_BOUNDARY_H

#include <optional>

#include "table/fit/timed_training.h"

namespace gramian {

/// As train_in_time(), for anomalies. It then calibrates the detector on folds of the part, and
/// moves its boundary to where a share nu of new normal rows is flagged. If that cannot be done,
/// the machine's warnings say so.
TrainedModel train_detector(const PartTrainer& trainer, const Prepared& part, Recipe recipe,
                            std::optional<TrainedModel> so_far, Deadline deadline,
                            const Context& context);

}  // namespace gramian

#endif
