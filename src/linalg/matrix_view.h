#ifndef GRAMIAN_LINALG_MATRIX_VIEW_H
#define GRAMIAN_LINALG_MATRIX_VIEW_H

#include <cstddef>
#include <type_traits>

namespace gramian {

/// A matrix in memory that something else owns. A block of it, or its transpose, is another view of
/// the same memory.
template <class T>
struct MatrixView {
  T* data = nullptr;
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t row_step = 1;     ///< From an entry to the one below it.
  std::size_t column_step = 0;  ///< From an entry to the one on its right.

  T& operator()(std::size_t row, std::size_t column) const {
    return data[row * row_step + column * column_step];
  }

  [[nodiscard]] bool empty() const { return rows == 0 || columns == 0; }

  [[nodiscard]] MatrixView block(std::size_t row, std::size_t column, std::size_t height,
                                 std::size_t width) const {
    // An empty block may start past the end of the memory, where no pointer may point.
    T* first = height == 0 || width == 0 ? data : &(*this)(row, column);
    return {first, height, width, row_step, column_step};
  }
  [[nodiscard]] MatrixView row_range(std::size_t begin, std::size_t end) const {
    return block(begin, 0, end - begin, columns);
  }
  [[nodiscard]] MatrixView column_range(std::size_t begin, std::size_t end) const {
    return block(0, begin, rows, end - begin);
  }
  [[nodiscard]] MatrixView transposed() const {
    return {data, columns, rows, column_step, row_step};
  }

  operator MatrixView<const T>() const requires(!std::is_const_v<T>) {
    return {data, rows, columns, row_step, column_step};
  }
};

/// A view that a function only reads. T is not deduced from it, so a writable view converts to it.
template <class T>
using ReadView = std::type_identity_t<MatrixView<const T>>;

/// A view of an Eigen matrix or vector, or of a block of one.
template <class Dense>
auto view_of(Dense&& dense) {
  return MatrixView<std::remove_pointer_t<decltype(dense.data())>>{
      dense.data(), static_cast<std::size_t>(dense.rows()), static_cast<std::size_t>(dense.cols()),
      static_cast<std::size_t>(dense.rowStride()), static_cast<std::size_t>(dense.colStride())};
}

}  // namespace gramian

#endif
