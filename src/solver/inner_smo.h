#ifndef GRAMIAN_SOLVER_INNER_SMO_H
#define GRAMIAN_SOLVER_INNER_SMO_H

#include <cstdint>
#include <span>

#include "solver/variables.h"
#include "solver/working_block.h"

namespace gramian {

struct InnerLimits {
  double gap;
  std::int64_t steps;
};

/// Runs SMO with second-order pair selection (Fan, Chen and Lin, 2005) on a working set, until a
/// limit is met. Changes its β but not its gradient, and returns the number of steps.
/// `diagonal` is indexed by row.
std::int64_t run_smo(Variables& set, WorkingBlock<float>& block, std::span<const double> diagonal,
                     InnerLimits limits);
std::int64_t run_smo(Variables& set, WorkingBlock<double>& block, std::span<const double> diagonal,
                     InnerLimits limits);

}  // namespace gramian

#endif
