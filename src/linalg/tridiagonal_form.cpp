#include "linalg/tridiagonal_form.h"

#include <array>
#include <cmath>
#include <utility>

#include "linalg/product.h"
#include "linalg/triangular.h"

namespace gramian {
namespace {

constexpr std::size_t reflections_per_strip = SymmetricMatrix<double>::strip_columns;

/// Replaces x by the v for which (I - v vᵀ) x is zero but for its first entry, and returns that
/// entry. v is zero, or has the squared length 2.
double make_reflection(Eigen::Ref<Eigen::VectorXd> x) {
  // This is far below the rounding of the matrix, and far above where squares underflow.
  constexpr double negligible_square = 1e-60;
  const double head = x[0];
  const double rest = x.tail(x.size() - 1).squaredNorm();
  if (rest < negligible_square) {
    x.setZero();
    return head;
  }
  // With this sign, nothing cancels in the first entry of v.
  const double image = -std::copysign(std::sqrt(head * head + rest), head);
  x[0] -= image;
  x *= 1 / std::sqrt(-image * x[0]);
  return image;
}

/// Columns that start on cache lines, which makes them faster to read. They start as zeros.
struct AlignedColumns {
  AlignedColumns(std::size_t rows, std::size_t columns)
      : values(round_up(rows, 8) * columns),
        view{values.data(), rows, columns, 1, round_up(rows, 8)} {
    std::fill_n(values.data(), values.size(), 0.0);
  }

  [[nodiscard]] Eigen::Map<Eigen::VectorXd> column(std::size_t c) const {
    return {&view(0, c), static_cast<Eigen::Index>(view.rows)};
  }

  Buffer<double> values;
  MatrixView<double> view;
};

}  // namespace

TridiagonalForm::TridiagonalForm(SymmetricMatrix<double> matrix, const Runtime& runtime)
    : reflections_(std::move(matrix)),
      tridiagonal_{Eigen::VectorXd::Zero(reflections_.size()),
                   Eigen::VectorXd::Zero(reflections_.size())} {
  for (std::size_t first = 0; first < reflections_.size(); first += reflections_per_strip)
    reduce_strip(first, runtime);
}

// Reflecting both sides of A by v subtracts v wᵀ + w vᵀ from it, where w = A v - (vᵀ A v / 2) v.
// Those changes are put off to the end of the strip, where one matrix product makes them all.
// Until then, whatever is read from A is corrected for them.
void TridiagonalForm::reduce_strip(std::size_t first, const Runtime& runtime) {
  SymmetricMatrix<double>& matrix = reflections_;
  const std::size_t size = matrix.size() - first;
  const std::size_t width = std::min(reflections_per_strip, size);
  const AlignedColumns pairs(size, 2 * width);  // Column 2j is a v, and column 2j + 1 is its w.
  std::array<double, 2 * reflections_per_strip> weights{};
  for (std::size_t j = 0; j < width; ++j) {
    runtime.check_stop();
    const ReadView<double> earlier = pairs.view.column_range(0, 2 * j);
    const MatrixView<double> coefficients = {weights.data(), 2 * j, 1};
    const MatrixView<double> stored = matrix.from(first, first + j).column_range(0, 1);
    const MatrixView<double> v_view = pairs.view.column_range(2 * j, 2 * j + 1);
    const MatrixView<double> w_view = pairs.view.column_range(2 * j + 1, 2 * j + 2);
    auto v = pairs.column(2 * j);
    auto w = pairs.column(2 * j + 1);

    std::copy_n(stored.data, size, v.data());
    for (std::size_t k = 0; k < 2 * j; ++k) weights[k] = earlier(j, k ^ 1U);
    add_product(v_view, -1, earlier, coefficients);
    tridiagonal_.diagonal[first + j] = v[j];
    v.head(j + 1).setZero();
    if (j + 1 == size) break;
    tridiagonal_.beside[first + j] = make_reflection(v.tail(size - j - 1));

    matrix.add_trailing_product(w.data(), v.data(), first, runtime);
    weights.fill(0);
    add_product(coefficients, 1, earlier.transposed(), v_view);
    for (std::size_t k = 0; k < 2 * j; k += 2) std::swap(weights[k], weights[k + 1]);
    add_product(w_view, -1, earlier, coefficients);
    w.head(j + 1).setZero();
    w -= v.dot(w) / 2 * v;
  }
  const AlignedColumns swapped(size, 2 * width);
  for (std::size_t k = 0; k < 2 * width; ++k) swapped.column(k) = pairs.column(k ^ 1U);
  for (std::size_t j = 0; j < width; ++j)
    std::copy_n(&pairs.view(0, 2 * j), size, matrix.from(first, first + j).data);

  // The parts start at multiples of their width, so that each lies within one panel.
  constexpr std::size_t part = SymmetricMatrix<double>::panel_columns / 2;
  const std::size_t next = first + width;
  if (next == matrix.size()) return;
  runtime.for_each(divide_up(matrix.size(), part) - next / part, [&](std::size_t task) {
    const std::size_t begin = std::max(next, (next / part + task) * part);
    const std::size_t end = std::min(matrix.size(), (next / part + task + 1) * part);
    add_product(matrix.from(begin, begin).column_range(0, end - begin), -1,
                pairs.view.row_range(begin - first, size),
                swapped.view.row_range(begin - first, end - first).transposed());
  });
}

// A run of reflections with the vectors V is I - V L⁻ᵀ Vᵀ, where L is the part of Vᵀ V below the
// diagonal plus the identity. So matrix products apply the whole run at once.
void TridiagonalForm::transform_back(EigenMatrix& vectors, const Runtime& runtime) const {
  const std::size_t run = reflections_.size() < 512 ? 32 : 128;
  for (std::size_t end = reflections_.size(), first = 0; end > 0; end = first) {
    first = (end - 1) / run * run;
    const std::size_t width = end - first;
    const ReadView<double> stored = reflections_.from(first, first).column_range(0, width);
    // A product packs this copy faster than it would pack the transpose of the stored vectors.
    RowMajorMatrix by_rows(stored.rows, width);
    for (std::size_t row = 0; row < stored.rows; ++row) {
      for (std::size_t j = 0; j < width; ++j) by_rows(row, j) = j < row ? stored(row, j) : 0;
    }
    const EigenMatrix by_columns = by_rows;
    EigenMatrix lower = EigenMatrix::Zero(width, width);
    add_lower_square(view_of(lower), 1, view_of(by_rows).transposed());
    lower.diagonal().setOnes();
    const MatrixView<double> changed = view_of(vectors).row_range(first, reflections_.size());
    const std::size_t share = changed.columns < 2048 ? 96 : 192;
    runtime.for_ranges(changed.columns, share, [&](std::size_t begin, std::size_t last) {
      runtime.check_stop();
      const MatrixView<double> some = changed.column_range(begin, last);
      EigenMatrix overlaps = EigenMatrix::Zero(width, some.columns);
      add_product(view_of(overlaps), 1, view_of(by_rows).transposed(), some);
      solve_lower_transposed(view_of(lower), view_of(overlaps));
      add_product(some, -1, view_of(by_columns), view_of(overlaps));
    });
  }
}

}  // namespace gramian
