#ifndef GRAMIAN_REPORT_FIELDS_H
#define GRAMIAN_REPORT_FIELDS_H

#include <optional>
#include <utility>
#include <vector>

#include "report/contours.h"
#include "report/scene.h"

// What a model makes of every point of a scene.

namespace gramian::report {

constexpr std::size_t grid_columns = 185;
constexpr std::size_t grid_rows = 141;

/// Values on a grid that reaches a little past the scene's axes.
class Field {
 public:
  Field(const Scene& scene, Matrix values) : x_(scene.x), y_(scene.y), values_(std::move(values)) {}

  /// The outlines of where it is above `level`, in the axes' units.
  [[nodiscard]] std::vector<Line> above(double level) const;

 private:
  Axis x_;
  Axis y_;
  Matrix values_;
};

/// What is painted behind a scene's rows. At most one of the three is there.
struct Backdrop {
  /// For each class: in its region, its lead over its closest rival, which is 1 at a support vector
  /// classifier's margin; elsewhere, negative. In a projection these are the leads within the
  /// plane, and there are none if that would give a false idea of the model.
  std::vector<Field> leads = {};
  std::optional<Field> field = {};  ///< A regression over two columns.
  Line curve = {};                  ///< A regression over one.
};

Backdrop backdrop_of(const DrawnModel& model, const Scene& scene);

}  // namespace gramian::report

#endif
