#include "gram/cpu/locality.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "base/buffer.h"
#include "data/row_storage.h"

namespace gramian {
namespace {

constexpr std::size_t chains = 8;
constexpr std::size_t piece = 4;

/// Bounds the features from `first` on, as many as fit a vector of the baseline instruction set.
void bound_piece(std::span<const TileRow<float>> rows, std::size_t first, float* low, float* high) {
  using Floats = float __attribute__((vector_size(piece * sizeof(float))));
  const auto load = [first](const TileRow<float>& row) {
    Floats values;
    for (std::size_t k = 0; k < piece; ++k) values[k] = row.values[first + k];
    return values;
  };
  Floats least = load(rows[0]);
  Floats greatest = least;
  for (const TileRow<float>& row : rows) {
    const Floats values = load(row);
    least = values < least ? values : least;
    greatest = values > greatest ? values : greatest;
  }
  for (std::size_t k = 0; k < piece; ++k) {
    low[first + k] = least[k];
    high[first + k] = greatest[k];
  }
}

void expand(const TileRow<float>& row, std::vector<float>& values) {
  if (row.slots == nullptr) {
    std::copy_n(row.values, row.size, values.begin());
    return;
  }
  std::fill(values.begin(), values.end(), 0.0F);
  for (std::size_t k = 0; k < row.size; ++k) values[row.slots[k]] = row.values[k];
}

float feature_of(const TileRow<float>& row, std::size_t feature) {
  if (row.slots == nullptr) return row.values[feature];
  const std::uint32_t* found = std::find(row.slots, row.slots + row.size, feature);
  return found == row.slots + row.size ? 0 : row.values[found - row.slots];
}

void order_range(std::span<Index> ids, std::span<const TileRow<float>> rows, std::size_t depth,
                 int levels_left, const Runtime& runtime) {
  if (ids.size() <= 32 || levels_left == 0) return;
  runtime.check_stop();
  const std::size_t samples = std::min<std::size_t>(ids.size() / 4, 256);
  std::vector<float> values(depth);
  std::vector<float> sums(depth);
  std::vector<float> spreads(depth);
  for (std::size_t s = 0; s < samples; ++s) {
    expand(rows[ids[s * ids.size() / samples]], values);
    for (std::size_t k = 0; k < depth; ++k) {
      sums[k] += values[k];
      spreads[k] += values[k] * values[k];
    }
  }
  for (std::size_t k = 0; k < depth; ++k)
    spreads[k] -= sums[k] * sums[k] / static_cast<float>(samples);
  const auto widest =
      static_cast<std::size_t>(std::max_element(spreads.begin(), spreads.end()) - spreads.begin());
  // The mean, unlike the median, separates the two values of a 0/1 feature.
  const float mean = sums[widest] / static_cast<float>(samples);
  const auto middle = std::stable_partition(
      ids.begin(), ids.end(), [&](Index row) { return feature_of(rows[row], widest) < mean; });
  if (middle == ids.begin() || middle == ids.end()) return;
  const std::span<Index> halves[2] = {{ids.begin(), middle}, {middle, ids.end()}};
  runtime.for_ranges(2, ids.size() > 4096 ? 1 : 2, [&](std::size_t begin, std::size_t end) {
    for (std::size_t h = begin; h < end; ++h)
      order_range(halves[h], rows, depth, levels_left - 1, runtime);
  });
}

}  // namespace

Box::Box(std::span<const TileRow<float>> rows, std::size_t depth, std::size_t leading)
    : low_(round_up(depth, chains), std::numeric_limits<float>::max()),
      high_(low_.size(), std::numeric_limits<float>::lowest()) {
  if (rows[0].slots == nullptr) leading = depth;
  float* low = low_.data();
  float* high = high_.data();
  // The last piece overlaps the one before it.
  const std::size_t in_pieces = leading >= piece ? leading : 0;
  for (std::size_t k = 0; k < in_pieces; k += piece) {
    bound_piece(rows, std::min(k, in_pieces - piece), low, high);
  }
  std::vector<std::uint32_t> counts(low_.size());
  const auto widen = [low, high](std::size_t k, float value) {
    low[k] = std::min(value, low[k]);
    high[k] = std::max(value, high[k]);
  };
  for (const TileRow<float> row : rows) {
    for (std::size_t k = in_pieces; k < leading; ++k) widen(k, row.values[k]);
    for (std::size_t k = leading; row.slots != nullptr && k < row.size; ++k) {
      widen(row.slots[k], row.values[k]);
      ++counts[row.slots[k]];
    }
  }
  for (std::size_t k = leading; k < counts.size(); ++k) {
    if (counts[k] < rows.size()) widen(k, 0);
  }
}

void Box::include(const Box& other) {
  if (low_.empty()) *this = other;
  for (std::size_t k = 0; k < low_.size(); ++k) {
    low_[k] = std::min(low_[k], other.low_[k]);
    high_[k] = std::max(high_[k], other.high_[k]);
  }
}

float Box::squared_distance(const Box& other) const {
  float sums[chains] = {};
  for (std::size_t first = 0; first < low_.size(); first += chains) {
    for (std::size_t c = 0; c < chains; ++c) {
      const std::size_t k = first + c;
      const float apart = std::max(low_[k], other.low_[k]) - std::min(high_[k], other.high_[k]);
      sums[c] += apart * (apart + std::abs(apart));
    }
  }
  return std::accumulate(sums, sums + chains, 0.0F) / 2;
}

bool mostly_apart(std::span<const TileRow<float>> rows, std::size_t depth,
                  double squared_distance) {
  constexpr std::size_t pairs = 128;
  const auto box = [&](std::size_t k) {
    return Box(rows.subspan(k * 2654435761U % rows.size(), 1), depth);
  };
  std::size_t apart = 0;
  for (std::size_t p = 0; p < pairs; ++p) {
    apart += box(2 * p).squared_distance(box(2 * p + 1)) > squared_distance ? 1 : 0;
  }
  return apart > pairs / 3;
}

std::vector<Index> spatial_order(std::span<const TileRow<float>> rows, std::size_t depth,
                                 const Runtime& runtime) {
  std::vector<Index> ids = all_indices(rows.size());
  order_range(ids, rows, depth, 64, runtime);
  return ids;
}

}  // namespace gramian
