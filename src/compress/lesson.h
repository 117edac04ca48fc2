#ifndef GRAMIAN_COMPRESS_LESSON_H
#define GRAMIAN_COMPRESS_LESSON_H

#include <optional>
#include <random>
#include <vector>

#include "base/runtime.h"
#include "linalg/eigen_types.h"
#include "model/predictor.h"

namespace gramian {

/// Rows, with what a student is to answer on them.
struct Lesson {
  Kernel kernel = Kernel::rbf();  ///< The teacher's.
  /// Real rows, the teacher's centres and, if centres can move, mixed rows. They are then dense.
  Rows rows = {};
  /// The teacher's scores, times `factor`. Those of a classifier are then log odds.
  Matrix targets = {};
  double factor = 1;
  bool is_for_classes = false;
  /// For each row, a number up to 1 that is larger near the teacher's boundary.
  std::vector<double> importance = {};
  /// Present if the student's one function must tend to this value far from its centres. A
  /// one-class machine needs that, or it might take a far row for an inlier.
  std::optional<double> fixed_offset = {};
  /// MixedRows::spacing. Empty if the centres cannot move.
  Eigen::RowVectorXd spacing = {};

  [[nodiscard]] bool moves_centres() const { return spacing.size() > 0; }
};

/// Whether the kernel has slopes, and the rows are not so wide and empty that dense centres would
/// be no gain.
bool can_move_centres(const Kernel& kernel, const Rows& rows);

/// `centres` are those of the teacher's centres that are to join the rows. A lesson for a student
/// of more vectors has more mixed rows. `moves` requires can_move_centres().
Lesson make_lesson(const Predictor& teacher, const Rows& rows, const Rows& centres,
                   std::size_t vectors, bool moves, std::mt19937_64& random,
                   const Runtime& runtime);

}  // namespace gramian

#endif
