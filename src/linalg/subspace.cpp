#include "linalg/subspace.h"

#include <algorithm>

#include "linalg/product.h"
#include "linalg/symmetric_eigen.h"

namespace gramian {
namespace {

EigenMatrix product_of(ReadView<double> left, ReadView<double> right, const Runtime& runtime) {
  EigenMatrix product = EigenMatrix::Zero(left.rows, right.columns);
  add_product(view_of(product), 1, left, right, runtime);
  return product;
}

/// Subtracts from the vectors their parts along some orthonormal columns.
void project_out(ReadView<double> basis, MatrixView<double> vectors, const Runtime& runtime) {
  const EigenMatrix overlaps = product_of(vectors.transposed(), basis, runtime);
  add_product(vectors, -1, basis, view_of(overlaps).transposed(), runtime);
}

}  // namespace

Subspace::Subspace(Eigen::Index size, Eigen::Index capacity, const Runtime& runtime)
    : runtime_(runtime),
      basis_(size, capacity),
      images_(size, capacity),
      projected_(capacity, capacity) {}

/// Makes columns of length 1 orthonormal to the basis and to each other, by Gram and Schmidt's
/// method. A column is dropped if less than `least_length` is left of it.
void Subspace::orthonormalise(EigenMatrix& block, double least_length) const {
  // Earlier groups are subtracted by matrix products, and a group's own columns one by one.
  constexpr Eigen::Index group = 16;
  const MatrixView<double> all = view_of(block);
  project_out(view_of(basis_).column_range(0, used_), all, runtime_);
  Eigen::Index kept = 0;
  for (Eigen::Index first = 0; first < block.cols(); first += group) {
    runtime_.check_stop();
    const Eigen::Index end = std::min(block.cols(), first + group);
    const Eigen::Index kept_before = kept;
    project_out(all.column_range(0, kept), all.column_range(first, end), runtime_);
    for (Eigen::Index c = first; c < end && kept < room(); ++c) {
      const double before = block.col(c).norm();
      project_out(all.column_range(kept_before, kept), all.column_range(c, c + 1), runtime_);
      double length = block.col(c).norm();
      // Where much has cancelled, the rounding errors are large beside what is left.
      if (length < before / 100) {
        project_out(all.column_range(0, kept), all.column_range(c, c + 1), runtime_);
        length = block.col(c).norm();
      }
      if (length > least_length) block.col(kept++) = block.col(c) * (1 / length);
    }
  }
  block.conservativeResize(Eigen::NoChange, kept);
}

EigenMatrix Subspace::extend(EigenMatrix directions, const Multiply& times) {
  for (Eigen::Index c = 0; c < directions.cols(); ++c) directions.col(c).stableNormalize();
  orthonormalise(directions, 1e-12);
  // The second round removes what the rounding of the first left. A column that shrinks much in it
  // was nothing but rounding.
  orthonormalise(directions, 0.5);
  const Eigen::Index added = directions.cols();
  if (added == 0) return directions;
  EigenMatrix images = times(directions);
  basis_.middleCols(used_, added) = directions;
  images_.middleCols(used_, added) = images;
  // Each entry is taken from the older vector's image, which may be in double where the newer one
  // is in float.
  projected_.block(used_, 0, added, used_ + added) = product_of(
      view_of(directions).transposed(), view_of(images_).column_range(0, used_ + added), runtime_);
  used_ += added;
  return images;
}

Eigenpairs Subspace::ritz_pairs(Eigen::Index count) const {
  return symmetric_eigenpairs(
      SymmetricMatrix<double>(view_of(projected_).block(0, 0, used_, used_)), count, runtime_);
}

EigenMatrix Subspace::vectors(const Eigenpairs& ritz, Eigen::Index count) const {
  return product_of(view_of(basis_).column_range(0, used_),
                    view_of(ritz.vectors).column_range(0, count), runtime_);
}

EigenMatrix Subspace::images(const Eigenpairs& ritz, Eigen::Index count) const {
  return product_of(view_of(images_).column_range(0, used_),
                    view_of(ritz.vectors).column_range(0, count), runtime_);
}

void Subspace::restart(Eigenpairs& ritz) {
  const Eigen::Index count = ritz.values.size();
  basis_.leftCols(count) = vectors(ritz, count);
  images_.leftCols(count) = images(ritz, count);
  projected_.topLeftCorner(count, count) = ritz.values.asDiagonal();
  used_ = count;
  ritz.vectors.setIdentity(count, count);
}

}  // namespace gramian
