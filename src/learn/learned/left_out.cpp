#include "learn/learned/left_out.h"

#include <algorithm>
#include <cmath>

#include "base/buffer.h"
#include "linalg/cholesky.h"
#include "linalg/product.h"
#include "linalg/triangular.h"

namespace gramian {
namespace {

constexpr std::size_t columns_of_a_task = 64;

/// Zeros. The rows are an odd number of cache lines long, so that the entries of a column do not
/// compete for one set of the cache.
MatrixView<float> blank_square(RowMajorFloats& memory, std::size_t size) {
  memory.setZero(static_cast<Eigen::Index>(size),
                 static_cast<Eigen::Index>(round_up(size, 32) + 16));
  return view_of(memory).column_range(0, size);
}

/// Has fill(first, panel) write each panel of columns from the diagonal down, and mirrors it.
template <class Fill>
void fill_symmetric(MatrixView<float> square, const Runtime& runtime, const Fill& fill) {
  const std::size_t size = square.rows;
  runtime.for_each_job(divide_up(size, columns_of_a_task), runtime.threads(), [&](std::size_t job) {
    const std::size_t first = job * columns_of_a_task;
    const std::size_t end = std::min(size, first + columns_of_a_task);
    fill(first, square.block(first, first, size - first, end - first));
    for (std::size_t column = first; column < end; ++column) {
      for (std::size_t row = column + 1; row < size; ++row)
        square(column, row) = square(row, column);
    }
  });
}

}  // namespace

bool LeftOut::solve(ReadView<float> system, const std::vector<std::size_t>& group_ends,
                    const RowMajorFloats& targets) {
  const std::size_t size = system.rows;
  const auto factor = Cholesky<float>::of(SymmetricMatrix<float>(system.transposed()), 0, runtime_);
  if (!factor) return false;
  const MatrixView<float> lower = blank_square(scratch_, size).transposed();
  for (std::size_t column = 0; column < size; ++column) {
    std::copy_n(&(*factor)(column, column), size - column, &lower(column, column));
  }
  // From the diagonal down, a column of the inverse depends only on that corner of the factor.
  fill_symmetric(blank_square(inverse_, size), runtime_,
                 [&](std::size_t first, MatrixView<float> panel) {
                   for (std::size_t k = 0; k < panel.columns; ++k) panel(k, k) = 1;
                   const ReadView<float> corner = lower.block(first, first, panel.rows, panel.rows);
                   solve_lower(corner, panel);
                   solve_lower_transposed(corner, panel);
                 });
  group_ends_ = group_ends;
  coefficients_ = times_inverse(targets);
  errors_ = divide_by_groups(coefficients_);
  return errors_.allFinite();
}

// With e the errors and q = divide_by_groups(error_derivatives), the derivatives are the symmetric
// part of P M P - P q aᵀ, where M holds each group's square of q eᵀ.
ReadView<float> LeftOut::system_derivatives(const RowMajorFloats& error_derivatives) {
  const auto size = static_cast<std::size_t>(errors_.rows());
  const RowMajorFloats q = divide_by_groups(error_derivatives);
  const RowMajorFloats pq = times_inverse(q);
  const ReadView<float> inverse = view_of(inverse_).column_range(0, size);
  const MatrixView<float> mp = blank_square(scratch_, size);
  std::size_t first = 0;
  for (const std::size_t end : group_ends_) {
    const auto count = static_cast<Eigen::Index>(end - first);
    const auto top = static_cast<Eigen::Index>(first);
    if (count == 1) {
      scratch_.row(top) = q.row(top).dot(errors_.row(top)) * inverse_.row(top);
    } else {
      const RowMajorFloats half =
          q.middleRows(top, count).lazyProduct(errors_.middleRows(top, count).transpose()) / 2;
      const RowMajorFloats m = half + half.transpose();
      add_product(mp.row_range(first, end), 1, view_of(m), inverse.row_range(first, end));
    }
    first = end;
  }
  const MatrixView<float> derivatives = blank_square(derivatives_, size);
  fill_symmetric(derivatives, runtime_, [&](std::size_t top, MatrixView<float> panel) {
    const std::size_t end = top + panel.columns;
    add_product(panel, 1, inverse.row_range(top, size), mp.column_range(top, end));
    const auto subtract_half = [&](const RowMajorFloats& left, const RowMajorFloats& right) {
      add_product(panel, -0.5F, view_of(left).row_range(top, size),
                  view_of(right).row_range(top, end).transposed());
    };
    subtract_half(pq, coefficients_);
    subtract_half(coefficients_, pq);
  });
  return derivatives;
}

RowMajorFloats LeftOut::divide_by_groups(RowMajorFloats vectors) const {
  const ReadView<float> inverse = view_of(inverse_);
  std::size_t first = 0;
  for (const std::size_t end : group_ends_) {
    const MatrixView<float> part = view_of(vectors).row_range(first, end);
    if (part.rows == 1) {
      vectors.row(static_cast<Eigen::Index>(first)) /= inverse(first, first);
    } else if (const auto factor = Cholesky<float>::of(
                   SymmetricMatrix<float>(inverse.block(first, first, part.rows, part.rows)), 0,
                   runtime_)) {
      factor->solve(part, runtime_);
    } else {
      vectors.setConstant(NAN);
    }
    first = end;
  }
  return vectors;
}

RowMajorFloats LeftOut::times_inverse(const RowMajorFloats& vectors) const {
  RowMajorFloats product = RowMajorFloats::Zero(vectors.rows(), vectors.cols());
  add_product(view_of(product), 1, view_of(inverse_.leftCols(vectors.rows())), view_of(vectors));
  return product;
}

}  // namespace gramian
