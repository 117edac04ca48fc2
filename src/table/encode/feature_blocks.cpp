#include "table/encode/feature_blocks.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <deque>
#include <numeric>

namespace gramian {
namespace {

constexpr std::size_t widest_dense = 128;

/// Calls visit(row, feature, value) for each entry of a block whose features start at `first`.
template <class Visit>
void for_each_entry(const FeatureBlock& block, std::size_t first, std::vector<Warning>& warnings,
                    Visit visit) {
  BlockWriter writer([&](std::size_t row, std::span<const BlockWriter::Entry> entries) {
    for (const auto& [feature, value] : entries) visit(row, first + feature, value);
  });
  block.write(writer, warnings);
}

/// `starts` has the first feature of each block, and then the number of features.
Rows dense_side_by_side(std::span<const FeatureBlock> blocks, std::span<const std::size_t> starts,
                        std::size_t rows, std::vector<Warning>& warnings) {
  const std::size_t width = starts.back();
  std::vector<double> values(rows * width);
  for (std::size_t k = 0; k < blocks.size(); ++k) {
    for_each_entry(blocks[k], starts[k], warnings,
                   [&](std::size_t row, std::size_t feature, double value) {
                     values[row * width + feature] = value;
                   });
  }
  return Rows::dense(std::move(values), width);
}

/// Counts the entries of each row first, so that each entry can then go to its final place.
Rows sparse_side_by_side(std::span<const FeatureBlock> blocks, std::span<const std::size_t> starts,
                         std::size_t rows, std::vector<Warning>& warnings) {
  struct KeptEntry {
    Index row;
    Index feature;
    double value;
  };
  std::deque<KeptEntry> kept;
  std::vector<std::int64_t> offsets(rows + 1);
  for (std::size_t k = 0; k < blocks.size(); ++k) {
    for_each_entry(blocks[k], starts[k], warnings,
                   [&](std::size_t row, std::size_t feature, double value) {
                     ++offsets[row + 1];
                     if (!blocks[k].is_slow) return;
                     kept.push_back({static_cast<Index>(row), static_cast<Index>(feature), value});
                   });
  }
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());

  std::vector<Index> indices(static_cast<std::size_t>(offsets.back()));
  std::vector<double> values(indices.size());
  std::vector<std::int64_t> next = offsets;
  const auto put = [&](std::size_t row, std::size_t feature, double value) {
    const auto place = static_cast<std::size_t>(next[row]++);
    indices[place] = static_cast<Index>(feature);
    values[place] = value;
  };
  std::vector<Warning> already_given;
  for (std::size_t k = 0; k < blocks.size(); ++k) {
    if (!blocks[k].is_slow) for_each_entry(blocks[k], starts[k], already_given, put);
    for (; !kept.empty() && std::cmp_less(kept.front().feature, starts[k + 1]); kept.pop_front()) {
      put(kept.front().row, kept.front().feature, kept.front().value);
    }
  }
  return Rows::sparse(std::move(offsets), std::move(indices), std::move(values), starts.back());
}

}  // namespace

void BlockWriter::make_unit_length() {
  double largest = 0;
  for (const Entry& entry : entries_) largest = std::max(largest, std::abs(entry.value));
  if (largest == 0) return;
  double squares = 0;
  for (const Entry& entry : entries_) squares += (entry.value / largest) * (entry.value / largest);
  for (Entry& entry : entries_) entry.value = entry.value / largest / std::sqrt(squares);
}

Rows side_by_side(std::span<const FeatureBlock> blocks, std::size_t rows,
                  std::vector<Warning>& warnings) {
  std::vector<std::size_t> starts = {0};
  for (const FeatureBlock& block : blocks) starts.push_back(starts.back() + block.width);
  return starts.back() <= widest_dense ? dense_side_by_side(blocks, starts, rows, warnings)
                                       : sparse_side_by_side(blocks, starts, rows, warnings);
}

}  // namespace gramian
