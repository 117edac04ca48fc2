#include "gram/cpu/feature_layout.h"

#include <algorithm>
#include <numeric>

#include "base/buffer.h"

namespace gramian {
namespace {

struct ColumnTotals {
  std::vector<std::uint32_t> nonzeros;
  std::vector<double> means;
};

/// `place` numbers the columns from 0 to `places`.
template <class Place>
ColumnTotals column_totals(const RowStorage& rows, std::size_t places, Place place,
                           const Runtime& runtime) {
  // The shares do not depend on the number of threads, since a sum's order changes its rounding.
  const std::size_t shares = std::clamp<std::size_t>(
      rows.stored_values() / std::max<std::size_t>(8 * places, 1 << 17), 1, 64);
  std::vector<ColumnTotals> parts(shares);
  const double weight = 1.0 / static_cast<double>(std::max<std::size_t>(rows.size, 1));
  runtime.for_each(shares, [&](std::size_t share) {
    parts[share] = {std::vector<std::uint32_t>(places), std::vector<double>(places)};
    std::uint32_t* nonzeros = parts[share].nonzeros.data();
    double* means = parts[share].means.data();
    const std::size_t end = rows.size * (share + 1) / shares;
    for (std::size_t row = rows.size * share / shares; row < end; ++row) {
      if (row % 1024 == 0) runtime.check_stop();
      rows.for_each_stored(row, [=](std::size_t column, double value) {
        const std::size_t at = place(column);
        nonzeros[at] += value != 0 ? 1 : 0;
        means[at] += value * weight;
      });
    }
  });
  for (std::size_t share = 1; share < shares; ++share) {
    for (std::size_t at = 0; at < places; ++at) {
      parts[0].nonzeros[at] += parts[share].nonzeros[at];
      parts[0].means[at] += parts[share].means[at];
    }
  }
  return std::move(parts[0]);
}

/// The cost of one non-zero of a sparse row against a panel, which depends on the cache level that
/// holds the panel.
double panel_cost(std::size_t panel_slots) { return panel_slots <= 128 ? 1.25 : 3; }

constexpr double posting_cost = 60;

}  // namespace

FeatureLayout::FeatureLayout(const RowStorage& rows, const MeasureSpec& spec, bool centre,
                             const Runtime& runtime)
    : sorted_scope_(spec.columns),
      weights_(spec.weights),
      is_squared_(spec.kind == MeasureKind::squared_distance) {
  if (sorted_scope_) std::sort(sorted_scope_->begin(), sorted_scope_->end());
  const std::size_t near = std::min(rows.columns, rows.stored_values() + 1024);
  if (near < rows.columns) {
    std::copy_if(rows.indices.begin(), rows.indices.end(), std::back_inserter(far_columns_),
                 [near](Index column) { return static_cast<std::size_t>(column) >= near; });
    std::sort(far_columns_.begin(), far_columns_.end());
    far_columns_.erase(std::unique(far_columns_.begin(), far_columns_.end()), far_columns_.end());
  }
  const std::size_t places = near + far_columns_.size();
  const auto far_place = [&](std::size_t column) {
    if (column < near) return column;
    const auto found =
        std::lower_bound(far_columns_.begin(), far_columns_.end(), static_cast<Index>(column));
    return near + static_cast<std::size_t>(found - far_columns_.begin());
  };
  ColumnTotals totals = far_columns_.empty()
                            ? column_totals(
                                  rows, places, [](std::size_t column) { return column; }, runtime)
                            : column_totals(rows, places, far_place, runtime);

  std::vector<std::uint32_t> slot_at(places, unused);
  for (std::size_t at = 0; sorted_scope_ && at < places; ++at) {
    if (in_scope(at < near ? at : static_cast<std::size_t>(far_columns_[at - near]))) continue;
    totals.nonzeros[at] = 0;
    slot_at[at] = ignored;
  }

  const auto count = static_cast<double>(std::max<std::size_t>(rows.size, 1));
  const auto& nonzeros = totals.nonzeros;
  const auto used =
      places - static_cast<std::size_t>(std::count(nonzeros.begin(), nonzeros.end(), 0));
  mean_nonzeros_ = std::accumulate(nonzeros.begin(), nonzeros.end(), 0.0) / count;
  dense_ = static_cast<double>(used) <= mean_nonzeros_ * panel_cost(used);
  // Zeros make the panels larger than the data, so large data may have fewer of them there.
  const bool small = used * rows.size <= (std::size_t{16} << 20);
  const bool all_in_panels =
      static_cast<double>(used) <= (small ? 10 : 5) * mean_nonzeros_ || (used <= 320 && small);
  const double least_in_panel = count / (small || used > 320 ? 12 : 6);

  enum Tier { centred, panel, indexed, absent };
  const auto tier_of = [&](std::size_t at) {
    if (nonzeros[at] == 0) return absent;
    // Centring a column that is mostly zeros would fill it, and gain little accuracy.
    if (centre && (dense_ || nonzeros[at] > 0.8 * count)) return centred;
    return all_in_panels || nonzeros[at] >= least_in_panel ? panel : indexed;
  };

  double panel_nonzeros = 0;
  for (const Tier tier : {centred, panel, indexed}) {
    for (std::size_t at = 0; at < places; ++at) {
      if (tier_of(at) != tier) continue;
      slot_at[at] = static_cast<std::uint32_t>(slots_++);
      const double share = nonzeros[at] / count;
      if (tier == centred) centres_.push_back(totals.means[at]);
      if (tier == indexed) {
        product_cost_ += posting_cost * share * share + share;
      } else {
        panel_nonzeros += share;
      }
    }
    if (tier == panel) panel_slots_ = slots_;
  }
  product_cost_ += dense_ ? static_cast<double>(used) : panel_nonzeros * panel_cost(panel_slots_);
  in_column_order_ = dense_ && used == rows.columns;
  far_slots_.assign(slot_at.begin() + static_cast<std::ptrdiff_t>(near), slot_at.end());
  slot_at.resize(near);
  near_slots_ = std::move(slot_at);
  weigh_slots();
}

void FeatureLayout::weigh_slots() {
  if (!is_weighted() || !sorted_scope_) return;
  slot_weights_.resize(slots_);
  slot_scales_.resize(slots_);
  for (std::size_t k = 0; k < weights_.size(); ++k) {
    const std::uint32_t found = slot(static_cast<std::size_t>((*sorted_scope_)[k]));
    if (found == unused) continue;
    slot_weights_[found] = weights_[k];
    slot_scales_[found] = scale_for(weights_[k]);
  }
}

double FeatureLayout::weight(std::size_t column) const {
  if (!is_weighted() || !sorted_scope_) return 1;
  const auto found = std::ranges::lower_bound(*sorted_scope_, static_cast<Index>(column));
  return weights_[static_cast<std::size_t>(found - sorted_scope_->begin())];
}

bool FeatureLayout::in_scope(std::size_t column) const {
  return !sorted_scope_ || std::binary_search(sorted_scope_->begin(), sorted_scope_->end(),
                                              static_cast<Index>(column));
}

std::uint32_t FeatureLayout::far_slot(std::size_t column) const {
  const auto found =
      std::lower_bound(far_columns_.begin(), far_columns_.end(), static_cast<Index>(column));
  if (found == far_columns_.end() || static_cast<std::size_t>(*found) != column)
    return in_scope(column) ? unused : ignored;
  return far_slots_[static_cast<std::size_t>(found - far_columns_.begin())];
}

}  // namespace gramian
