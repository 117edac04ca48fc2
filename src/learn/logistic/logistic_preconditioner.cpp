#include "learn/logistic/logistic_preconditioner.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <type_traits>

#include "linalg/product.h"
#include "linalg/triangular.h"

namespace gramian {
namespace {

/// A row is left out if its curvature is under this share of the mean. With many classes most are.
constexpr double least_share_of_curvature = 1e-3;
constexpr std::size_t rows_per_square = 1024;
constexpr std::size_t columns_per_task = 96;

}  // namespace

LogisticPreconditioner::LogisticPreconditioner(GramOperator& matrix, std::size_t most_rank,
                                               const Runtime& runtime)
    : runtime_(runtime),
      low_rank_(matrix, Eigen::VectorXd::Ones(matrix.gram().size()), {most_rank, most_rank},
                runtime),
      pivot_rows_(rank(), rank()) {
  for (std::size_t c = 0; c < rank(); ++c) {
    for (std::size_t k = 0; k < rank(); ++k)
      pivot_rows_(k, c) = low_rank_.factor()(low_rank_.pivots()[k], c);
  }
}

std::size_t LogisticPreconditioner::bytes(std::size_t size, std::size_t functions,
                                          std::size_t rank) {
  return LowRank::bytes(size, rank) + (functions + 1) * SymmetricMatrix<double>::bytes(rank + 1);
}

// The rows of the factor F are the coordinates of the training rows in an orthonormal basis of the
// pivots' span. So with G = [F 1], the Hessian there is Gᵀ W G, plus 1 for each coordinate.
template <class T>
std::optional<Cholesky<double>> LogisticPreconditioner::factorise(
    const Eigen::VectorXd& curvatures) const {
  using Dense = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
  const double least = least_share_of_curvature * curvatures.mean();
  std::vector<Index> rows;
  for (Index row = 0; row < curvatures.size(); ++row) {
    if (curvatures[row] > least) rows.push_back(row);
  }
  const std::size_t size = rank() + 1;
  const ReadView<double> factor = low_rank_.factor();
  Dense hessian = Dense::Identity(size, size);
  hessian(rank(), rank()) = 0;
  // The spare rows keep the columns from competing for one set of the cache.
  Dense scaled(std::min(rows.size(), rows_per_square) + 8, size);
  for (std::size_t first = 0; first < rows.size(); first += rows_per_square) {
    runtime_.check_stop();
    const std::span some(&rows[first], std::min(rows_per_square, rows.size() - first));
    const MatrixView<T> part = view_of(scaled).row_range(0, some.size());
    for (std::size_t k = 0; k < some.size(); ++k)
      part(k, rank()) = static_cast<T>(std::sqrt(curvatures[some[k]]));
    runtime_.for_ranges(rank(), columns_per_task, [&](std::size_t begin, std::size_t end) {
      for (std::size_t c = begin; c < end; ++c) {
        for (std::size_t k = 0; k < some.size(); ++k)
          part(k, c) = part(k, rank()) * static_cast<T>(factor(some[k], c));
      }
    });
    runtime_.for_ranges(size, columns_per_task, [&](std::size_t begin, std::size_t end) {
      const ReadView<T> band = part.column_range(begin, end).transposed();
      const MatrixView<T> out = view_of(hessian).row_range(begin, end);
      add_product(out.column_range(0, begin), 1, band, part.column_range(0, begin));
      add_lower_square(out.column_range(begin, end), 1, band);
    });
  }
  EigenMatrix widened = hessian.template cast<double>();
  // This keeps the matrix definite in spite of rounding.
  widened.diagonal() *= 1 + (std::is_same_v<T, float> ? 1e-6 : 1e-12);
  return Cholesky<double>::of(SymmetricMatrix<double>(view_of(widened)), 0, runtime_);
}

void LogisticPreconditioner::set_curvatures(const RowMajorMatrix& curvatures, Precision precision) {
  factors_.clear();
  factors_.resize(curvatures.cols());
  runtime_.for_each(factors_.size(), [&](std::size_t f) {
    if (precision == Precision::in_float) factors_[f] = factorise<float>(curvatures.col(f));
    if (!factors_[f]) factors_[f] = factorise<double>(curvatures.col(f));
  });
}

LogisticFunctions LogisticPreconditioner::operator()(const LogisticFunctions& residual) const {
  const Eigen::Index functions = residual.intercepts.size();
  RowMajorMatrix coordinates = RowMajorMatrix::Zero(rank(), functions);
  add_product(view_of(coordinates), 1, low_rank_.factor().transposed(),
              view_of(residual.coefficients), runtime_);
  EigenMatrix solved(rank() + 1, functions);
  solved << coordinates, residual.intercepts;
  for (Eigen::Index f = 0; f < functions; ++f) {
    if (const auto& factor = factors_[f]) factor->solve(view_of(solved.col(f)), runtime_);
  }
  // A softmax ignores what all functions have in common, so the optimum has none of it.
  if (functions > 1) solved.colwise() -= solved.rowwise().mean().eval();
  LogisticFunctions result = {residual.coefficients, solved.row(rank())};
  if (rank() == 0) return result;
  // The pivots' coefficients take the old coordinates out, and put the solved ones in.
  RowMajorMatrix change = solved.topRows(rank()) - coordinates;
  solve_lower_transposed(view_of(pivot_rows_), view_of(change));
  for (std::size_t k = 0; k < rank(); ++k)
    result.coefficients.row(low_rank_.pivots()[k]) += change.row(k);
  return result;
}

}  // namespace gramian
