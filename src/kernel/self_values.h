#ifndef GRAMIAN_KERNEL_SELF_VALUES_H
#define GRAMIAN_KERNEL_SELF_VALUES_H

#include <span>
#include <vector>

#include "base/runtime.h"
#include "kernel/binding.h"

namespace gramian {

/// K(x, x) for some rows, straight from the expression and in double.
std::vector<double> self_values(const Kernel& kernel, const ColumnScope& scope, const Rows& rows,
                                std::span<const Index> ids);

/// The same for all rows, in parallel.
std::vector<double> self_values(const Kernel& kernel, const ColumnScope& scope, const Rows& rows,
                                const Runtime& runtime);

/// A copy of some rows, with only the columns in scope: what a user's function is given.
Rows rows_in_scope(const Rows& rows, std::span<const Index> ids, const ColumnScope& scope);

/// Calls a function leaf. Throws InputError unless it returns finite values of the right shape.
Matrix call_function(const KernelNode& leaf, const Rows& left, const Rows& right);

}  // namespace gramian

#endif
