#ifndef GRAMIAN_GRAM_CPU_MATRIX_MEASURE_H
#define GRAMIAN_GRAM_CPU_MATRIX_MEASURE_H

#include <memory>

#include "gram/cpu/measure.h"

namespace gramian {

/// Reads precomputed kernel values. `rows` is either a square matrix, whose row j stands for column
/// j of any row given later, or a model's support vectors, which each hold their column's number.
std::unique_ptr<Measure> make_matrix_measure(const Rows& rows, RowRole role);

}  // namespace gramian

#endif
