#ifndef GRAMIAN_DATA_CONCATENATE_H
#define GRAMIAN_DATA_CONCATENATE_H

#include <span>

#include "gramian/data.h"

namespace gramian {

/// Whether there are strings in both or in neither, and they have one width if both are dense.
inline bool can_concatenate(const Rows& first, const Rows& second) {
  return first.is_text() == second.is_text() &&
         (first.is_sparse() || second.is_sparse() || first.columns() == second.columns());
}

/// A copy of the rows of both, which is sparse if either is. Requires can_concatenate().
Rows concatenate(const Rows& first, const Rows& second);

/// The same for any number of parts above zero.
Rows concatenate(std::span<const Rows> parts);

}  // namespace gramian

#endif
