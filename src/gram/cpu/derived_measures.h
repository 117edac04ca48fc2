#ifndef GRAMIAN_GRAM_CPU_DERIVED_MEASURES_H
#define GRAMIAN_GRAM_CPU_DERIVED_MEASURES_H

#include <memory>

#include "gram/cpu/measure.h"

namespace gramian {

/// mean_self_value and inverse_lengths: one number for each row, combined with one for each column.
std::unique_ptr<Measure> make_outer_measure(const MeasureSpec& spec, const Rows& rows,
                                            const Runtime& runtime);

/// Turns strings into sparse counts, and multiplies those.
std::unique_ptr<Measure> make_kmer_measure(const KmerSpec& spec, const Rows& rows, RowRole role,
                                           const Runtime& runtime);

/// Calls a user's function on one wide tile at a time.
std::unique_ptr<Measure> make_function_measure(const MeasureSpec& spec, const Rows& rows);

}  // namespace gramian

#endif
