// Approximate training on rows that lie in partitions on other machines.
//
// One process runs a train_partitioned(). It hands out jobs as bytes, and whoever keeps the
// partitions answers them with the other functions here, as ordinary tasks. None of those keeps any
// state, so a lost task can be run again.

#ifndef GRAMIAN_FRONT_PARTITIONED_H
#define GRAMIAN_FRONT_PARTITIONED_H

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gramian/front/sections.h"

namespace gramian {

/// Whoever keeps the partitions. Its functions are called from the training thread, and may throw.
struct PartitionKeeper {
  /// Gives merge_answers() of each partition's answer_job(), in the partitions' order. Adjacent
  /// answers may be merged first, in a tree.
  std::function<std::string(const std::string& job)> ask;
  /// Chooses a number of groups, from 1 to `cells`. Gives fit_cell_group() for each group in order,
  /// on that group's piece from each partition's split_for_cells().
  std::function<std::vector<std::string>(const std::string& job, std::size_t cells)> fit_cells;
  /// Chooses a number of shares, from 1 to `most`, and gives answer_share() for each in order.
  std::function<std::vector<std::string>(const std::string& job, std::size_t most)> share_out;
};

/// As train(), train_logistic() and train_ridge(), whose options must ask for an approximation. The
/// kernel may call no function. The model differs from theirs only through the order of its sums.
Model train_partitioned(const PartitionKeeper& keeper, const Options& options,
                        const Context& context);
LogisticModel train_partitioned(const PartitionKeeper& keeper, const LogisticOptions& options,
                                const Context& context);
RidgeModel train_partitioned(const PartitionKeeper& keeper, const RidgeOptions& options,
                             std::size_t targets, const Context& context);

/// Rows that follow each other in the whole data set. There may be none. For ridge regression, the
/// data has all the targets of its first row, then those of its second, and so on.
struct Partition {
  Dataset data;
  std::int64_t first_row = 0;  ///< How many rows come before these.
};

std::string answer_job(std::string_view job, const Partition& partition, const Context& context);
/// Requires an answer.
std::string merge_answers(std::span<const std::string> answers);

/// One of so many `shares` of a job that needs no partition.
std::string answer_share(std::string_view job, std::size_t share, std::size_t shares,
                         const Context& context);

/// A piece for each group of cells, with the partition's rows that those cells train on.
std::vector<std::string> split_for_cells(std::string_view job, const Partition& partition,
                                         std::size_t groups, const Context& context);
/// `pieces` are one group's, in the partitions' order. Requires a piece.
std::string fit_cell_group(std::string_view job, std::span<const std::string_view> pieces,
                           const Context& context);

}  // namespace gramian

#endif
