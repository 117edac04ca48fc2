#ifndef GRAMIAN_TABLE_FIT_BACKGROUND_H
#define GRAMIAN_TABLE_FIT_BACKGROUND_H

#include <span>
#include <vector>

#include "table/fit/fit_plan.h"

namespace gramian {

/// A few of these rows that stand for all of them, for a model to store as the background of its
/// explanations. They rise, and a row of great weight may come more than once.
std::vector<Index> background_rows(const DetailedPlan& plan, std::span<const Index> rows);

}  // namespace gramian

#endif
