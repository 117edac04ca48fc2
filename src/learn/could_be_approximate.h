#ifndef GRAMIAN_LEARN_COULD_BE_APPROXIMATE_H
#define GRAMIAN_LEARN_COULD_BE_APPROXIMATE_H

#include <cstddef>

#include "kernel/kernel_node.h"
#include "learn/approximate/problem.h"

namespace gramian {

/// Whether an approximate fit takes such data. `classes` is 0 unless the machine classifies.
inline bool could_be_approximate(const Rows& rows, const Kernel& kernel, std::size_t classes) {
  return !rows.is_text() && !is_precomputed(kernel) && classes <= most_approximate_classes;
}

}  // namespace gramian

#endif
