#ifndef GRAMIAN_LINALG_EIGEN_TYPES_H
#define GRAMIAN_LINALG_EIGEN_TYPES_H

#include <Eigen/Core>
#include <algorithm>
#include <vector>

#include "gramian/data.h"

namespace gramian {

// Eigen holds matrices, and works on their entries one by one. Its products are compiled for the
// baseline instruction set, so add_product() is used in their place.

using EigenMatrix = Eigen::MatrixXd;
using RowMajorMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using RowMajorFloats = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// By falling value, with a unit column for each.
struct Eigenpairs {
  Eigen::VectorXd values;
  EigenMatrix vectors;
};

/// The largest magnitude in each column, but at least a number whose inverse is finite.
inline Eigen::RowVectorXd column_scales(const RowMajorMatrix& vectors) {
  Eigen::RowVectorXd scales = Eigen::RowVectorXd::Constant(vectors.cols(), 1e-300);
  for (Eigen::Index row = 0; row < vectors.rows(); ++row)
    scales = scales.cwiseMax(vectors.row(row).cwiseAbs());
  return scales;
}

/// No square overflows on the way to these.
inline Eigen::RowVectorXd column_norms(const RowMajorMatrix& vectors) {
  const Eigen::RowVectorXd scales = column_scales(vectors);
  Eigen::RowVectorXd sums = Eigen::RowVectorXd::Zero(vectors.cols());
  for (Eigen::Index row = 0; row < vectors.rows(); ++row)
    sums += vectors.row(row).cwiseQuotient(scales).cwiseAbs2();
  return sums.cwiseSqrt().cwiseProduct(scales);
}

/// Vectors in float. Each is scaled so that its largest entry is 1, which keeps it in range.
struct ScaledFloats {
  explicit ScaledFloats(const RowMajorMatrix& vectors)
      : scales(column_scales(vectors)),
        values((vectors * scales.cwiseInverse().asDiagonal()).cast<float>()) {}

  /// Takes the scaling out of the image of `values` under some matrix.
  [[nodiscard]] RowMajorMatrix restore(const RowMajorFloats& images) const {
    return images.cast<double>() * scales.asDiagonal();
  }

  Eigen::RowVectorXd scales;
  RowMajorFloats values;
};

inline Matrix to_matrix(const EigenMatrix& values) {
  Matrix matrix = {static_cast<std::size_t>(values.rows()), static_cast<std::size_t>(values.cols()),
                   std::vector<double>(values.size())};
  // A few columns at a time, so that the lines which are being read stay in the cache.
  Eigen::Map<RowMajorMatrix> out(matrix.values.data(), values.rows(), values.cols());
  for (Eigen::Index first = 0; first < values.cols(); first += 32) {
    const Eigen::Index width = std::min<Eigen::Index>(32, values.cols() - first);
    out.middleCols(first, width) = values.middleCols(first, width);
  }
  return matrix;
}

}  // namespace gramian

#endif
