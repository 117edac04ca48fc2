#ifndef GRAMIAN_GRAM_CPU_INTEGER_MEASURE_H
#define GRAMIAN_GRAM_CPU_INTEGER_MEASURE_H

#include <memory>

#include "gram/cpu/measure.h"
#include "gram/cpu/quantization.h"

namespace gramian {

/// Computes dot products or squared distances in small integers, which is faster and exact.
/// `general` serves for any new row that is not quantized. In double, it also serves for all rows
/// unless their quantization is exact.
std::unique_ptr<Measure> make_integer_measure(MeasureKind kind, const Rows& rows, RowRole role,
                                              const Quantization& quantization,
                                              std::unique_ptr<Measure> general,
                                              const Runtime& runtime);

}  // namespace gramian

#endif
