#include "linalg/triangular.h"

#include "base/buffer.h"
#include "linalg/matrix_ops.h"
#include "linalg/product.h"

namespace gramian {

std::size_t triangle_split(std::size_t size) { return round_up(size / 2, most_substituted); }

// Halving the triangle again and again leaves nearly all the work to matrix products.

template <class T>
void solve_lower(ReadView<T> lower, MatrixView<T> sides) {
  const std::size_t size = lower.rows;
  if (size <= most_substituted) return matrix_ops<T>().substitute(sides.transposed(), lower, false);
  const std::size_t half = triangle_split(size);
  const std::size_t rest = size - half;
  solve_lower(lower.block(0, 0, half, half), sides.row_range(0, half));
  add_product(sides.row_range(half, size), -1, lower.block(half, 0, rest, half),
              sides.row_range(0, half));
  solve_lower(lower.block(half, half, rest, rest), sides.row_range(half, size));
}

template <class T>
void solve_lower_transposed(ReadView<T> lower, MatrixView<T> sides) {
  const std::size_t size = lower.rows;
  if (size <= most_substituted) return matrix_ops<T>().substitute(sides.transposed(), lower, true);
  const std::size_t half = triangle_split(size);
  const std::size_t rest = size - half;
  solve_lower_transposed(lower.block(half, half, rest, rest), sides.row_range(half, size));
  add_product(sides.row_range(0, half), -1, lower.block(half, 0, rest, half).transposed(),
              sides.row_range(half, size));
  solve_lower_transposed(lower.block(0, 0, half, half), sides.row_range(0, half));
}

template void solve_lower(ReadView<float>, MatrixView<float>);
template void solve_lower(ReadView<double>, MatrixView<double>);
template void solve_lower_transposed(ReadView<float>, MatrixView<float>);
template void solve_lower_transposed(ReadView<double>, MatrixView<double>);

}  // namespace gramian
