// Estimates of rounding errors, which are made from the model alone.

#ifndef GRAMIAN_EXPORT_PRECISION_H
#define GRAMIAN_EXPORT_PRECISION_H

#include <span>

#include "export/portable_model.h"

namespace gramian {

/// Whether, in double, distances stay accurate as differences of large sums, such as
/// |x|² + |z|² - 2 x·z. The rows are measured from `origin`.
bool can_expand_distances(const PortableSums& sums, std::span<const double> origin);

/// Whether float keeps the model's answers for rows of about the size of its centres. `spreads`
/// says how much each function varies, since small values need small errors to keep their signs.
bool does_float_suffice(const PortableModel& model, std::span<const double> spreads);

/// Whether a float holds each of the values exactly.
bool are_floats(std::span<const double> values);

}  // namespace gramian

#endif
