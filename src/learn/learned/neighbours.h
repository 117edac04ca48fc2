#ifndef GRAMIAN_LEARN_LEARNED_NEIGHBOURS_H
#define GRAMIAN_LEARN_LEARNED_NEIGHBOURS_H

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <random>
#include <tuple>
#include <vector>

#include "gramian/data.h"
#include "learn/learned/batch_ops.h"

namespace gramian {

/// Some rows, ready to be searched by a kernel as it stood at some step of learning.
struct Neighbours {
  std::vector<Index> rows = {};  ///< Rising.
  std::vector<BatchColumn> columns = {};
  ForTerms<float> amplitudes = {};

  /// The `count` rows that have the greatest kernel value with the given row. If that is not
  /// among the rows, the next one that is stands in for it.
  [[nodiscard]] std::vector<Index> nearest(Index row, std::size_t count,
                                           std::mt19937_64& random) const {
    const auto centre = std::lower_bound(rows.begin(), rows.end() - 1, row) - rows.begin();
    ForTerms<std::vector<float>> terms;
    for (std::vector<float>& term : terms) term.resize(columns[0].values.size());
    batch_kernel_row(columns, centre, amplitudes,
                     {terms[laplacian_term].data(), terms[rbf_term].data()});
    // Ties fall at random, since the rows may be sorted by their targets.
    std::vector<std::tuple<float, std::uint64_t, Index>> ranked(rows.size());
    for (std::size_t k = 0; k < rows.size(); ++k)
      ranked[k] = {-terms[laplacian_term][k] - terms[rbf_term][k], random(), rows[k]};
    std::vector<Index> found(std::min(count, rows.size()));
    std::ranges::partial_sort(ranked, ranked.begin() + static_cast<std::ptrdiff_t>(found.size()));
    for (std::size_t k = 0; k < found.size(); ++k) found[k] = std::get<2>(ranked[k]);
    return found;
  }
};

}  // namespace gramian

#endif
