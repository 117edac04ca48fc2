#include "gram/device/device_rows.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "gram/cpu/measure_factories.h"
#include "gramian/error.h"

namespace gramian::device {
namespace {

template <class T>
struct RareFeatures {
  std::vector<std::uint32_t> slots;
  std::vector<T> values;

  void append(const RareFeatures& more) {
    slots.insert(slots.end(), more.slots.begin(), more.slots.end());
    values.insert(values.end(), more.values.begin(), more.values.end());
  }
};

/// As pack(), with every feature rare and not scaled.
template <class T>
RareFeatures<T> pack_unscaled(const MeasureFormat& format, RowSet rows, T* terms,
                              std::int64_t* counts) {
  const FeatureLayout& layout = *format.layout;
  RareFeatures<T> rare;
  std::vector<std::pair<std::uint32_t, double>> entries;
  for (const Index row : rows.ids) {
    entries.clear();
    double term = 0;
    rows.rows->storage().for_each_nonzero(row, [&](std::size_t column, double value) {
      const std::uint32_t slot = layout.slot(column);
      if (slot == FeatureLayout::unused) {
        term += layout.weight(column) * add_term(format.term, 0.0, value, 0.0);
      } else if (slot != FeatureLayout::ignored) {
        entries.emplace_back(slot, value);
      }
    });
    std::ranges::sort(entries);
    for (const auto& [slot, value] : entries) {
      rare.slots.push_back(slot);
      rare.values.push_back(static_cast<T>(value));
    }
    *terms++ = static_cast<T>(term);
    *counts++ = static_cast<std::int64_t>(entries.size());
  }
  return rare;
}

/// Writes each row's common features, its term and its number of rare features.
template <class T>
RareFeatures<T> pack(const MeasureFormat& format, RowSet rows, T* dense, T* terms,
                     std::int64_t* counts) {
  if (format.weighs_differences()) return pack_unscaled(format, rows, terms, counts);
  const FeatureLayout& layout = *format.layout;
  const bool by_norms =
      format.kind == MeasureKind::squared_distance && format.term == Term::product;
  RareFeatures<T> rare;
  std::vector<double> common(layout.panel_slots());
  for (const Index row : rows.ids) {
    const std::size_t before = rare.slots.size();
    double term = 0;
    layout.split_row(rows.rows->storage(), row, common, [&](std::uint32_t slot, double value) {
      const bool is_rare = slot != FeatureLayout::unused;
      if (is_rare) {
        rare.slots.push_back(static_cast<std::uint32_t>(slot - common.size()));
        rare.values.push_back(static_cast<T>(value));
      }
      // The row's term counts the feature against a zero, unless a job will visit the feature.
      if (is_rare && format.by_differences) return;
      term = by_norms ? term + value * value : add_term(format.term, term, value, 0.0);
    });
    layout.centre_and_scale(common);
    if (by_norms) term = std::transform_reduce(common.begin(), common.end(), common.begin(), term);
    std::fill(std::copy(common.begin(), common.end(), dense), dense + format.depth(), T{0});
    dense += format.depth();
    *terms++ = static_cast<T>(term);
    *counts++ = static_cast<std::int64_t>(rare.slots.size() - before);
  }
  return rare;
}

}  // namespace

MeasureFormat::MeasureFormat(const MeasureSpec& spec, const Rows& rows, bool differences,
                             const Runtime& runtime)
    : kind(spec.kind), by_differences(differences) {
  switch (kind) {
    case MeasureKind::dot:
      break;
    case MeasureKind::squared_distance:
      term = by_differences ? Term::squared_difference : Term::product;
      factor = by_differences ? 1 : -2;
      break;
    case MeasureKind::l1_distance:
      term = Term::l1;
      break;
    case MeasureKind::chi2_distance:
      term = Term::chi2;
      break;
    case MeasureKind::intersection:
      term = Term::minimum;
      break;
    case MeasureKind::mean_self_value:
    case MeasureKind::inverse_lengths:
      outer = make_outer_measure(spec, rows, runtime);
      return;
    case MeasureKind::kmers:
    case MeasureKind::function:
    case MeasureKind::precomputed:
      throw InputError(
          "a GPU computes the built-in kernels on numbers; string kernels, precomputed matrices "
          "and your own functions need the device cpu");
  }
  const bool centres = needs_centring(spec) && !by_differences;
  layout = std::make_shared<FeatureLayout>(rows.storage(), spec, centres, runtime);
}

std::size_t MeasureFormat::common_slots() const {
  return layout && !weighs_differences() ? layout->panel_slots() : 0;
}

std::size_t MeasureFormat::depth() const { return round_up(common_slots(), depth_step); }

std::size_t MeasureFormat::rare_slots() const {
  return layout ? layout->slots() - common_slots() : 0;
}

std::size_t MeasureFormat::row_size() const {
  return depth() + 1 +
         (rare_slots() > 0 ? 2 * static_cast<std::size_t>(layout->mean_nonzeros() + 2) : 0);
}

template <class T>
DeviceRows<T>::DeviceRows(const MeasureFormat& format, RowSet rows, DeviceMemory& memory,
                          Queue& queue, const Runtime& runtime)
    : depth_(static_cast<unsigned>(format.depth())), dense_(memory, rows.size() * depth_) {
  std::vector<T> terms(rows.size());
  if (format.outer) {
    const PackedRows<T> packed = format.outer->columns<T>({}, runtime)->pack(rows);
    for (std::size_t r = 0; r < rows.size(); ++r) terms[r] = packed.rows[r].term;
    terms_ = {memory, queue, terms};
    return;
  }
  std::vector<std::int64_t> offsets(rows.size() + 1);
  RareFeatures<T> rare;
  // The host holds only one slab of the packed rows at a time.
  const std::size_t share = 1 + 65536 / format.row_size();
  const std::size_t slab_rows = std::min(rows.size(), 64 * share);
  const Buffer<T> slab(slab_rows * depth_);
  for (std::size_t first = 0; first < rows.size(); first += slab_rows) {
    runtime.check_stop();
    const std::size_t count = std::min(slab_rows, rows.size() - first);
    std::vector<RareFeatures<T>> shares(divide_up(count, share));
    runtime.for_ranges(count, share, [&](std::size_t begin, std::size_t end) {
      shares[begin / share] =
          pack(format, rows.slice(first + begin, first + end), slab.data() + begin * depth_,
               &terms[first + begin], &offsets[first + begin + 1]);
    });
    dense_.upload(queue, first * depth_, {slab.data(), count * depth_});
    for (const RareFeatures<T>& more : shares) rare.append(more);
  }
  terms_ = {memory, queue, terms};
  if (format.rare_slots() == 0) return;
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  offsets_ = {memory, queue, offsets};
  slots_ = {memory, queue, rare.slots};
  values_ = {memory, queue, rare.values};
  if (!format.weighs_differences()) return;
  const std::span<const double> weights = format.layout->slot_weights();
  weights_ = {memory, queue, std::vector<T>(weights.begin(), weights.end())};
}

template class DeviceRows<float>;
template class DeviceRows<double>;

}  // namespace gramian::device
