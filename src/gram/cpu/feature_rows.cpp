#include "gram/cpu/feature_rows.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace gramian {
namespace {

double sum_of_squares(std::span<const double> values) {
  // Eight separate sums can be vectorised, while the compiler may not reorder a single one.
  double sums[8] = {};
  std::size_t k = 0;
  for (; k + 8 <= values.size(); k += 8) {
    for (std::size_t lane = 0; lane < 8; ++lane) sums[lane] += values[k + lane] * values[k + lane];
  }
  for (; k < values.size(); ++k) sums[0] += values[k] * values[k];
  return std::accumulate(sums, sums + 8, 0.0);
}

double sum_of_sizes(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0,
                         [](double sum, double value) { return sum + std::abs(value); });
}

/// Chosen rows are scattered in memory. Prefetching lets their cache misses overlap.
void prefetch_starts(RowSet rows) {
  const RowStorage& storage = rows.rows->storage();
  if (storage.is_sparse() || storage.doubles.empty() || rows.size() > panel_width) return;
  constexpr std::size_t per_line = 8;
  for (const Index row : rows.ids) {
    for (std::size_t k = 0; k < std::min(storage.columns, 8 * per_line); k += per_line) {
      __builtin_prefetch(&storage.doubles[static_cast<std::size_t>(row) * storage.columns + k]);
    }
  }
}

}  // namespace

FeatureRows::FeatureRows(const MeasureSpec& spec, Rows data, RowRole role, const Runtime& runtime)
    : kind_(spec.kind),
      data_(std::move(data)),
      layout_(data_.storage(), spec, needs_centring(spec), runtime),
      extents_(data_.size()) {
  const bool keep = role == RowRole::training;
  const std::vector<Index> ids = all_indices(data_.size());
  const double row_size = layout_.dense() ? static_cast<double>(depth()) : layout_.mean_nonzeros();
  // A large data set is cut into shares that each fill their huge pages.
  const double share_size = keep && row_size * static_cast<double>(ids.size()) > 8e6 ? 1.04e6 : 5e4;
  const auto share = static_cast<std::size_t>(1 + share_size / (row_size + 1));
  kept_storage_.resize(keep ? divide_up(ids.size(), share) : 0);
  kept_rows_.resize(keep ? ids.size() : 0);
  runtime.for_ranges(ids.size(), share, [&](std::size_t begin, std::size_t end) {
    runtime.check_stop();
    PackedRows<float> part =
        convert<float>(RowSet{&data_, ids}.slice(begin, end), &extents_[begin]);
    if (!keep) return;
    std::copy(part.rows.begin(), part.rows.end(), &kept_rows_[begin]);
    kept_storage_[begin / share] = {{}, {}, std::move(part.values), std::move(part.slots)};
  });
  for (const RowExtent& extent : extents_) largest_norm_ = std::max(largest_norm_, extent.norm);
}

std::size_t FeatureRows::room_for_scattered(RowSet rows) const {
  if (layout_.dense()) return 0;
  const RowStorage& storage = rows.rows->storage();
  // Counting would read the rows from memory once more, so a small group takes room for all.
  if (!storage.is_sparse() && rows.size() * storage.columns <= 16384) {
    return rows.size() * storage.columns;
  }
  std::size_t count = 0;
  for (const Index row : rows.ids) {
    if (storage.is_sparse()) {
      count += static_cast<std::size_t>(storage.offsets[row + 1] - storage.offsets[row]);
    } else {
      storage.for_each_stored(row,
                              [&count](std::size_t, double value) { count += value != 0 ? 1 : 0; });
    }
  }
  return count;
}

std::vector<RowExtent> FeatureRows::extents(RowSet rows) const {
  std::vector<RowExtent> found(rows.size());
  if (rows.is_from(data_)) {
    for (std::size_t r = 0; r < rows.size(); ++r) found[r] = extents_[rows.ids[r]];
    return found;
  }
  const bool squared = has_squared_norm();
  std::vector<double> leading(this->leading());
  for (std::size_t r = 0; r < rows.size(); ++r) {
    RowExtent rest;
    layout_.split_row(rows.rows->storage(), rows.ids[r], leading, [&](std::uint32_t, double value) {
      rest.norm += squared ? value * value : std::abs(value);
      ++rest.values;
    });
    layout_.centre_and_scale(leading);
    found[r] = {rest.norm + (squared ? sum_of_squares(leading) : sum_of_sizes(leading)),
                rest.values + static_cast<double>(leading.size())};
  }
  return found;
}

template <class T>
PackedRows<T> FeatureRows::pack(RowSet rows) const {
  if constexpr (std::is_same_v<T, float>) {
    if (!kept_rows_.empty() && rows.is_from(data_)) {
      PackedRows<T> packed = {rows};
      packed.rows.reserve(rows.size());
      for (const Index row : rows.ids) packed.rows.push_back(kept_rows_[row]);
      // The rows are scattered in memory. Prefetching lets their cache misses overlap.
      for (const TileRow<T>& row : packed.rows) {
        __builtin_prefetch(row.values);
        __builtin_prefetch(row.slots);
      }
      return packed;
    }
  }
  return convert<T>(rows, nullptr);
}

template <class T>
PackedRows<T> FeatureRows::convert(RowSet rows, RowExtent* extents) const {
  const bool dense = layout_.dense();
  const bool squared = has_squared_norm();
  std::vector<double> leading(this->leading());
  const std::size_t capacity = rows.size() * leading.size() + room_for_scattered(rows);
  PackedRows<T> packed = {rows,
                          {},
                          Buffer<T>(capacity),
                          dense ? Buffer<std::uint32_t>() : Buffer<std::uint32_t>(capacity)};
  packed.rows.reserve(rows.size());
  T* values = packed.values.data();
  std::uint32_t* slots = packed.slots.data();
  std::vector<std::pair<std::uint32_t, double>> rare;
  prefetch_starts(rows);
  for (const Index row : rows.ids) {
    auto size = static_cast<std::uint32_t>(leading.size());
    const auto append = [&](std::uint32_t slot, double value) {
      slots[size] = slot;
      values[size++] = static_cast<T>(value);
    };
    double rest = 0;
    rare.clear();
    layout_.split_row(rows.rows->storage(), row, leading, [&](std::uint32_t slot, double value) {
      rest += squared ? value * value : std::abs(value);
      if (slot < layout_.panel_slots()) {
        append(slot, value);
      } else if (slot != FeatureLayout::unused) {
        rare.emplace_back(slot, value);
      }
    });
    layout_.centre_and_scale(leading);
    const double norm = rest + (squared ? sum_of_squares(leading) : sum_of_sizes(leading));
    std::copy(leading.begin(), leading.end(), values);
    if (!dense) std::iota(slots, slots + leading.size(), 0U);
    const std::uint32_t in_panels = size;
    for (const auto& [slot, value] : rare) append(slot, value);
    // A distance starts from the row's distance from zero, unless every feature is visited.
    const double term = kind_ == MeasureKind::dot || kind_ == MeasureKind::intersection ? 0
                        : dense && !squared                                             ? rest
                                                                                        : norm;
    packed.rows.push_back({values, slots, in_panels, size, static_cast<T>(term)});
    if (extents != nullptr) *extents++ = {norm, static_cast<double>(size)};
    values += size;
    if (!dense) slots += size;
  }
  return packed;
}

PackedRows<double> FeatureRows::pack_for_differences(RowSet rows) const {
  PackedRows<double> packed = {rows, {}, Buffer<double>(rows.size() * depth())};
  const auto size = static_cast<std::uint32_t>(depth());
  const bool squared = has_squared_norm();
  for (std::size_t r = 0; r < rows.size(); ++r) {
    const std::span<double> values(&packed.values[r * size], size);
    double rest = 0;
    layout_.split_row(rows.rows->storage(), rows.ids[r], values, [&](std::uint32_t, double value) {
      rest += squared ? value * value : std::abs(value);
    });
    packed.rows.push_back({values.data(), nullptr, size, size, rest});
  }
  return packed;
}

template <class T>
PackedRows<T> FeatureRows::combine(RowSet rows, std::span<const double> weights) const {
  const bool dense = layout_.dense();
  std::vector<double> sums(std::max(layout_.slots(), depth()));
  for (std::size_t first = 0; first < rows.size(); first += rows_per_sum) {
    const PackedRows<T> some = pack<T>(rows.slice(first, first + rows_per_sum));
    for (std::size_t r = 0; r < some.rows.size(); ++r) {
      const TileRow<T> row = some.rows[r];
      const double weight = weights[first + r];
      for (std::size_t k = 0; k < row.size; ++k)
        sums[dense ? k : row.slots[k]] += weight * row.values[k];
    }
  }
  PackedRows<T> packed = {
      rows.slice(0, 1), {}, Buffer<T>(sums.size()), Buffer<std::uint32_t>(sums.size())};
  TileRow<T> row = {packed.values.data(), dense ? nullptr : packed.slots.data(), 0, 0, 0};
  for (std::uint32_t slot = 0; slot < sums.size(); ++slot) {
    if (!dense && sums[slot] == 0) continue;
    packed.slots[row.size] = slot;
    packed.values[row.size++] = static_cast<T>(sums[slot]);
    if (slot < layout_.panel_slots()) row.in_panels = row.size;
  }
  packed.rows = {row};
  return packed;
}

template PackedRows<float> FeatureRows::combine<float>(RowSet, std::span<const double>) const;
template PackedRows<double> FeatureRows::combine<double>(RowSet, std::span<const double>) const;
template PackedRows<float> FeatureRows::pack<float>(RowSet) const;
template PackedRows<double> FeatureRows::pack<double>(RowSet) const;

}  // namespace gramian
