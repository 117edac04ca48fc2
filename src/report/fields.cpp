#include "report/fields.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "data/arrays.h"
#include "model/model_shape.h"

namespace gramian::report {
namespace {

constexpr std::size_t curve_points = 1200;
/// Beyond each end of an axis, so that outlines close out of sight.
constexpr double spare_nodes = 2;
/// With more, a picture of regions says little, and takes minutes.
constexpr std::size_t most_classes = 40;
/// The share of each class's predictions, on average, that a projection's regions must repeat.
constexpr double least_agreement = 0.85;

double node_value(const Axis& axis, double node, std::size_t nodes) {
  return axis.at((node - spare_nodes) / (static_cast<double>(nodes - 1) - 2 * spare_nodes));
}

std::vector<Point> grid_row(const Scene& scene, std::size_t row) {
  // Past the last lane lies another category, whose boundary would show at the edge.
  const auto within = [](const Axis& axis, double value) {
    return axis.lanes.empty() ? value : std::clamp(value, 0.0, axis.high - 0.5);
  };
  std::vector<Point> points(grid_columns);
  const double y = within(scene.y, node_value(scene.y, static_cast<double>(row), grid_rows));
  for (std::size_t column = 0; column < grid_columns; ++column) {
    points[column] = {
        within(scene.x, node_value(scene.x, static_cast<double>(column), grid_columns)), y};
  }
  return points;
}

/// By how much each class beats its closest rival.
std::vector<double> leads_of(const DrawnModel& model, std::span<const double> decisions) {
  std::vector<double> leads(model.classes.size(), std::numeric_limits<double>::infinity());
  for (const ClassPair pair : class_pairs(leads.size())) {
    const double lead = model.decides_by_pairs  ? decisions[pair_number(pair, leads.size())]
                        : decisions.size() == 1 ? -decisions[0]
                                                : decisions[pair.first] - decisions[pair.second];
    leads[pair.first] = std::min(leads[pair.first], lead);
    leads[pair.second] = std::min(leads[pair.second], -lead);
  }
  return leads;
}

std::vector<Field> fields_of(const Scene& scene, std::vector<Matrix> grids) {
  std::vector<Field> fields;
  fields.reserve(grids.size());
  for (Matrix& grid : grids) fields.emplace_back(scene, std::move(grid));
  return fields;
}

std::vector<Field> leads_over_columns(const DrawnModel& model, const Scene& scene,
                                      const ColumnView& view) {
  std::vector<Matrix> grids(model.classes.size(), zeros(grid_rows, grid_columns));
  Matrix decisions;
  std::vector<double> predicted;
  for (std::size_t row = 0; row < grid_rows; ++row) {
    if (row == 0 || view.dimensions() == 2) {
      const Rows rows = view.rows_at(grid_row(scene, row));
      decisions = model.decide(rows);
      predicted = model.predict(rows);
    }
    for (std::size_t column = 0; column < grid_columns; ++column) {
      const std::vector<double> leads = leads_of(model, row_of(decisions, column));
      // The best lead says how far the nearest boundary is. Where no class beats every other, the
      // prediction settles whose region it is, and all of it lies within the margin.
      const double best = std::ranges::max(leads);
      const double size = (best >= 0 ? best : std::min(-best, 0.99)) + 1e-12;
      for (std::size_t c = 0; c < leads.size(); ++c) {
        grids[c](row, column) = predicted[column] == static_cast<double>(c) ? size : -size;
      }
    }
  }
  return fields_of(scene, std::move(grids));
}

/// A decision function is linear in feature space, so within the plane of two principal components
/// it is its mean plus a slope along each. As the components are uncorrelated with each other and
/// with the rest, least squares on the rows finds each slope alone.
class PlaneDecisions {
 public:
  PlaneDecisions(const std::vector<Point>& points, const Matrix& decisions)
      : means_(decisions.columns), slopes_(decisions.columns) {
    Point spread;
    for (const Point point : points) {
      spread = {spread.x + point.x * point.x, spread.y + point.y * point.y};
    }
    for (std::size_t row = 0; row < points.size(); ++row) {
      for (std::size_t f = 0; f < means_.size(); ++f) {
        means_[f] += decisions(row, f) / static_cast<double>(points.size());
        if (spread.x > 0) slopes_[f].x += decisions(row, f) * points[row].x / spread.x;
        if (spread.y > 0) slopes_[f].y += decisions(row, f) * points[row].y / spread.y;
      }
    }
  }

  [[nodiscard]] std::vector<double> at(Point point) const {
    std::vector<double> values = means_;
    for (std::size_t f = 0; f < values.size(); ++f) {
      values[f] += slopes_[f].x * point.x + slopes_[f].y * point.y;
    }
    return values;
  }

 private:
  std::vector<double> means_;
  std::vector<Point> slopes_;
};

bool is_faithful(const DrawnModel& model, const Scene& scene, const PlaneDecisions& plane) {
  std::vector<double> predicted(model.classes.size());
  std::vector<double> repeated(model.classes.size());
  for (std::size_t row = 0; row < scene.points.size(); ++row) {
    const auto c = static_cast<std::size_t>(scene.predictions[row]);
    ++predicted[c];
    if (leads_of(model, plane.at(scene.points[row]))[c] > 0) ++repeated[c];
  }
  double shortfall = 0;
  for (std::size_t c = 0; c < predicted.size(); ++c) {
    if (predicted[c] > 0) shortfall += least_agreement - repeated[c] / predicted[c];
  }
  return shortfall <= 0;
}

std::vector<Field> leads_over_components(const DrawnModel& model, const Scene& scene) {
  const PlaneDecisions plane(scene.points, model.decide(scene.rows));
  if (!is_faithful(model, scene, plane)) return {};
  std::vector<Matrix> grids(model.classes.size(), zeros(grid_rows, grid_columns));
  for (std::size_t row = 0; row < grid_rows; ++row) {
    const std::vector<Point> points = grid_row(scene, row);
    for (std::size_t column = 0; column < grid_columns; ++column) {
      const std::vector<double> leads = leads_of(model, plane.at(points[column]));
      for (std::size_t c = 0; c < leads.size(); ++c) grids[c](row, column) = leads[c];
    }
  }
  return fields_of(scene, std::move(grids));
}

Field regression_field(const DrawnModel& model, const Scene& scene, const ColumnView& view) {
  std::vector<Point> points;
  for (std::size_t row = 0; row < grid_rows; ++row) append(grid_row(scene, row), points);
  return {scene, {grid_rows, grid_columns, model.predict(view.rows_at(points))}};
}

Line regression_curve(const DrawnModel& model, const Scene& scene, const ColumnView& view) {
  Line curve(curve_points);
  for (std::size_t i = 0; i < curve_points; ++i) {
    curve[i].x = scene.x.at((static_cast<double>(i) + 0.5) / curve_points);
  }
  const std::vector<double> heights = model.predict(view.rows_at(curve));
  for (std::size_t i = 0; i < curve_points; ++i) curve[i].y = heights[i];
  return curve;
}

}  // namespace

std::vector<Line> Field::above(double level) const {
  std::vector<Line> lines = outlines(values_, level);
  for (Line& line : lines) {
    for (Point& point : line) {
      point = {node_value(x_, point.x, grid_columns), node_value(y_, point.y, grid_rows)};
    }
  }
  return lines;
}

Backdrop backdrop_of(const DrawnModel& model, const Scene& scene) {
  if (model.task != TableTask::regression) {
    if (model.classes.size() > most_classes) return {};
    return {scene.columns ? leads_over_columns(model, scene, *scene.columns)
                          : leads_over_components(model, scene)};
  }
  if (!scene.columns) return {};
  if (scene.columns->dimensions() == 1)
    return {.curve = regression_curve(model, scene, *scene.columns)};
  return {.field = regression_field(model, scene, *scene.columns)};
}

}  // namespace gramian::report
