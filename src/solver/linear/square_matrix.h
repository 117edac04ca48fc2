#ifndef GRAMIAN_SOLVER_LINEAR_SQUARE_MATRIX_H
#define GRAMIAN_SOLVER_LINEAR_SQUARE_MATRIX_H

#include <span>
#include <vector>

#include "base/runtime.h"

namespace gramian {

/// A symmetric matrix, or its triangular factor. Only the diagonal and what lies above it count.
class SquareMatrix {
 public:
  /// All zeros.
  explicit SquareMatrix(std::size_t size = 0);

  [[nodiscard]] std::size_t size() const { return size_; }
  /// The distance between rows. It leaves room for whole vectors.
  [[nodiscard]] std::size_t stride() const { return stride_; }
  [[nodiscard]] double* row(std::size_t i) { return &values_[i * stride_]; }
  [[nodiscard]] const double* row(std::size_t i) const { return &values_[i * stride_]; }

  /// Adds Σ_k left(k, i) right(k, j) to the rows from `first` on, which is a multiple of
  /// outer_product_step. Both tables have `depth` rows of this matrix's stride.
  void add_products(const double* left, const double* right, std::size_t depth, std::size_t first,
                    const Runtime& runtime);

  /// Replaces the matrix by U, where the matrix is UᵀU. A pivot that is lost in rounding is raised,
  /// so that solve() gives a direction of descent even for a singular matrix.
  void factorise(const Runtime& runtime);

  /// Replaces b by the solution of UᵀU x = b. Requires factorise().
  void solve(std::span<double> b) const;

  /// The work of factorise().
  static double factor_work(double size);

 private:
  std::size_t size_;
  std::size_t stride_;
  std::vector<double> values_;
};

}  // namespace gramian

#endif
