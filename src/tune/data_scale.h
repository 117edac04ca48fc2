#ifndef GRAMIAN_TUNE_DATA_SCALE_H
#define GRAMIAN_TUNE_DATA_SCALE_H

#include "gramian/front/parts.h"
#include "learn/training_set.h"

namespace gramian {

/// Rounds to two significant digits, so that the values chosen are short to print and to type.
double to_two_digits(double value);

/// The gamma at which two typical rows are neither alike nor unrelated. For the RBF kernel on
/// standardised columns, that is about one over their number.
double typical_gamma(const Kernel& kernel, const CheckedData& data);

/// Half the squared distance of two typical rows in the kernel's feature space; 1 if there is none.
double typical_spread(const Kernel& kernel, const CheckedData& data, const Runtime& runtime);

/// Of the rows that count.
struct TargetSpread {
  explicit TargetSpread(const CheckedData& data);

  double mean_weight = 0;
  double deviation = 1;  ///< 1 for classes, and for targets that are all alike.
  double range = 1;      ///< Likewise.
  double largest_nu = 1;
};

}  // namespace gramian

#endif
