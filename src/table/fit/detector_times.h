#ifndef GRAMIAN_TABLE_FIT_DETECTOR_TIMES_H
#define GRAMIAN_TABLE_FIT_DETECTOR_TIMES_H

#include "table/fit/fit_plan.h"

namespace gramian {

/// New rows are later than the training rows, and that is no anomaly. So this leaves a detector
/// only the cycles of its dates that training covers well, and ignores a column of times that has
/// none. A column whose type was given stays as it is, and so does a table that has nothing else.
void drop_places_in_time(const Table& table, DetailedPlan& plan);

}  // namespace gramian

#endif
