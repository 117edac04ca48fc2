#ifndef GRAMIAN_LINALG_TRIDIAGONAL_FORM_H
#define GRAMIAN_LINALG_TRIDIAGONAL_FORM_H

#include "linalg/eigen_types.h"
#include "linalg/symmetric_matrix.h"

namespace gramian {

/// A symmetric tridiagonal matrix. `beside[i]` joins rows i and i + 1, and its last entry is 0.
struct Tridiagonal {
  Eigen::VectorXd diagonal;
  Eigen::VectorXd beside;
};

/// A = Q T Qᵀ, where T is tridiagonal and Q is a product of Householder reflections.
class TridiagonalForm {
 public:
  /// Requires that the largest entry is near 1, so that no square overflows. Throws Cancelled.
  TridiagonalForm(SymmetricMatrix<double> matrix, const Runtime& runtime);

  [[nodiscard]] const Tridiagonal& tridiagonal() const { return tridiagonal_; }

  /// Replaces `vectors` by Q · vectors, which turns eigenvectors of T into those of A.
  void transform_back(EigenMatrix& vectors, const Runtime& runtime) const;

 private:
  void reduce_strip(std::size_t first, const Runtime& runtime);

  /// Below its diagonal, column j holds the vector v of the reflection I - v vᵀ that cleared it.
  SymmetricMatrix<double> reflections_;
  Tridiagonal tridiagonal_;
};

}  // namespace gramian

#endif
