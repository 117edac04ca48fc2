#ifndef GRAMIAN_TABLE_FIT_ANOMALY_BOUNDARY_H
#define GRAMIAN_TABLE_FIT_ANOMALY_BOUNDARY_H

#include <optional>

#include "table/fit/timed_training.h"

namespace gramian {

/// Gives a detector this calibration, and moves its boundary to where a share nu of new normal rows
/// is flagged. Its machine's warnings say if the calibration is too rough for that.
void set_boundary(const DetailedPlan& plan, TableModelData& model, TableCalibration calibration,
                  double nu);

/// As train_in_time(), for anomalies. It then calibrates the detector on folds of the part, and
/// moves its boundary to where a share nu of new normal rows is flagged. If that cannot be done,
/// the machine's warnings say so.
TrainedModel train_detector(const PartTrainer& trainer, const Prepared& part, Recipe recipe,
                            std::optional<TrainedModel> so_far, Deadline deadline,
                            const Context& context);

}  // namespace gramian

#endif
