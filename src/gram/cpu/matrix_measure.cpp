#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "data/row_storage.h"
#include "gram/cpu/measure_factories.h"

namespace gramian {
namespace {

struct MatrixLayout {
  /// The values are exact, and are at most rounded to float.
  void bound(RowSet, const Rounding& rounding, std::span<ErrorBound> out) const {
    std::ranges::fill(out, ErrorBound{largest, 0, rounding.after(1)});
  }

  std::vector<std::size_t> column_of_row;
  double largest;
};

template <class T>
class MatrixColumns final : public MeasureColumns<T> {
 public:
  MatrixColumns(const MatrixLayout& layout, std::span<const Index> ids, const Runtime&)
      : columns_(ids.size()) {
    for (std::size_t c = 0; c < ids.size(); ++c) columns_[c] = layout.column_of_row[ids[c]];
  }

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

}  // namespace

std::unique_ptr<Measure> make_matrix_measure(const Rows& rows, RowRole role) {
  const bool square = role == RowRole::training;
  std::vector<std::size_t> columns(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    columns[row] = square ? row : static_cast<std::size_t>(rows.storage().at(row, 0));
  }
  // Nothing is known of the values that a model will be given.
  const double largest =
      square ? rows.storage().current_scan().largest : std::numeric_limits<double>::max();
  constexpr double gather_cost = 30;
  return make_measure<MatrixColumns>(MatrixLayout{std::move(columns), largest},
                                     {gather_cost, 2, {largest, largest}, true});
}

}  // namespace gramian
