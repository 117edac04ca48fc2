#include "linalg/symmetric_eigen.h"

#include <cmath>
#include <utility>

#include "gramian/error.h"
#include "linalg/tridiagonal_eigenpairs.h"

namespace gramian {
namespace {

/// Divides by a power of two, which rounds nothing, so that the largest entry is near 1. Returns
/// that divisor.
double scale_to_one(SymmetricMatrix<double>& matrix) {
  const auto column = [&](std::size_t c) {
    const MatrixView<double> stored = matrix.from(matrix.panel_start(c), c);
    return Eigen::Map<Eigen::ArrayXd>(stored.data, static_cast<Eigen::Index>(stored.rows));
  };
  double largest = 0;
  for (std::size_t c = 0; c < matrix.size(); ++c) {
    // The sum is NaN if any entry is not finite.
    if ((column(c) * 0).sum() != 0)
      throw InputError("kernel overflow: the Gram matrix is not finite");
    largest = std::max(largest, column(c).abs().maxCoeff());
  }
  if (largest == 0) return 1;
  const double divisor = std::ldexp(1.0, std::max(std::ilogb(largest), -1000));
  for (std::size_t c = 0; c < matrix.size(); ++c) column(c) *= 1 / divisor;
  return divisor;
}

}  // namespace

Eigenpairs symmetric_eigenpairs(SymmetricMatrix<double> matrix, std::size_t wanted,
                                const Runtime& runtime) {
  const double scale = scale_to_one(matrix);
  const TridiagonalForm form(std::move(matrix), runtime);
  Eigenpairs pairs = tridiagonal_eigenpairs(form.tridiagonal(), wanted, runtime);
  form.transform_back(pairs.vectors, runtime);
  pairs.values *= scale;
  return pairs;
}

Eigenpairs symmetric_eigenpairs(ReadView<double> lower, const Runtime& runtime) {
  return symmetric_eigenpairs(SymmetricMatrix<double>(lower), lower.rows, runtime);
}

Eigenpairs symmetric_eigenpairs(const Matrix& lower, const Runtime& runtime) {
  return symmetric_eigenpairs({lower.values.data(), lower.rows, lower.rows, lower.rows, 1},
                              runtime);
}

}  // namespace gramian
