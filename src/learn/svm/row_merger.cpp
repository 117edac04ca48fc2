#include "learn/svm/row_merger.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

#include "data/arrays.h"
#include "data/row_storage.h"

namespace gramian {
namespace {

/// A row looks for its partner among this many rows of a similar clearance. So a round of merging
/// takes time in proportion to the rows, and not to their square.
constexpr std::size_t rows_to_pair_among = 256;

/// A round merges only the cheapest third of its pairs. The others wait, since merging the
/// survivors of this round again may cost less.
constexpr std::size_t pairs_for_each_merged = 3;

/// The two ends of a block count as this share of its mean squared distance further apart. Equal
/// rows with different targets are then not taken for the same row.
constexpr double distance_across_block = 0.25;

/// The squared distances in the kernel's feature space.
Matrix distances_in_block(std::span<const MergeCandidate> block, const Gram& gram,
                          const Runtime& runtime) {
  std::vector<Index> rows(block.size());
  std::ranges::transform(block, rows.begin(), &MergeCandidate::row);
  Matrix entries = zeros(rows.size(), padded_width(rows.size()));
  gram.columns<double>(rows, Reuse::unlikely, runtime)
      ->block_into(gram.own_rows(rows), entries.values.data(), entries.columns, runtime);
  Matrix distances = zeros(rows.size(), rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (std::size_t j = 0; j < rows.size(); ++j) {
      // A kernel that fails Mercer's condition can make this negative.
      distances(i, j) = std::abs(entries(i, i) + entries(j, j) - 2 * entries(i, j));
    }
  }
  return distances;
}

}  // namespace

std::size_t bytes_of(std::span<const MergeCandidate> candidates) {
  std::size_t bytes = 0;
  for (const MergeCandidate& candidate : candidates) bytes += candidate.bytes;
  return bytes;
}

RowMerger::RowMerger(const Gram& gram, std::vector<double> weights, std::uint64_t seed,
                     const Runtime& runtime)
    : gram_(gram),
      weights_(std::move(weights)),
      total_weight_(std::accumulate(weights_.begin(), weights_.end(), 0.0)),
      merged_into_(all_indices(weights_.size())),
      random_(seed),
      runtime_(runtime) {}

std::vector<MergeCandidate> RowMerger::merge(std::vector<MergeCandidate> candidates,
                                             std::size_t room) {
  std::ranges::sort(candidates, [](const MergeCandidate& a, const MergeCandidate& b) {
    return std::tie(a.group, a.clearance, a.row) < std::tie(b.group, b.clearance, b.row);
  });
  for (std::size_t bytes = bytes_of(candidates); bytes > room;) {
    const std::vector<Pair> pairs = pair_up(candidates);
    if (pairs.empty()) break;
    const std::size_t most = divide_up(pairs.size(), pairs_for_each_merged);
    for (std::size_t p = 0; p < most && bytes > room; ++p) bytes -= merge_pair(pairs[p]).bytes;
    std::erase_if(candidates,
                  [this](const MergeCandidate& one) { return merged_into_[one.row] != one.row; });
  }
  return candidates;
}

Index RowMerger::heir_of(Index row) const {
  while (merged_into_[row] != row) row = merged_into_[row];
  return row;
}

std::vector<RowMerger::Pair> RowMerger::pair_up(std::span<const MergeCandidate> candidates) const {
  std::vector<std::span<const MergeCandidate>> blocks;
  while (!candidates.empty()) {
    const auto end =
        std::ranges::upper_bound(candidates, candidates[0].group, {}, &MergeCandidate::group);
    const auto left_in_group = static_cast<std::size_t>(end - candidates.begin());
    const std::size_t size = divide_up(left_in_group, divide_up(left_in_group, rows_to_pair_among));
    if (size > 1) blocks.push_back(candidates.first(size));
    candidates = candidates.subspan(size);
  }
  std::vector<std::vector<Pair>> by_block(blocks.size());
  runtime_.for_each_job(blocks.size(), runtime_.threads(),
                        [&](std::size_t b) { by_block[b] = pairs_in_block(blocks[b]); });
  std::vector<Pair> pairs;
  for (const std::vector<Pair>& some : by_block) append(some, pairs);
  std::ranges::stable_sort(pairs, {}, &Pair::cost);
  return pairs;
}

std::vector<RowMerger::Pair> RowMerger::pairs_in_block(
    std::span<const MergeCandidate> block) const {
  const Matrix distances = distances_in_block(block, gram_, runtime_);
  const auto entries = static_cast<double>(distances.values.size());
  const double mean =
      std::accumulate(distances.values.begin(), distances.values.end(), 0.0) / entries;
  const double per_squared_step = distance_across_block * (mean > 0 ? mean : 1) / entries;
  std::vector<double> shares(block.size());
  for (std::size_t i = 0; i < block.size(); ++i) shares[i] = weights_[block[i].row] / total_weight_;
  const auto cost_of = [&](Index i, Index j) {
    const double importance = std::max(block[i].importance, block[j].importance);
    const double steps = i - j;
    const double cost = shares[i] * shares[j] * importance * importance *
                        (distances(i, j) + per_squared_step * steps * steps);
    return std::isnan(cost) ? unbounded : cost;
  };
  // The rows that matter least choose first, since theirs are the pairs that will be merged.
  std::vector<Index> waiting = all_indices(block.size());
  std::ranges::stable_sort(waiting, std::ranges::greater(),
                           [&](Index i) { return shares[i] * block[i].importance; });
  std::vector<Pair> pairs;
  while (waiting.size() > 1) {
    const Index i = waiting.back();
    waiting.pop_back();
    const auto partner =
        std::ranges::min_element(waiting, {}, [&](Index j) { return cost_of(i, j); });
    pairs.push_back({cost_of(i, *partner), &block[i], &block[*partner]});
    waiting.erase(partner);
  }
  return pairs;
}

const MergeCandidate& RowMerger::merge_pair(const Pair& pair) {
  const double joint = weights_[pair.first->row] + weights_[pair.second->row];
  // The standard's distributions are not the same on every platform.
  const double uniform = static_cast<double>(random_() >> 11U) * 0x1p-53;
  const bool first_stays = uniform * joint < weights_[pair.first->row];
  const MergeCandidate& stays = first_stays ? *pair.first : *pair.second;
  const MergeCandidate& goes = first_stays ? *pair.second : *pair.first;
  weights_[stays.row] = joint;
  merged_into_[goes.row] = stays.row;
  return goes;
}

}  // namespace gramian
