#ifndef GRAMIAN_DATA_CONCATENATE_H
#define GRAMIAN_DATA_CONCATENATE_H

#include "gramian/data.h"

namespace gramian {

/// A copy of the rows of both, which is sparse if either is. Requires strings in both or in
/// neither, and one width if both are dense.
Rows concatenate(const Rows& first, const Rows& second);

}  // namespace gramian

#endif
