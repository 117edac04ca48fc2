#ifndef GRAMIAN_REPORT_SCENE_H
#define GRAMIAN_REPORT_SCENE_H

#include <cstdint>
#include <optional>
#include <vector>

#include "gramian/front/pictures.h"
#include "report/column_view.h"

namespace gramian::report {

/// More would hide each other, and make the file large.
constexpr std::size_t most_points = 1500;

/// A sample of some rows and a model's support vectors, placed in a plane.
struct Scene {
  /// Absent if the plane is that of the first two kernel principal components.
  std::optional<ColumnView> columns = {};
  Rows rows = {};            ///< As the model takes them.
  std::size_t all_rows = 0;  ///< How many rows those are a sample of.
  /// For each row, a class's place or a regression's target. NaN is missing, and -1 is a class that
  /// the model does not know. If it is empty, set_scene() gives it the predictions.
  std::vector<double> values = {};

  // The rest is filled in by set_scene().
  Axis x = {};
  Axis y = {};
  std::vector<Point> points = {};
  bool values_are_predicted = false;
  std::vector<double> predictions = {};
  /// The rows that are support vectors and, where that does not mislead, the other support vectors.
  std::vector<Point> support = {};
};

/// With one column, y is the value. The kernel is needed only for a scene without columns.
void set_scene(Scene& scene, const DrawnModel& model, const Kernel* kernel, std::uint64_t seed,
               const Context& context);

}  // namespace gramian::report

#endif
