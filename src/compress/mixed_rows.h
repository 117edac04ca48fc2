#ifndef GRAMIAN_COMPRESS_MIXED_ROWS_H
#define GRAMIAN_COMPRESS_MIXED_ROWS_H

#include <random>
#include <span>
#include <vector>

#include "base/runtime.h"
#include "data/row_storage.h"
#include "linalg/eigen_types.h"

namespace gramian {

/// Made-up rows for a teacher to label. They show the student how it answers between the real ones.
struct MixedRows {
  Rows rows;
  /// For each feature, the usual difference between a row and its neighbour.
  Eigen::RowVectorXd spacing;
};

using RowsView = Eigen::Map<const RowMajorMatrix>;

/// Requires dense rows of doubles.
inline RowsView view_of_rows(const Rows& rows) {
  return {rows.storage().doubles.data(), static_cast<Eigen::Index>(rows.size()),
          static_cast<Eigen::Index>(rows.columns())};
}

/// Each new row mixes the features of a parent and of a row near it, much as MUNGE does (Bucila,
/// Caruana and Niculescu-Mizil, 2006). A parent is drawn in proportion to its importance.
/// With `scatters`, every second row is thrown far from its parent, into the space around the data.
MixedRows mix_rows(const RowsView& rows, std::span<const double> importance, std::size_t count,
                   bool scatters, std::mt19937_64& random, const Runtime& runtime);

}  // namespace gramian

#endif
