#ifndef GRAMIAN_COMPRESS_MIXED_ROWS_H
#define GRAMIAN_COMPRESS_MIXED_ROWS_H

#include <random>
#include <span>
#include <vector>

#include "base/runtime.h"
#include "linalg/eigen_types.h"

namespace gramian {

/// Made-up rows for a teacher to label. They show the student how it answers between the real ones.
struct MixedRows {
  RowMajorMatrix rows;
  /// For each feature, the usual difference between a row and its neighbour.
  Eigen::RowVectorXd spacing;
};

/// Each new row mixes the features of a parent and of a row near it, much as MUNGE does (Bucila,
/// Caruana and Niculescu-Mizil, 2006). A parent is drawn in proportion to its importance.
MixedRows mix_rows(const RowMajorMatrix& rows, std::span<const double> importance,
                   std::size_t count, std::mt19937_64& random, const Runtime& runtime);

}  // namespace gramian

#endif
