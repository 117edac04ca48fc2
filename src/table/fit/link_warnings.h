#ifndef GRAMIAN_TABLE_FIT_LINK_WARNINGS_H
#define GRAMIAN_TABLE_FIT_LINK_WARNINGS_H

#include "table/fit/fit_plan.h"

namespace gramian {

/// Adds a warning if the table looks like repeated subjects or like a series in time, and the
/// request does not say so. Random splits would then flatter the model.
void warn_of_links(const Table& table, DetailedPlan& plan);

}  // namespace gramian

#endif
