#ifndef GRAMIAN_DATA_DUPLICATES_H
#define GRAMIAN_DATA_DUPLICATES_H

#include <vector>

#include "base/runtime.h"
#include "gramian/data.h"

namespace gramian {

/// For each row, the first row that equals it.
std::vector<Index> first_equal_rows(const Rows& rows, const Runtime& runtime);

}  // namespace gramian

#endif
