#ifndef GRAMIAN_GRAM_CPU_FEATURE_LAYOUT_H
#define GRAMIAN_GRAM_CPU_FEATURE_LAYOUT_H

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/runtime.h"
#include "data/row_storage.h"
#include "kernel/tile_program.h"

namespace gramian {

/// Whether a measure's rows are centred before they are rounded. Scaling by a weight rounds too,
/// and far from the origin that would swamp the difference of two rows.
inline bool needs_centring(const MeasureSpec& spec) {
  return spec.kind == MeasureKind::squared_distance || !spec.weights.empty();
}

/// Where each column of a data set goes when rows are packed. It follows the data set's content and
/// not its storage, so dense and sparse copies of one data set give the same results.
///
/// The columns in use are numbered afresh, as slots. The first are centred, if centring is asked
/// for; the first panel_slots() are packed densely; and the rest go to an inverted index.
///
/// A weighted distance is the plain distance of scaled rows. The scale is the weight, or its square
/// root for a squared distance.
class FeatureLayout {
 public:
  /// The slot of a column that is zero in every row.
  static constexpr std::uint32_t unused = 0xfffffffe;
  /// The slot of a column that the kernel does not look at.
  static constexpr std::uint32_t ignored = 0xffffffff;

  FeatureLayout(const RowStorage& rows, const MeasureSpec& spec, bool centre,
                const Runtime& runtime);

  [[nodiscard]] std::uint32_t slot(std::size_t column) const {
    return column < near_slots_.size() ? near_slots_[column] : far_slot(column);
  }
  [[nodiscard]] std::size_t slots() const { return slots_; }
  [[nodiscard]] std::size_t panel_slots() const { return panel_slots_; }
  [[nodiscard]] bool has_index() const { return panel_slots_ < slots_; }
  [[nodiscard]] std::span<const double> centres() const { return centres_; }

  [[nodiscard]] bool is_weighted() const { return !weights_.empty(); }
  /// Requires a column that is not ignored.
  [[nodiscard]] double weight(std::size_t column) const;
  /// The weight of each slot, or none if the measure has none.
  [[nodiscard]] std::span<const double> slot_weights() const { return slot_weights_; }

  /// Whether rows are best packed with their zeros.
  [[nodiscard]] bool dense() const { return dense_; }
  /// The cost of one entry, in multiply-adds of a dense product.
  [[nodiscard]] double product_cost() const { return product_cost_; }
  [[nodiscard]] double mean_nonzeros() const { return mean_nonzeros_; }

  /// Writes the values of the first `leading.size()` slots as they are, and calls
  /// rest(slot, scaled value) for the other non-zeros.
  template <class Rest>
  void split_row(const RowStorage& rows, std::size_t row, std::span<double> leading,
                 Rest&& rest) const {
    double* out = leading.data();
    if (in_column_order_ && !rows.is_sparse() && rows.columns == leading.size()) {
      rows.for_each_stored(row, [out](std::size_t column, double value) { out[column] = value; });
    } else {
      std::fill(leading.begin(), leading.end(), 0.0);
      rows.for_each_nonzero(row, [&](std::size_t column, double value) {
        const std::uint32_t found = slot(column);
        if (found < leading.size()) {
          out[found] = value;
        } else if (found != ignored) {
          rest(found, is_weighted() ? value * scale(found, column) : value);
        }
      });
    }
  }

  /// `leading` must include all the centred slots.
  void centre_and_scale(std::span<double> leading) const {
    for (std::size_t k = 0; k < centres_.size(); ++k) leading[k] -= centres_[k];
    const std::size_t scaled = std::min(leading.size(), slot_scales_.size());
    for (std::size_t k = 0; k < scaled; ++k) leading[k] *= slot_scales_[k];
  }

 private:
  [[nodiscard]] double scale_for(double weight) const {
    return is_squared_ ? std::sqrt(weight) : weight;
  }
  [[nodiscard]] double scale(std::uint32_t slot, std::size_t column) const {
    return slot == unused ? scale_for(weight(column)) : slot_scales_[slot];
  }
  void weigh_slots();
  [[nodiscard]] bool in_scope(std::size_t column) const;
  [[nodiscard]] std::uint32_t far_slot(std::size_t column) const;

  std::vector<std::uint32_t> near_slots_;
  /// The sorted columns that are too high to index an array, such as a stray two billion.
  std::vector<Index> far_columns_;
  std::vector<std::uint32_t> far_slots_;
  ColumnScope sorted_scope_;
  std::vector<double> weights_;  ///< For the columns of `sorted_scope_`.
  bool is_squared_;
  std::vector<double> slot_weights_;
  std::vector<double> slot_scales_;
  std::vector<double> centres_;
  std::size_t slots_ = 0;
  std::size_t panel_slots_ = 0;
  bool dense_ = true;
  bool in_column_order_ = false;
  double product_cost_ = 0;
  double mean_nonzeros_ = 0;
};

}  // namespace gramian

#endif
