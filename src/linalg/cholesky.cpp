#include "linalg/cholesky.h"

#include <cmath>

#include "base/time_estimate.h"
#include "linalg/matrix_ops.h"
#include "linalg/product.h"
#include "linalg/triangular.h"

namespace gramian {
namespace {

template <class T>
bool factorise_by_columns(MatrixView<T> block, double least_pivot) {
  for (std::size_t j = 0; j < block.rows; ++j) {
    const MatrixView<T> column = block.block(j, j, block.rows - j, 1);
    T weights[most_substituted];
    for (std::size_t k = 0; k < j; ++k) weights[k] = block(j, k);
    matrix_ops<T>().add_columns(column.data, -1, block.block(j, 0, column.rows, j), weights);
    const T pivot = column(0, 0);
    if (!(pivot > least_pivot && std::isfinite(pivot))) return false;
    column(0, 0) = std::sqrt(pivot);
    const T inverse = 1 / column(0, 0);
    for (std::size_t row = 1; row < column.rows; ++row) column.data[row] *= inverse;
  }
  return true;
}

template <class T>
bool factorise_block(MatrixView<T> block, double least_pivot) {
  if (block.rows <= most_substituted) return factorise_by_columns(block, least_pivot);
  const std::size_t half = triangle_split(block.rows);
  const std::size_t rest = block.rows - half;
  const MatrixView<T> top = block.block(0, 0, half, half);
  const MatrixView<T> below = block.block(half, 0, rest, half);
  const MatrixView<T> corner = block.block(half, half, rest, rest);
  if (!factorise_block(top, least_pivot)) return false;
  solve_lower(top, below.transposed());
  add_lower_square(corner, -1, below);
  return factorise_block(corner, least_pivot);
}

/// Cuts rows into parts, two or more for each thread where there are enough rows. Products and
/// triangular solves round alike however they are cut, as long as no part is a single row.
struct RowParts {
  RowParts(std::size_t first_row, std::size_t end_row, const Runtime& runtime)
      : first(first_row), last(end_row) {
    const std::size_t rows = last - first;
    const std::size_t even = runtime.threads() == 1 ? rows : rows / (2 * runtime.threads());
    height = std::clamp<std::size_t>(round_up(even, 64), 64, 1536);
    count = rows == 0 ? 0 : std::max<std::size_t>(1, divide_up(rows - 1, height));
  }

  [[nodiscard]] std::size_t begin(std::size_t part) const { return first + part * height; }
  [[nodiscard]] std::size_t size(std::size_t part) const {
    return part + 1 == count ? last - begin(part) : height;
  }

  std::size_t first;
  std::size_t last;
  std::size_t height;
  std::size_t count;
};

/// Runs solve(some of the sides) on all threads.
template <class T, class Solve>
void share_sides(MatrixView<T> sides, const Runtime& runtime, const Solve& solve) {
  runtime.for_ranges(sides.columns, 64, [&](std::size_t begin, std::size_t end) {
    runtime.check_stop();
    solve(sides.column_range(begin, end));
  });
}

}  // namespace

// A panel is not touched until its turn, when all panels on its left are subtracted from it. So a
// matrix that fails early has cost little.
template <class T>
std::optional<Cholesky<T>> Cholesky<T>::of(SymmetricMatrix<T> matrix, double least_pivot,
                                           const Runtime& runtime) {
  constexpr std::size_t step = SymmetricMatrix<T>::panel_columns;
  WorkMeter meter(runtime.time_estimate());
  for (std::size_t first = 0; first < matrix.size(); first += step) {
    // A panel costs the columns on its left times the rows below it. This is the sum of those.
    const double side = static_cast<double>(first) / static_cast<double>(matrix.size());
    meter.report(side * side * (3 - 2 * side));
    const std::size_t width = matrix.panel_end(first) - first;
    const MatrixView<T> diagonal = matrix.from(first, first).row_range(0, width);
    const RowParts parts(first + width, matrix.size(), runtime);
    const auto rows_of = [&](std::size_t part, std::size_t column) {
      return matrix.from(parts.begin(part), column).row_range(0, parts.size(part));
    };
    bool definite = false;
    // The block on the diagonal is factorised while other threads update the rows below it.
    runtime.for_each(1 + (first == 0 ? 0 : parts.count), [&](std::size_t task) {
      runtime.check_stop();
      for (std::size_t column = 0; column < first; column += step) {
        runtime.check_stop();
        const ReadView<T> beside = matrix.from(first, column).row_range(0, width);
        if (task == 0) {
          add_lower_square(diagonal, -1, beside);
        } else {
          add_product(rows_of(task - 1, first), -1, rows_of(task - 1, column), beside.transposed());
        }
      }
      if (task == 0) definite = factorise_block(diagonal, least_pivot);
    });
    if (!definite) return std::nullopt;
    runtime.for_each(parts.count, [&](std::size_t part) {
      solve_lower(diagonal, rows_of(part, first).transposed());
    });
  }
  return Cholesky(std::move(matrix));
}

template <class T>
void Cholesky<T>::solve(MatrixView<T> sides, const Runtime& runtime) const {
  solve_forward(sides, runtime);
  solve_backward(sides, runtime);
}

template <class T>
void Cholesky<T>::solve_forward(MatrixView<T> sides, const Runtime& runtime) const {
  for (std::size_t first = 0; first < size(); first = lower_.panel_end(first)) {
    const std::size_t end = lower_.panel_end(first);
    const MatrixView<T> known = sides.row_range(first, end);
    share_sides(known, runtime, [&](MatrixView<T> some) {
      solve_lower(lower_.from(first, first).row_range(0, known.rows), some);
    });
    add_product(sides.row_range(end, size()), -1, lower_.from(end, first), known, runtime);
  }
}

template <class T>
void Cholesky<T>::solve_backward(MatrixView<T> sides, const Runtime& runtime) const {
  for (std::size_t end = size(); end > 0; end = lower_.panel_start(end - 1)) {
    const std::size_t first = lower_.panel_start(end - 1);
    const MatrixView<T> unknown = sides.row_range(first, end);
    add_product(unknown, -1, lower_.from(end, first).transposed(), sides.row_range(end, size()),
                runtime);
    share_sides(unknown, runtime, [&](MatrixView<T> some) {
      solve_lower_transposed(lower_.from(first, first).row_range(0, unknown.rows), some);
    });
  }
}

template class Cholesky<float>;
template class Cholesky<double>;

}  // namespace gramian
