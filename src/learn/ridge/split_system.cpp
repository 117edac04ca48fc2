#include "learn/ridge/split_system.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "linalg/cholesky.h"
#include "linalg/product.h"

namespace gramian {

SplitSystem::SplitSystem(const Gram& gram, const Split& split, const std::vector<double>& weights,
                         const Matrix& targets, const Runtime& runtime)
    : entries_((split.train.size() + split.test.size()) * padded_width(split.train.size())),
      sides_(RowMajorMatrix::Map(targets.values.data(), targets.rows, targets.columns)) {
  const std::size_t size = split.train.size();
  std::vector<Index> rows = split.train;
  rows.insert(rows.end(), split.test.begin(), split.test.end());
  const MatrixView<double> all = {entries_.data(), rows.size(), size, padded_width(size), 1};
  gram.columns<double>(split.train, Reuse::unlikely, runtime)
      ->block_into(gram.own_rows(rows), all.data, all.row_step, runtime);
  train_ = all.row_range(0, size);
  test_ = all.row_range(size, rows.size());
  if (weights.empty()) return;
  const Eigen::VectorXd scales = Eigen::VectorXd::Map(weights.data(), size).cwiseSqrt();
  for (std::size_t row = 0; row < all.rows; ++row)
    Eigen::ArrayXd::Map(&all(row, 0), size) *= scales.array() * (row < size ? scales[row] : 1);
  sides_ = scales.asDiagonal() * sides_;
}

std::optional<Matrix> SplitSystem::test_values(double alpha, const Runtime& runtime) const {
  SymmetricMatrix<double> system(train_.transposed());
  double largest = 0;
  for (std::size_t k = 0; k < system.size(); ++k) {
    *system.from(k, k).data += alpha;
    largest = std::max(largest, std::abs(train_(k, k)) + alpha);
  }
  const double rounding =
      static_cast<double>(system.size()) * std::numeric_limits<double>::epsilon() * largest;
  const auto factor = Cholesky<double>::of(std::move(system), rounding, runtime);
  if (!factor) return std::nullopt;
  RowMajorMatrix solution = sides_;
  factor->solve(view_of(solution), runtime);
  EigenMatrix values = EigenMatrix::Zero(test_.rows, sides_.cols());
  add_product(view_of(values), 1, test_, view_of(solution), runtime);
  if (!values.allFinite()) return std::nullopt;
  return to_matrix(values);
}

}  // namespace gramian
