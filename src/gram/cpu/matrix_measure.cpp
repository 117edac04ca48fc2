#include "gram/cpu/matrix_measure.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "data/row_storage.h"

namespace gramian {
namespace {

template <class T>
class MatrixColumns final : public MeasureColumns<T> {
 public:
  explicit MatrixColumns(std::vector<std::size_t> columns) : columns_(std::move(columns)) {}

  [[nodiscard]] PackedRows<T> pack(RowSet rows) const override { return {rows}; }

  void fill(const PackedRows<T>& rows, std::size_t first_column, Tile<T> tile) const override {
    const RowStorage& matrix = rows.source.rows->storage();
    const std::span<const std::size_t> columns = std::span(columns_).subspan(
        first_column, std::min(tile.columns, columns_.size() - first_column));
    for (std::size_t r = 0; r < tile.rows; ++r) {
      const auto row = static_cast<std::size_t>(rows.source.ids[r]);
      T* out = tile.row(r);
      if (matrix.is_sparse()) {
        for (const std::size_t column : columns) *out++ = static_cast<T>(matrix.at(row, column));
      } else if (matrix.floats.empty()) {
        out = gather(matrix.doubles.data() + row * matrix.columns, columns, out);
      } else {
        out = gather(matrix.floats.data() + row * matrix.columns, columns, out);
      }
      std::fill(out, tile.row(r + 1), T{0});
    }
  }

 private:
  template <class Stored>
  static T* gather(const Stored* row, std::span<const std::size_t> columns, T* out) {
    for (const std::size_t column : columns) *out++ = static_cast<T>(row[column]);
    return out;
  }

  std::vector<std::size_t> columns_;
};

class MatrixMeasure final : public Measure {
 public:
  MatrixMeasure(Rows rows, bool numbered) : rows_(std::move(rows)), numbered_(numbered) {
    if (numbered_) return;
    for (const double value : rows_.storage().doubles) {
      largest_ = std::max(largest_, std::abs(value));
    }
    for (const double value : rows_.storage().floats) {
      largest_ = std::max(largest_, std::abs(value));
    }
  }

  [[nodiscard]] MeasureTraits traits() const override {
    constexpr double gather_cost = 30;
    const double magnitude = numbered_ ? std::numeric_limits<double>::max() : largest_;
    return {gather_cost, 2, {magnitude, magnitude}, true};
  }

  [[nodiscard]] double self(std::size_t row) const override {
    return numbered_ ? 0 : rows_.storage().at(row, row);
  }

 private:
  [[nodiscard]] std::vector<std::size_t> columns_of(std::span<const Index> ids) const {
    std::vector<std::size_t> columns(ids.begin(), ids.end());
    if (!numbered_) return columns;
    for (std::size_t& column : columns) {
      column = static_cast<std::size_t>(rows_.storage().at(column, 0));
    }
    return columns;
  }

  [[nodiscard]] std::unique_ptr<MeasureColumns<float>> float_columns(
      std::span<const Index> ids, const Runtime&) const override {
    return std::make_unique<MatrixColumns<float>>(columns_of(ids));
  }
  [[nodiscard]] std::unique_ptr<MeasureColumns<double>> double_columns(
      std::span<const Index> ids, const Runtime&) const override {
    return std::make_unique<MatrixColumns<double>>(columns_of(ids));
  }

  Rows rows_;
  bool numbered_;
  double largest_ = 0;
};

}  // namespace

std::unique_ptr<Measure> make_matrix_measure(const Rows& rows, bool rows_hold_column_numbers) {
  return std::make_unique<MatrixMeasure>(rows, rows_hold_column_numbers);
}

}  // namespace gramian
