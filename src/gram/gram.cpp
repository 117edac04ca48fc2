#include "gram/gram.h"

#include <algorithm>

namespace gramian {

template <class T>
void Gram::accumulate(std::span<const Index> row_ids, std::span<const double> coefficients,
                      std::span<const Index> column_ids, std::span<double> out, Reuse reuse,
                      const Runtime& runtime) const {
  if (row_ids.empty()) return;
  // Wide enough to repay preparing the rows again, and narrow enough to be packed in the cache.
  const std::size_t share = takes_columns_whole(reuse) ? column_ids.size() : 2048;
  runtime.for_ranges(column_ids.size(), share, [&](std::size_t begin, std::size_t end) {
    std::vector<double> sums(padded_width(end - begin));
    columns<T>(column_ids.subspan(begin, end - begin), reuse, runtime)
        ->accumulate({&rows(), row_ids}, coefficients, sums, runtime);
    for (std::size_t c = begin; c < end; ++c) out[c] += sums[c - begin];
  });
}

template void Gram::accumulate<float>(std::span<const Index>, std::span<const double>,
                                      std::span<const Index>, std::span<double>, Reuse,
                                      const Runtime&) const;
template void Gram::accumulate<double>(std::span<const Index>, std::span<const double>,
                                       std::span<const Index>, std::span<double>, Reuse,
                                       const Runtime&) const;

}  // namespace gramian
