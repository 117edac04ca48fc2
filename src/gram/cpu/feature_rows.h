#ifndef GRAMIAN_GRAM_CPU_FEATURE_ROWS_H
#define GRAMIAN_GRAM_CPU_FEATURE_ROWS_H

#include <vector>

#include "gram/cpu/feature_layout.h"
#include "gram/cpu/measure_factories.h"

namespace gramian {

/// What the rounding error of a row's measures depends on.
struct RowExtent {
  /// After centring and scaling: the squared length for products and squared distances, and
  /// otherwise Σ|x|.
  double norm = 0;
  double values = 0;  ///< How many values are packed.
};

/// A data set as one measure sees it: centred, scaled, renumbered, and in the precision of the
/// tiles.
class FeatureRows {
 public:
  FeatureRows(const MeasureSpec& spec, Rows data, RowRole role, const Runtime& runtime);

  /// Takes rows of any data set. Its own training rows are kept in float, and cost nothing here.
  template <class T>
  [[nodiscard]] PackedRows<T> pack(RowSet rows) const;

  /// Dense rows that are neither centred nor scaled, so that their differences are exact. Each
  /// row's term is the distance from zero of what lies outside the slots.
  [[nodiscard]] PackedRows<double> pack_for_differences(RowSet rows) const;

  /// The weighted sum of some rows, as one row. Requires a layout that is not centred.
  template <class T>
  [[nodiscard]] PackedRows<T> combine(RowSet rows, std::span<const double> weights) const;

  [[nodiscard]] MeasureKind kind() const { return kind_; }
  [[nodiscard]] const Rows& data() const { return data_; }
  [[nodiscard]] const FeatureLayout& layout() const { return layout_; }
  /// The number of values that each column has in a panel. It is at least 1.
  [[nodiscard]] std::size_t depth() const {
    return std::max<std::size_t>(layout_.panel_slots(), 1);
  }
  /// The number of slots whose values every packed row starts with, even where they are zero.
  [[nodiscard]] std::size_t leading() const {
    return layout_.dense() ? depth() : layout_.centres().size();
  }
  [[nodiscard]] double largest_norm() const { return largest_norm_; }
  /// Takes rows of any data set.
  [[nodiscard]] std::vector<RowExtent> extents(RowSet rows) const;

  [[nodiscard]] std::span<const TileRow<float>> kept_rows() const { return kept_rows_; }

 private:
  template <class T>
  PackedRows<T> convert(RowSet rows, RowExtent* extents) const;
  /// At least the number of values that these rows have after their leading ones.
  [[nodiscard]] std::size_t room_for_scattered(RowSet rows) const;
  [[nodiscard]] bool has_squared_norm() const {
    return kind_ == MeasureKind::dot || kind_ == MeasureKind::squared_distance;
  }

  MeasureKind kind_;
  Rows data_;
  FeatureLayout layout_;
  std::vector<RowExtent> extents_;
  double largest_norm_ = 0;
  std::vector<TileRow<float>> kept_rows_;
  std::vector<PackedRows<float>> kept_storage_;
};

/// Measure::bound() for a sum over features in floating point.
void bound_features(const FeatureRows& features, RowSet rows, FeatureNeeds needs,
                    const Rounding& rounding, std::span<ErrorBound> out);

}  // namespace gramian

#endif
