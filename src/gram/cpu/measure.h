#ifndef GRAMIAN_GRAM_CPU_MEASURE_H
#define GRAMIAN_GRAM_CPU_MEASURE_H

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "gram/cpu/locality.h"
#include "gram/cpu/tile_ops.h"
#include "gram/gram.h"
#include "kernel/tile_program.h"

namespace gramian {

/// The width of a tile for measures with a high cost per tile, such as an inverted index.
constexpr std::size_t wide_tile = 1024;

/// What the rows of a Gram are for. Training rows are set against each other. Support vectors are
/// set against new rows.
enum class RowRole { training, support_vectors };

/// The rows of one tile, in the form that one measure reads fastest.
template <class T>
struct PackedRows {
  RowSet source;
  std::vector<TileRow<T>> rows = {};
  /// The memory that `rows` point into. It is empty if the measure keeps the packed rows itself.
  Buffer<T> values = {};
  Buffer<std::uint32_t> slots = {};
  /// The integer measure has these instead of `rows`, and lists the places of rows that do not fit.
  std::vector<TileRow<std::int32_t>> integers = {};
  std::vector<std::size_t> unquantized = {};
  Box box = {};
  std::size_t longest = 0;  ///< The most values that one of the rows has for the panels.
};

/// A measure's chosen columns, packed.
template <class T>
class MeasureColumns {
 public:
  virtual ~MeasureColumns() = default;
  /// By default the rows are not converted, and fill() reads them from their source.
  [[nodiscard]] virtual PackedRows<T> pack(RowSet rows) const { return {rows}; }
  virtual void fill(const PackedRows<T>& rows, std::size_t first_column, Tile<T> tile) const = 0;

  /// What fill() multiplies, if it does nothing else and DecayOps would be faster for these rows.
  [[nodiscard]] virtual std::optional<ProductOperands<T>> plain_product(
      const PackedRows<T>& /*rows*/, std::size_t /*first_column*/) const {
    return std::nullopt;
  }

  /// For a dot product: the weighted sum of some rows, as one row. Only a measure made for that
  /// implements it.
  [[nodiscard]] virtual PackedRows<T> combine(RowSet /*rows*/,
                                              std::span<const double> /*weights*/) const {
    return {};
  }

  /// least() is a lower bound on the measure between some rows and the `width` columns from
  /// `column`. Those are one panel or one wide tile. enclose() prepares the rows for it, and in
  /// double needs only their source. Both require that Measure::arrange() has given an order.
  virtual void enclose(PackedRows<T>& /*rows*/) const {}
  [[nodiscard]] virtual double least(const PackedRows<T>& /*rows*/, std::size_t /*column*/,
                                     std::size_t /*width*/) const {
    return 0;
  }
};

using AnyMeasureColumns = FloatOrDouble<MeasureColumns>;

struct MeasureTraits {
  double entry_cost = 0;
  double column_size = 0;
  ValueEstimate estimate;
  /// Whether tiles must start at multiples of wide_tile, and be no wider.
  bool wide_tiles = false;
  /// Whether it is a user's code. Nothing bounds its values, so they are taken in double.
  bool opaque = false;
};

/// One of a tile program's measures, bound to the rows of a Gram matrix.
class Measure {
 public:
  virtual ~Measure() = default;

  [[nodiscard]] virtual MeasureTraits traits() const = 0;

  /// Bounds the measure between each of `rows` and its own rows. `rows` may be of any data set.
  virtual void bound(RowSet rows, const Rounding& rounding, std::span<ErrorBound> out) const = 0;

  /// Orders the rows so that whole tiles can be shown to have a measure above `far`. Returns no
  /// order if too few pairs of rows are that far apart.
  virtual std::vector<Index> arrange(double /*far*/, const Runtime& /*runtime*/) { return {}; }

  /// `ids` must outlive the result.
  template <class T>
  [[nodiscard]] std::unique_ptr<MeasureColumns<T>> columns(std::span<const Index> ids,
                                                           const Runtime& runtime) const {
    return std::get<std::unique_ptr<MeasureColumns<T>>>(
        make_columns(precision_of<T>, ids, runtime));
  }

 protected:
  [[nodiscard]] virtual AnyMeasureColumns make_columns(Precision precision,
                                                       std::span<const Index> ids,
                                                       const Runtime& runtime) const = 0;
};

/// A measure whose columns are made as Columns<T>(state, ids, runtime), and whose bounds come from
/// state.bound().
template <template <class> class Columns, class State>
std::unique_ptr<Measure> make_measure(State state, const MeasureTraits& traits) {
  class Bound final : public Measure {
   public:
    Bound(State bound, const MeasureTraits& known) : state_(std::move(bound)), traits_(known) {}
    [[nodiscard]] MeasureTraits traits() const override { return traits_; }
    void bound(RowSet rows, const Rounding& rounding, std::span<ErrorBound> out) const override {
      state_.bound(rows, rounding, out);
    }

   private:
    [[nodiscard]] AnyMeasureColumns make_columns(Precision precision, std::span<const Index> ids,
                                                 const Runtime& runtime) const override {
      return make_in<MeasureColumns, Columns>(precision, state_, ids, runtime);
    }

    State state_;
    MeasureTraits traits_;
  };
  return std::make_unique<Bound>(std::move(state), traits);
}

}  // namespace gramian

#endif
