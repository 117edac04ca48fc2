#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "gram/cpu/decay_ops.h"
#include "gram/cpu/feature_rows.h"
#include "gram/cpu/integer_measure.h"
#include "gram/cpu/inverted_index.h"
#include "gram/cpu/measure_factories.h"

namespace gramian {
namespace {

/// In double, a distance below this share of its rows' norms is recomputed from the differences.
constexpr double least_trusted_share = 1e-3;

/// The columns that DecayOps works on stay in the first-level cache up to this many leading values.
constexpr std::size_t longest_fused_row = 96;

/// What one feature adds to a distance.
double distance_term(MeasureKind kind, double x, double z) {
  if (kind == MeasureKind::l1_distance) return std::abs(x - z);
  const double square = (x - z) * (x - z);
  return kind == MeasureKind::squared_distance ? square : square / (x + z);
}

double direct_distance(std::span<const Rows::Entry> left, const FeatureRows& features,
                       std::size_t row) {
  double sum = 0;
  const auto add = [&](std::size_t column, double x, double z) {
    if (x == z || features.layout().slot(column) == FeatureLayout::ignored) return;
    sum += features.layout().weight(column) * distance_term(features.kind(), x, z);
  };
  auto next = left.begin();
  features.data().storage().for_each_nonzero(row, [&](std::size_t column, double value) {
    for (; next != left.end() && static_cast<std::size_t>(next->column) < column; ++next)
      add(next->column, next->value, 0);
    const bool in_both = next != left.end() && static_cast<std::size_t>(next->column) == column;
    add(column, in_both ? (next++)->value : 0, value);
  });
  for (; next != left.end(); ++next) add(next->column, next->value, 0);
  return sum;
}

/// Whether a measure is a distance whose rounding error grows with the norms of its rows. That is
/// so if it is computed by subtracting from those norms, or from rows that were scaled.
bool rounds_with_norms(const FeatureRows& features) {
  return features.kind() == MeasureKind::squared_distance || features.layout().is_weighted() ||
         (is_distance(features.kind()) && !features.layout().dense());
}

FeatureTerm term_of(MeasureKind kind) {
  switch (kind) {
    case MeasureKind::l1_distance:
      return FeatureTerm::l1;
    case MeasureKind::chi2_distance:
      return FeatureTerm::chi2;
    case MeasureKind::intersection:
      return FeatureTerm::minimum;
    default:
      return FeatureTerm::product;
  }
}

/// The term for dense rows that are neither centred nor scaled.
FeatureTerm difference_term(const FeatureRows& features) {
  if (features.layout().slot_weights().empty()) return FeatureTerm::squared_difference;
  return features.kind() == MeasureKind::l1_distance ? FeatureTerm::weighted_l1
                                                     : FeatureTerm::weighted_squared_difference;
}

/// Squared distances are |x|² + |z|² - 2 x·z, on centred rows.
template <class T>
class FeatureColumns final : public MeasureColumns<T> {
 public:
  FeatureColumns(const FeatureRows& features, std::span<const Index> ids, bool mends_cancellation,
                 bool boxed, const Runtime& runtime)
      : features_(features),
        ids_(ids),
        depth_(features.depth()),
        mends_cancellation_(mends_cancellation),
        values_(padded_width(ids.size()) * depth_),
        terms_(padded_width(ids.size())),
        indexes_(features.layout().has_index() ? divide_up(ids.size(), wide_tile) : 0),
        boxes_(boxed ? divide_up(ids.size(), panel_width) : 0) {
    const std::size_t share = indexes_.empty() ? padded_width(1 + 16384 / (depth_ + 8)) : wide_tile;
    runtime.for_ranges(ids.size(), share, [&](std::size_t begin, std::size_t end) {
      runtime.check_stop();
      pack_columns(begin, end);
    });
    wide_boxes_.resize(divide_up(boxes_.size() * panel_width, wide_tile));
    for (std::size_t b = 0; b < boxes_.size(); ++b)
      wide_boxes_[b * panel_width / wide_tile].include(boxes_[b]);
  }

  [[nodiscard]] PackedRows<T> pack(RowSet rows) const override {
    if constexpr (std::is_same_v<T, double>) {
      if (takes_differences_) return features_.pack_for_differences(rows);
    }
    PackedRows<T> packed = features_.pack<T>(rows);
    for (const TileRow<T>& row : packed.rows) {
      packed.longest = std::max<std::size_t>(packed.longest, row.in_panels);
    }
    return packed;
  }

  [[nodiscard]] std::optional<ProductOperands<T>> plain_product(
      const PackedRows<T>& rows, std::size_t first_column) const override {
    const std::size_t leading = features_.leading();
    if (!is_plain_product_ || rows.longest > leading + longest_sparse_chain) return std::nullopt;
    if (rows.longest > 2 * leading && !suits_scattered_rows_) return std::nullopt;
    return operands_of(rows, first_column);
  }

  void fill(const PackedRows<T>& rows, std::size_t first_column, Tile<T> tile) const override {
    const ProductOperands<T> operands = operands_of(rows, first_column);
    if (takes_differences_) return ops_.dense_product(difference_term(features_), operands, tile);
    const FeatureTerm term = term_of(features_.kind());
    (features_.layout().dense() ? ops_.dense_product : ops_.sparse_product)(term, operands, tile);
    if (!indexes_.empty()) add_rare_features(term, rows, indexes_[first_column / wide_tile], tile);
    if (mends_cancellation_) mend_cancellation(rows, first_column, tile);
  }

  [[nodiscard]] PackedRows<T> combine(RowSet rows, std::span<const double> weights) const override {
    return features_.combine<T>(rows, weights);
  }

  void enclose(PackedRows<T>& rows) const override { rows.box = box_of(rows); }

  [[nodiscard]] double least(const PackedRows<T>& rows, std::size_t column,
                             std::size_t width) const override {
    return rows.box.squared_distance((width == wide_tile ? wide_boxes_ : boxes_)[column / width]);
  }

 private:
  [[nodiscard]] ProductOperands<T> operands_of(const PackedRows<T>& rows,
                                               std::size_t first_column) const {
    return {rows.rows.data(),
            values_.data() + first_column * depth_,
            terms_.data() + first_column,
            depth_,
            features_.leading(),
            features_.layout().slot_weights().data()};
  }

  [[nodiscard]] Box box_of(const PackedRows<T>& rows) const {
    const std::size_t leading = features_.layout().centres().size();
    if constexpr (std::is_same_v<T, float>) return {rows.rows, depth_, leading};
    // A box is in float, and the float rows are already at hand.
    return {features_.pack<float>(rows.source).rows, depth_, leading};
  }

  void pack_columns(std::size_t begin, std::size_t end) {
    const T factor =
        features_.kind() == MeasureKind::squared_distance && !takes_differences_ ? -2 : 1;
    std::vector<typename InvertedIndex<T>::Entry> rare;
    for (std::size_t first = begin; first < end; first += panel_width) {
      PackedRows<T> panel =
          pack({&features_.data(), ids_.subspan(first, std::min(panel_width, end - first))});
      T* out = values_.data() + first * depth_;
      const std::size_t count = panel.rows.size();
      if (!boxes_.empty()) boxes_[first / panel_width] = box_of(panel);
      // The padding repeats the last column, so it is as finite as that is.
      panel.rows.resize(panel_width, panel.rows.back());
      for (std::size_t c = 0; c < panel_width; ++c) terms_[first + c] = panel.rows[c].term;
      if (features_.layout().dense()) {
        ops_.pack_strips(panel.rows.data(), depth_, factor, out);
        continue;
      }
      std::fill_n(out, panel_width * depth_, T{0});
      for (std::size_t c = 0; c < panel_width; ++c) {
        const TileRow<T> row = panel.rows[c];
        for (std::size_t k = 0; k < row.in_panels; ++k) {
          out[row.slots[k] * panel_width + c] = factor * row.values[k];
        }
        const auto column = static_cast<std::uint32_t>(first - begin + c);
        for (std::size_t k = row.in_panels; c < count && k < row.size; ++k) {
          rare.push_back({row.slots[k], {column, factor * row.values[k]}});
        }
      }
    }
    if (!indexes_.empty()) indexes_[begin / wide_tile] = {rare, features_.layout().slots()};
  }

  /// The terms are those of sparse_product.
  static void add_rare_features(FeatureTerm term, const PackedRows<T>& rows,
                                const InvertedIndex<T>& index, Tile<T> tile) {
    switch (term) {
      case FeatureTerm::product:
        return add_postings(rows, index, tile, [](T x, T z) { return x * z; });
      case FeatureTerm::l1:
        return add_postings(rows, index, tile,
                            [](T x, T z) { return std::abs(x - z) - (std::abs(x) + std::abs(z)); });
      case FeatureTerm::chi2:
        return add_postings(rows, index, tile, [](T x, T z) {
          return -4 * (x * z) / (x + z + std::numeric_limits<T>::min());
        });
      case FeatureTerm::minimum:
        return add_postings(rows, index, tile, [](T x, T z) { return std::min(x, z); });
      case FeatureTerm::squared_difference:
      case FeatureTerm::weighted_l1:
      case FeatureTerm::weighted_squared_difference:
        break;
    }
  }

  template <class Shared>
  static void add_postings(const PackedRows<T>& rows, const InvertedIndex<T>& index, Tile<T> tile,
                           Shared shared) {
    std::array<double, wide_tile> totals;
    for (std::size_t r = 0; r < tile.rows; ++r) {
      const TileRow<T> row = rows.rows[r];
      if (std::is_same_v<T, double> || row.size - row.in_panels <= longest_indexed_chain) {
        add_row_postings(row, index, tile.row(r), shared);
        continue;
      }
      std::copy_n(tile.row(r), tile.columns, totals.begin());
      add_row_postings(row, index, totals.data(), shared);
      std::copy_n(totals.begin(), tile.columns, tile.row(r));
    }
  }

  template <class Sum, class Shared>
  static void add_row_postings(TileRow<T> row, const InvertedIndex<T>& index, Sum* out,
                               Shared shared) {
    for (std::size_t k = row.in_panels; k < row.size; ++k) {
      const T value = row.values[k];
      auto postings = index.postings(row.slots[k]);
      // The columns of a list differ, so four loads need not wait for each other's stores.
      for (; postings.size() >= 4; postings = postings.subspan(4)) {
        Sum* places[4];
        Sum sums[4];
        for (std::size_t p = 0; p < 4; ++p) {
          places[p] = out + postings[p].column;
          sums[p] = *places[p] + shared(value, postings[p].value);
        }
        for (std::size_t p = 0; p < 4; ++p) *places[p] = sums[p];
      }
      for (const auto& posting : postings) out[posting.column] += shared(value, posting.value);
    }
  }

  /// Recomputes small distances from the differences. The distance of two close rows that lie far
  /// from the centre is otherwise lost in the rounding of their norms.
  void mend_cancellation(const PackedRows<T>& rows, std::size_t first_column, Tile<T> tile) const {
    const std::size_t columns = std::min(tile.columns, ids_.size() - first_column);
    for (std::size_t r = 0; r < tile.rows; ++r) {
      std::vector<Rows::Entry> entries;
      T* out = tile.row(r);
      for (std::size_t c = 0; c < columns; ++c) {
        if (out[c] > least_trusted_share * (rows.rows[r].term + terms_[first_column + c])) continue;
        if (entries.empty()) entries = rows.source.rows->entries(rows.source.ids[r]);
        out[c] = static_cast<T>(direct_distance(entries, features_, ids_[first_column + c]));
      }
      std::fill(out + columns, out + tile.columns, T{0});
    }
  }

  const TileOps<T>& ops_ = tile_ops<T>();
  const FeatureRows& features_;
  std::span<const Index> ids_;
  std::size_t depth_;
  bool mends_cancellation_;
  /// Dense rows are mended all at once, by summing over their differences in the first place.
  bool takes_differences_ = mends_cancellation_ && features_.layout().dense();
  Buffer<T> values_;
  Buffer<T> terms_;
  std::vector<InvertedIndex<T>> indexes_;  ///< One for each wide tile.
  std::vector<Box> boxes_;                 ///< One for each panel.
  std::vector<Box> wide_boxes_;            ///< One for each wide tile.
  bool is_plain_product_ = term_of(features_.kind()) == FeatureTerm::product && indexes_.empty() &&
                           !mends_cancellation_ && features_.leading() <= longest_fused_row;
  bool suits_scattered_rows_ = decay_ops<T>().suits_scattered_rows;
};

class FeatureMeasure final : public Measure {
 public:
  FeatureMeasure(const MeasureSpec& spec, const Rows& rows, RowRole role, FeatureNeeds needs,
                 const Runtime& runtime)
      : features_(spec, rows, role, runtime), needs_(needs) {}

  [[nodiscard]] MeasureTraits traits() const override {
    const FeatureLayout& layout = features_.layout();
    const auto depth = static_cast<double>(features_.depth());
    const double terms = layout.dense() ? depth : layout.mean_nonzeros();
    constexpr double term_costs[] = {1, 2, 12, 1};
    return {layout.product_cost() * term_costs[static_cast<int>(term_of(features_.kind()))],
            depth + (layout.has_index() ? 3 * layout.mean_nonzeros() : 0),
            {(is_squared_distance_ ? 4 : 1) * largest_norm_,
             largest_norm_ * (1 + std::sqrt(terms) / 2)},
            layout.has_index()};
  }

  void bound(RowSet rows, const Rounding& rounding, std::span<ErrorBound> out) const override {
    bound_features(features_, rows, needs_, rounding, out);
  }

  std::vector<Index> arrange(double far, const Runtime& runtime) override {
    const auto rows = features_.kept_rows();
    // Boxes are in float, so the norms must be small enough for float to resolve `far`.
    boxed_ = is_squared_distance_ && !features_.layout().has_index() && rows.size() > 4096 &&
             largest_norm_ < 1e8 * far && mostly_apart(rows, features_.depth(), far);
    return boxed_ ? spatial_order(rows, features_.depth(), runtime) : std::vector<Index>();
  }

 private:
  [[nodiscard]] AnyMeasureColumns make_columns(Precision precision, std::span<const Index> ids,
                                               const Runtime& runtime) const override {
    const bool mends = precision == Precision::in_double && mends_cancellation_;
    return make_in<MeasureColumns, FeatureColumns>(precision, features_, ids, mends, boxed_,
                                                   runtime);
  }

  FeatureRows features_;
  FeatureNeeds needs_;
  bool is_squared_distance_ = features_.kind() == MeasureKind::squared_distance;
  double largest_norm_ = features_.largest_norm();
  bool mends_cancellation_ = rounds_with_norms(features_) &&
                             !(needs_.sensitivity * largest_norm_ < 1 / least_trusted_share);
  bool boxed_ = false;
};

}  // namespace

std::unique_ptr<Measure> make_feature_measure(const MeasureSpec& spec, const Rows& rows,
                                              RowRole role, FeatureNeeds needs,
                                              const Runtime& runtime) {
  // A weighted sum of quantized rows is not quantized. A measure with weights always has columns.
  const bool may_quantize = !needs.for_any_device && !needs.sums_of_rows && !spec.columns &&
                            term_of(spec.kind) == FeatureTerm::product;
  const auto quantization = may_quantize ? find_quantization(rows, runtime) : std::nullopt;
  // Quantized rows are kept as integers, so no float copy of them is needed.
  auto general = std::make_unique<FeatureMeasure>(
      spec, rows, quantization ? RowRole::support_vectors : role, needs, runtime);
  if (!quantization) return general;
  return make_integer_measure(spec.kind, rows, role, *quantization, std::move(general), runtime);
}

}  // namespace gramian
