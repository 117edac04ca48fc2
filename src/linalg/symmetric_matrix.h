#ifndef GRAMIAN_LINALG_SYMMETRIC_MATRIX_H
#define GRAMIAN_LINALG_SYMMETRIC_MATRIX_H

#include <algorithm>
#include <cstddef>
#include <vector>

#include "base/buffer.h"
#include "base/runtime.h"
#include "linalg/matrix_view.h"

namespace gramian {

/// A symmetric matrix of float or double, in little more than half the memory of a square.
///
/// Its columns are held in panels. A panel starts with the whole square block that lies on the
/// diagonal, and has all the rows below that. Whoever fills it must fill both triangles of that
/// block.
template <class T>
class SymmetricMatrix {
 public:
  static constexpr std::size_t panel_columns = 256;

  /// The entries are not initialised.
  explicit SymmetricMatrix(std::size_t size);
  /// Reads only the lower triangle of a square matrix.
  explicit SymmetricMatrix(ReadView<T> lower);

  /// The memory that a matrix of this size takes.
  static std::size_t bytes(std::size_t size);

  [[nodiscard]] std::size_t size() const { return size_; }

  /// The first column of the panel that holds this column. It is also the panel's first row.
  static std::size_t panel_start(std::size_t column) {
    return column / panel_columns * panel_columns;
  }
  [[nodiscard]] std::size_t panel_end(std::size_t column) const {
    return std::min(size_, panel_start(column) + panel_columns);
  }

  /// The entries from (row, column) to the last row, and to the last column of that panel. Requires
  /// that `row` is not above the panel. A column is followed by padding, up to a multiple of 64
  /// rows.
  [[nodiscard]] MatrixView<T> from(std::size_t row, std::size_t column) {
    return view(row, column);
  }
  [[nodiscard]] ReadView<T> from(std::size_t row, std::size_t column) const {
    return view(row, column);
  }

  /// out += this · vectors, on all threads. Throws Cancelled.
  void add_product(MatrixView<T> out, ReadView<T> vectors, const Runtime& runtime) const;

  /// The same for one vector, and for just the rows and columns from `first` on. `out` and `vector`
  /// start at that row. It reads only those entries above the diagonal that lie in blocks of
  /// `strip_columns`, of which `first` must be a multiple.
  void add_trailing_product(T* out, const T* vector, std::size_t first,
                            const Runtime& runtime) const;
  static constexpr std::size_t strip_columns = 32;

 private:
  [[nodiscard]] MatrixView<T> view(std::size_t row, std::size_t column) const;

  std::size_t size_;
  std::vector<std::size_t> offsets_;  ///< Where each panel starts in `values_`.
  Buffer<T> values_;
};

extern template class SymmetricMatrix<float>;
extern template class SymmetricMatrix<double>;

}  // namespace gramian

#endif
