#ifndef GRAMIAN_EVALUATE_FOLDS_H
#define GRAMIAN_EVALUATE_FOLDS_H

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "gramian/front/search.h"

namespace gramian {

/// Deals the members of `groups` into random folds, each with a like share of every group.
std::vector<std::vector<Index>> deal_folds(std::vector<std::vector<Index>> groups,
                                           std::size_t count, std::uint64_t seed);

/// The rows by class or, without `classes`, all in one group. Those of an unknown class (NaN) are a
/// group too.
std::vector<std::vector<Index>> group_rows(std::size_t rows, std::span<const double> classes);

/// Random splits that each test a like share of every group, and train on some of every group. So
/// a group's only row is never tested. Each row goes to the same side as its entry in `originals`.
/// A split that would test nothing is left out. Requires groups that hold each row once.
std::vector<Split> split_groups(const std::vector<std::vector<Index>>& groups,
                                std::span<const Index> originals, std::size_t count,
                                std::uint64_t seed);

/// About `most` random rows, rising, with a like share of every group and at least a few of each.
std::vector<Index> sample_groups(std::vector<std::vector<Index>> groups, std::size_t most,
                                 std::uint64_t seed);

}  // namespace gramian

#endif
