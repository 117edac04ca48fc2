#ifndef GRAMIAN_TABLE_FIT_SELECTION_METRIC_H
#define GRAMIAN_TABLE_FIT_SELECTION_METRIC_H

#include <cstddef>
#include <string>
#include <string_view>

#include "evaluate/metrics.h"

namespace gramian {

/// The metric that the user has named, or else log loss or RMSE. There are no classes in a
/// regression. Throws InputError for a name that is unknown or does not suit the task.
Metric selection_metric(const std::string& name, std::size_t classes);

/// What a search's scores are called, if it goes by this metric.
std::string_view search_score_name(const Metric& metric);

}  // namespace gramian

#endif
