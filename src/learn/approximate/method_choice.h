#ifndef GRAMIAN_LEARN_APPROXIMATE_METHOD_CHOICE_H
#define GRAMIAN_LEARN_APPROXIMATE_METHOD_CHOICE_H

#include <memory>

#include "learn/approximate/methods.h"

namespace gramian {

/// Tries both methods on a small part of the work, and scores them on the same held-out rows. Gives
/// the low-rank method if that wins, and null if the cells do. Requires more than one cell.
std::unique_ptr<LowRankMethod> low_rank_if_better(const ApproximateRun& run,
                                                  const CellMethod& cells);

}  // namespace gramian

#endif
