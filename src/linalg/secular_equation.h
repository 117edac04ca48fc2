#ifndef GRAMIAN_LINALG_SECULAR_EQUATION_H
#define GRAMIAN_LINALG_SECULAR_EQUATION_H

#include "base/runtime.h"
#include "linalg/eigen_types.h"

namespace gramian {

/// The eigenpairs of diag(poles) + z zᵀ. Its eigenvalues are the roots of the secular equation
/// 1 + Σ zⱼ² / (poleⱼ - λ) = 0. One root lies above each pole, and below the next.
class SecularEquation {
 public:
  /// Requires poles that rise strictly, and a z without zeros. Throws Cancelled.
  SecularEquation(Eigen::ArrayXd poles, const Eigen::ArrayXd& z, const Runtime& runtime);

  [[nodiscard]] double eigenvalue(Eigen::Index i) const { return near_poles_[i] + offsets_[i]; }
  /// Has the length 1.
  [[nodiscard]] Eigen::VectorXd eigenvector(Eigen::Index i) const;

 private:
  void find_root(Eigen::Index i, const Eigen::ArrayXd& z);

  Eigen::ArrayXd poles_;
  /// A root is held as the nearer pole plus an offset. Its distance to each pole is then accurate
  /// to the last digits, however small it is.
  Eigen::ArrayXd near_poles_;
  Eigen::ArrayXd offsets_;
  Eigen::ArrayXd fitted_z_;  ///< The z for which the computed roots are exact.
};

}  // namespace gramian

#endif
