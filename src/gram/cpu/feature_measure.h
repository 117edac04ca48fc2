#ifndef GRAMIAN_GRAM_CPU_FEATURE_MEASURE_H
#define GRAMIAN_GRAM_CPU_FEATURE_MEASURE_H

#include <memory>

#include "gram/cpu/measure.h"

namespace gramian {

/// A measure that sums over the features of two rows. `sensitivity` is the most that the kernel
/// changes for a unit change of the measure; it tells how exact small distances have to be.
std::unique_ptr<Measure> make_feature_measure(const MeasureSpec& spec, const Rows& rows,
                                              RowRole role, double sensitivity,
                                              const Runtime& runtime);

}  // namespace gramian

#endif
