#ifndef GRAMIAN_LINALG_SUBSPACE_H
#define GRAMIAN_LINALG_SUBSPACE_H

#include <functional>

#include "base/runtime.h"
#include "linalg/eigen_types.h"

namespace gramian {

/// An orthonormal basis, its image under a symmetric matrix, and the matrix in that basis.
class Subspace {
 public:
  using Multiply = std::function<RowMajorMatrix(const RowMajorMatrix&)>;

  /// `runtime` must outlive this.
  Subspace(Eigen::Index size, Eigen::Index capacity, const Runtime& runtime);

  [[nodiscard]] Eigen::Index used() const { return used_; }
  [[nodiscard]] Eigen::Index room() const { return basis_.cols() - used_; }

  /// Adds what is new in the directions, as far as there is room. Returns the images of the added
  /// vectors, which have no columns if nothing was new.
  EigenMatrix extend(EigenMatrix directions, const Multiply& times);

  /// The best approximations to the eigenpairs. The vectors are coordinates in the basis.
  [[nodiscard]] Eigenpairs ritz_pairs(Eigen::Index count) const;
  /// The first `count` of those vectors, and their images.
  [[nodiscard]] EigenMatrix vectors(const Eigenpairs& ritz, Eigen::Index count) const;
  [[nodiscard]] EigenMatrix images(const Eigenpairs& ritz, Eigen::Index count) const;

  /// Keeps only the span of the Ritz vectors, which become the basis. `ritz` is changed to suit.
  void restart(Eigenpairs& ritz);
  void clear() { used_ = 0; }

 private:
  void orthonormalise(EigenMatrix& block, double least_length) const;

  const Runtime& runtime_;
  EigenMatrix basis_;
  EigenMatrix images_;
  EigenMatrix projected_;  ///< Only the lower triangle is kept.
  Eigen::Index used_ = 0;
};

}  // namespace gramian

#endif
