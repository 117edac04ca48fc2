#include "gram/cpu/integer_measure.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <mutex>
#include <utility>

#include "gram/cpu/integer_rows.h"

namespace gramian {
namespace {

template <class T>
class IntegerColumns final : public MeasureColumns<T> {
 public:
  IntegerColumns(const IntegerRows& source, const Measure& general, std::span<const Index> ids,
                 const Runtime& runtime)
      : source_(source),
        general_(general),
        ids_(ids),
        values_(padded_width(ids.size()) * source.depth()),
        terms_(padded_width(ids.size())) {
    const std::size_t share = padded_width(1 + 16384 / (source.depth() + 8));
    runtime.for_ranges(ids.size(), share, [&](std::size_t begin, std::size_t end) {
      for (std::size_t first = begin; first < end; first += panel_width) {
        source.pack_panel(ids.subspan(first, std::min(panel_width, end - first)),
                          &values_[first * source.depth()], &terms_[first]);
      }
    });
  }

  [[nodiscard]] PackedRows<T> pack(RowSet rows) const override {
    if constexpr (std::is_same_v<T, double>) {
      // A new row may be off its levels by the rounding of a float, which is too much for double.
      if (!rows.is_from(source_.data())) return general_columns().pack(rows);
    }
    PackedRows<T> packed = {.source = rows, .slots = source_.pack(rows)};
    packed.integers.resize(rows.size());
    for (std::size_t r = 0; r < rows.size(); ++r) {
      packed.integers[r] = source_.row(rows, packed.slots, r);
      if (packed.integers[r].term != IntegerRows::not_quantized) continue;
      packed.unquantized.push_back(r);
      packed.integers[r].term = 0;
    }
    return packed;
  }

  void fill(const PackedRows<T>& rows, std::size_t first_column, Tile<T> tile) const override {
    if constexpr (std::is_same_v<T, double>) {
      if (!rows.rows.empty()) return general_columns().fill(rows, first_column, tile);
    }
    const bool has_quantized = rows.unquantized.size() < tile.rows;
    for (std::size_t r = 0; has_quantized && r < tile.rows; r += rows_per_sum) {
      const std::size_t count = std::min(rows_per_sum, tile.rows - r);
      multiply(&rows.integers[r], first_column, {tile.row(r), count, tile.columns});
    }
    if (!rows.unquantized.empty())
      fill_unquantized(rows.source, rows.unquantized, first_column, tile);
  }

 private:
  void multiply(const TileRow<std::int32_t>* rows, std::size_t first_column, Tile<T> tile) const {
    const Quantization& quantization = source_.quantization();
    const std::size_t depth = source_.depth();
    const IntegerProduct product = {
        quantization.packing,
        {rows, &values_[first_column * depth], &terms_[first_column], depth, depth},
        source_.is_distance(),
        quantization.step * quantization.step};
    if constexpr (std::is_same_v<T, double>) {
      ops_.fill_doubles(product, tile);
    } else {
      ops_.fill_floats(product, tile);
    }
  }

  /// The general measure has no float copy of the rows, so it always works in double.
  const MeasureColumns<double>& general_columns() const {
    std::call_once(in_double_made_, [this] {
      in_double_ = general_.columns<double>(ids_, Runtime({.threads = 1}));
    });
    return *in_double_;
  }

  void fill_unquantized(RowSet rows, std::span<const std::size_t> unquantized,
                        std::size_t first_column, Tile<T> tile) const {
    std::vector<Index> ids(unquantized.size());
    for (std::size_t k = 0; k < ids.size(); ++k) ids[k] = rows.ids[unquantized[k]];
    const Buffer<double> values(round_up(ids.size(), 2 * patch_height) * tile.columns);
    const Tile<double> exact = {values.data(), ids.size(), tile.columns};
    general_columns().fill(general_columns().pack({rows.rows, ids}), first_column, exact);
    for (std::size_t k = 0; k < ids.size(); ++k) {
      std::copy_n(exact.row(k), tile.columns, tile.row(unquantized[k]));
    }
  }

  const IntegerOps& ops_ = *integer_ops();
  const IntegerRows& source_;
  const Measure& general_;
  std::span<const Index> ids_;
  Buffer<std::int32_t> values_;
  Buffer<std::int32_t> terms_;
  mutable std::once_flag in_double_made_;
  mutable std::unique_ptr<MeasureColumns<double>> in_double_;
};

class IntegerMeasure final : public Measure {
 public:
  IntegerMeasure(MeasureKind kind, const Rows& rows, RowRole role, const Quantization& quantization,
                 std::unique_ptr<Measure> general, const Runtime& runtime)
      : rows_(kind, rows, quantization, runtime),
        general_(std::move(general)),
        serves_double_(role == RowRole::training && quantization.is_exact()) {
    const std::vector<Index> ids = all_indices(rows.size());
    longest_ = length_of(std::ranges::max(rows_.squared_lengths({&rows, ids})));
  }

  [[nodiscard]] MeasureTraits traits() const override {
    const Quantization& quantization = rows_.quantization();
    MeasureTraits traits = general_->traits();
    traits.entry_cost = quantization.packing == IntegerPacking::flags
                            ? 4 + static_cast<double>(quantization.most_nonzeros) / 4
                            : static_cast<double>(rows_.depth());
    traits.estimate.error += std::sqrt(traits.estimate.magnitude) * quantization.deviation /
                             std::numeric_limits<float>::epsilon();
    return traits;
  }

  /// The integers' sums are exact. The only errors come from quantizing both rows, and from
  /// rounding the sum to the tile's precision.
  void bound(RowSet rows, const Rounding& rounding, std::span<ErrorBound> out) const override {
    if (rounding.is_double() && !(serves_double_ && rows.is_from(rows_.data()))) {
      return general_->bound(rows, rounding, out);
    }
    const double shift = rows_.displacement(rows) + rows_.displacement({&rows_.data(), {}});
    const double usual = std::sqrt(general_->traits().estimate.magnitude) / 4 + shift;
    const std::vector<std::int32_t> squares = rows_.squared_lengths(rows);
    for (std::size_t r = 0; r < rows.size(); ++r) {
      if (squares[r] == IntegerRows::not_quantized) {
        out[r] = {};
        continue;
      }
      // Neither row is longer than this before it was quantized.
      const double own = length_of(squares[r]) + shift;
      const double other = longest_ + shift;
      // A distance d changes by at most 2 shift √d + shift², and 2 √d <= usual + d / usual.
      out[r] = rows_.is_distance()
                   ? ErrorBound{(own + other) * (own + other), 1.01 * shift * (usual + shift),
                                1.01 * shift / usual + rounding.after(3)}
                   : ErrorBound{own * other, 1.01 * shift * (own + other), rounding.after(3)};
    }
  }

 private:
  [[nodiscard]] double length_of(std::int32_t squares) const {
    return std::sqrt(squares) * rows_.quantization().step;
  }

  [[nodiscard]] AnyMeasureColumns make_columns(Precision precision, std::span<const Index> ids,
                                               const Runtime& runtime) const override {
    if (precision == Precision::in_double && !serves_double_) {
      return general_->columns<double>(ids, runtime);
    }
    return make_in<MeasureColumns, IntegerColumns>(precision, rows_, *general_, ids, runtime);
  }

  IntegerRows rows_;
  std::unique_ptr<Measure> general_;
  bool serves_double_;
  double longest_ = 0;  ///< The length of the longest quantized row.
};

}  // namespace

std::unique_ptr<Measure> make_integer_measure(MeasureKind kind, const Rows& rows, RowRole role,
                                              const Quantization& quantization,
                                              std::unique_ptr<Measure> general,
                                              const Runtime& runtime) {
  return std::make_unique<IntegerMeasure>(kind, rows, role, quantization, std::move(general),
                                          runtime);
}

}  // namespace gramian
