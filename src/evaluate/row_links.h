#ifndef GRAMIAN_EVALUATE_ROW_LINKS_H
#define GRAMIAN_EVALUATE_ROW_LINKS_H

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "gramian/front/search.h"

namespace gramian {

/// What ties rows to each other. A model that has seen a row knows much about the rows that are
/// tied to it, so a score is honest only if the split respects the ties. Each list has an entry for
/// every row, or is empty.
struct RowLinks {
  /// The first row that is equal to it. Copies count only if there are no groups and no times.
  std::vector<Index> originals = {};
  std::vector<Index> groups = {};  ///< Rows with the same number are of one subject.
  std::vector<double> times = {};

  [[nodiscard]] bool empty() const { return originals.empty() && groups.empty() && times.empty(); }
  [[nodiscard]] RowLinks select(std::span<const Index> rows) const;

  /// Up to `count` splits of the rows, which are given by class as from group_rows(). No split has
  /// an empty side, and no row is tested twice.
  ///
  /// No group is on both sides. With times, each split tests one period and trains on the rows
  /// before it, and the latest comes first. With groups or times, training may lack a class.
  [[nodiscard]] std::vector<Split> splits(const std::vector<std::vector<Index>>& by_class,
                                          std::size_t count, std::uint64_t seed) const;

  /// Deals so many rows into at most `count` blocks that are nearly independent of each other, and
  /// gives each row's block.
  [[nodiscard]] std::vector<Index> blocks(std::size_t rows, std::size_t count) const;

  /// Gives the same number to rows that are one piece of evidence: a group, or else the copies of a
  /// row. Equal rows whose targets differ are separate observations. The targets may be empty, and
  /// the result is empty if no rows are tied.
  [[nodiscard]] std::vector<Index> observations(std::span<const double> targets) const;
};

}  // namespace gramian

#endif
