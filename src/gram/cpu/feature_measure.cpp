#include "gram/cpu/feature_measure.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "gram/cpu/feature_layout.h"
#include "gram/cpu/inverted_index.h"

namespace gramian {
namespace {

double sum_of_squares(std::span<const double> values) {
  // Four chains, since the compiler may not reorder one.
  double sums[4] = {};
  std::size_t k = 0;
  for (; k + 4 <= values.size(); k += 4) {
    for (std::size_t lane = 0; lane < 4; ++lane) sums[lane] += values[k + lane] * values[k + lane];
  }
  for (; k < values.size(); ++k) sums[0] += values[k] * values[k];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

double direct_squared_distance(std::span<const Rows::Entry> left, const RowStorage& rows,
                               std::size_t row) {
  double sum = 0;
  auto next = left.begin();
  rows.for_each_nonzero(row, [&](std::size_t column, double value) {
    for (; next != left.end() && static_cast<std::size_t>(next->column) < column; ++next) {
      sum += next->value * next->value;
    }
    if (next != left.end() && static_cast<std::size_t>(next->column) == column) {
      value -= (next++)->value;
    }
    sum += value * value;
  });
  for (; next != left.end(); ++next) sum += next->value * next->value;
  return sum;
}

/// Dot products, and squared distances as |x|² + |z|² - 2 x·z on centred rows.
class FeatureMeasure final : public Measure {
 public:
  FeatureMeasure(MeasureKind kind, Rows table, double sensitivity, const Runtime& runtime)
      : rows(std::move(table)),
        is_distance(kind == MeasureKind::squared_distance),
        layout(rows.storage(), is_distance, runtime),
        leading_slots(layout.dense() ? layout.slots() : layout.centres().size()),
        depth(std::max<std::size_t>(layout.panel_slots(), 1)),
        squared_norms_(rows.size()) {
    runtime.for_ranges(rows.size(), rows_per_task(), [this](std::size_t begin, std::size_t end) {
      std::vector<double> leading(leading_slots);
      for (std::size_t row = begin; row < end; ++row) {
        squared_norms_[row] = split(rows, row, leading, [](std::uint32_t, double) {});
      }
    });
    for (const double norm : squared_norms_) largest_norm_ = std::max(largest_norm_, norm);
    mends_cancellation = is_distance && !(sensitivity * largest_norm_ < 1000);
  }

  [[nodiscard]] MeasureTraits traits() const override {
    const double terms = layout.dense() ? static_cast<double>(depth) : layout.mean_nonzeros();
    const double magnitude = (is_distance ? 4 : 1) * largest_norm_;
    const bool indexed = layout.panel_slots() < layout.slots();
    return {layout.product_cost(),
            static_cast<double>(depth) + (indexed ? 3 * layout.mean_nonzeros() : 0),
            {magnitude, largest_norm_ * (1 + std::sqrt(terms) / 2)},
            indexed};
  }

  [[nodiscard]] double self(std::size_t row) const override {
    return is_distance ? 0 : squared_norms_[row];
  }

  /// As FeatureLayout::split_row, less the unused columns. Returns the centred squared norm.
  template <class Rest>
  double split(const Rows& table, std::size_t row, std::span<double> leading, Rest&& rest) const {
    double squares = 0;
    layout.split_row(table.storage(), row, leading, [&](std::uint32_t slot, double value) {
      squares += value * value;
      if (slot != FeatureLayout::unused) rest(slot, value);
    });
    return squares + sum_of_squares(leading);
  }

  [[nodiscard]] std::size_t rows_per_task() const { return padded_width(1 + 32768 / (depth + 8)); }

  const Rows rows;
  const bool is_distance;
  const FeatureLayout layout;
  const std::size_t leading_slots;
  const std::size_t depth;
  bool mends_cancellation = false;

 private:
  [[nodiscard]] std::unique_ptr<MeasureColumns<float>> float_columns(
      std::span<const Index> ids, const Runtime& runtime) const override;
  [[nodiscard]] std::unique_ptr<MeasureColumns<double>> double_columns(
      std::span<const Index> ids, const Runtime& runtime) const override;

  std::vector<double> squared_norms_;
  double largest_norm_ = 0;
};

template <class T>
class FeatureColumns final : public MeasureColumns<T> {
 public:
  FeatureColumns(const FeatureMeasure& measure, std::span<const Index> ids, const Runtime& runtime)
      : measure_(measure),
        ids_(ids),
        interleave_(measure.layout.dense() ? ops_.strip_width : panel_width),
        values_(padded_width(ids.size()) * measure.depth),
        terms_(padded_width(ids.size())) {
    const bool indexed = measure.layout.panel_slots() < measure.layout.slots();
    if (indexed) indexes_.resize(divide_up(ids.size(), wide_tile));
    runtime.for_ranges(ids.size(), indexed ? wide_tile : measure.rows_per_task(),
                       [&](std::size_t begin, std::size_t end) {
                         runtime.check_stop();
                         pack_columns(begin, end);
                       });
  }

  [[nodiscard]] PackedRows<T> pack(RowSet rows) const override {
    return measure_.layout.dense() ? pack_dense(rows) : pack_sparse(rows);
  }

  void fill(const PackedRows<T>& rows, std::size_t first_column, Tile<T> tile) const override {
    const ProductOperands<T> operands = {rows.values.data(),
                                         rows.terms.data(),
                                         values_.data() + first_column * measure_.depth,
                                         terms_.data() + first_column,
                                         measure_.depth,
                                         rows.offsets.data(),
                                         rows.slots.data()};
    (measure_.layout.dense() ? ops_.dense_product : ops_.sparse_product)(operands, tile);
    if (!indexes_.empty()) add_rare_features(rows, indexes_[first_column / wide_tile], tile);
    if (measure_.mends_cancellation && sizeof(T) == sizeof(double)) {
      mend_cancellation(rows, first_column, tile);
    }
  }

 private:
  [[nodiscard]] double row_factor() const { return measure_.is_distance ? -2 : 1; }
  [[nodiscard]] T term(double squared_norm) const {
    return measure_.is_distance ? static_cast<T>(squared_norm) : 0;
  }

  void pack_columns(std::size_t begin, std::size_t end) {
    const std::size_t depth = measure_.depth;
    std::fill(terms_.data() + begin, terms_.data() + padded_width(end), T{0});
    std::vector<double> leading(measure_.leading_slots);
    std::vector<typename InvertedIndex<T>::Entry> rare;
    for (std::size_t c = begin; c < end; ++c) {
      if (c % panel_width == 0 && (leading.size() < depth || c + panel_width > end)) {
        std::fill_n(values_.data() + c * depth, panel_width * depth, T{0});
      }
      T* out = values_.data() + c / interleave_ * interleave_ * depth + c % interleave_;
      terms_[c] = term(
          measure_.split(measure_.rows, ids_[c], leading, [&](std::uint32_t slot, double value) {
            if (slot < measure_.layout.panel_slots()) {
              out[slot * interleave_] = static_cast<T>(value);
            } else {
              rare.push_back(
                  {slot, {static_cast<std::uint32_t>(c - begin), static_cast<T>(value)}});
            }
          }));
      for (std::size_t k = 0; k < leading.size(); ++k) {
        out[k * interleave_] = static_cast<T>(leading[k]);
      }
    }
    if (!indexes_.empty()) indexes_[begin / wide_tile] = {rare, measure_.layout.slots()};
  }

  [[nodiscard]] PackedRows<T> pack_dense(RowSet rows) const {
    const std::size_t height = round_up(rows.size(), row_interleave);
    const std::size_t depth = measure_.depth;
    PackedRows<T> packed = {rows, std::vector<T>(height * depth), std::vector<T>(height), {}, {}};
    std::vector<double> leading(measure_.leading_slots);
    const double factor = row_factor();
    for (std::size_t r = 0; r < rows.size(); ++r) {
      packed.terms[r] =
          term(measure_.split(*rows.rows, rows.ids[r], leading, [](std::uint32_t, double) {}));
      const std::size_t within = r % row_interleave;
      T* out = packed.values.data() + (r - within) * depth + within;
      for (std::size_t k = 0; k < leading.size(); ++k) {
        out[k * row_interleave] = static_cast<T>(factor * leading[k]);
      }
    }
    return packed;
  }

  /// The panel entries of all rows come first; offsets[rows + 1 + r] starts the rare ones of row r.
  [[nodiscard]] PackedRows<T> pack_sparse(RowSet rows) const {
    const std::size_t count = rows.size();
    PackedRows<T> packed = {
        rows, {}, std::vector<T>(count), std::vector<std::uint32_t>(2 * count + 2), {}};
    const auto expected =
        static_cast<std::size_t>(1.5 * measure_.layout.mean_nonzeros() + 4) * count;
    packed.values.reserve(expected);
    packed.slots.reserve(expected);
    const auto append = [&packed, factor = row_factor()](std::size_t slot, double value) {
      packed.slots.push_back(static_cast<std::uint32_t>(slot));
      packed.values.push_back(static_cast<T>(factor * value));
    };
    std::vector<double> leading(measure_.leading_slots);
    std::vector<std::pair<std::uint32_t, double>> rare;
    for (std::size_t r = 0; r < count; ++r) {
      packed.terms[r] = term(
          measure_.split(*rows.rows, rows.ids[r], leading, [&](std::uint32_t slot, double value) {
            if (slot < measure_.layout.panel_slots()) {
              append(slot, value);
            } else {
              rare.emplace_back(slot, value);
            }
          }));
      for (std::size_t k = 0; k < leading.size(); ++k) append(k, leading[k]);
      packed.offsets[r + 1] = static_cast<std::uint32_t>(packed.slots.size());
      packed.offsets[count + r + 2] = static_cast<std::uint32_t>(rare.size());
    }
    for (std::size_t r = 0; r <= count; ++r) packed.offsets[count + 1 + r] += packed.offsets[count];
    for (const auto& [slot, value] : rare) append(slot, value);
    return packed;
  }

  static void add_rare_features(const PackedRows<T>& rows, const InvertedIndex<T>& index,
                                Tile<T> tile) {
    const std::uint32_t* offsets = rows.offsets.data() + tile.rows + 1;
    for (std::size_t r = 0; r < tile.rows; ++r) {
      T* out = tile.row(r);
      for (std::size_t k = offsets[r]; k < offsets[r + 1]; ++k) {
        const T value = rows.values[k];
        for (const auto& posting : index.postings(rows.slots[k])) {
          out[posting.column] += value * posting.value;
        }
      }
    }
  }

  /// Two close rows far from the centre lose their distance in the rounding of their norms.
  void mend_cancellation(const PackedRows<T>& rows, std::size_t first_column, Tile<T> tile) const {
    constexpr T trusted_share = static_cast<T>(1e-3);
    const std::size_t columns = std::min(tile.columns, ids_.size() - first_column);
    for (std::size_t r = 0; r < tile.rows; ++r) {
      std::vector<Rows::Entry> entries;
      for (std::size_t c = 0; c < columns; ++c) {
        if (tile.row(r)[c] > trusted_share * (rows.terms[r] + terms_[first_column + c])) continue;
        if (entries.empty()) entries = rows.source.rows->entries(rows.source.ids[r]);
        tile.row(r)[c] = static_cast<T>(
            direct_squared_distance(entries, measure_.rows.storage(), ids_[first_column + c]));
      }
    }
  }

  const TileOps<T>& ops_ = tile_ops<T>();
  const FeatureMeasure& measure_;
  std::span<const Index> ids_;
  std::size_t interleave_;
  Buffer<T> values_;
  Buffer<T> terms_;
  std::vector<InvertedIndex<T>> indexes_;  ///< One for each wide tile.
};

std::unique_ptr<MeasureColumns<float>> FeatureMeasure::float_columns(std::span<const Index> ids,
                                                                     const Runtime& runtime) const {
  return std::make_unique<FeatureColumns<float>>(*this, ids, runtime);
}

std::unique_ptr<MeasureColumns<double>> FeatureMeasure::double_columns(
    std::span<const Index> ids, const Runtime& runtime) const {
  return std::make_unique<FeatureColumns<double>>(*this, ids, runtime);
}

}  // namespace

std::unique_ptr<Measure> make_feature_measure(const MeasureSpec& spec, const Rows& rows,
                                              double sensitivity, const Runtime& runtime) {
  return std::make_unique<FeatureMeasure>(spec.kind, rows, sensitivity, runtime);
}

}  // namespace gramian
