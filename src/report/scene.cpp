#include "report/scene.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include "analysis/kernel_sample.h"
#include "data/row_storage.h"
#include "gramian/pca.h"

namespace gramian::report {
namespace {

constexpr double lane_spread = 0.6;

/// A row's features, and its side: its class, or whether it lies above or below a regression.
using RowKey = std::pair<std::vector<std::pair<Index, double>>, double>;

RowKey key_of(const Rows& rows, std::size_t row, double side) {
  RowKey key = {{}, side};
  for (const auto [column, value] : rows.entries(row)) key.first.emplace_back(column, value);
  return key;
}

struct Support {
  std::vector<std::size_t> shown_rows = {};
  std::vector<Index> other_centres = {};
};

/// Each support vector claims one equal row on its side, and in a regression the farthest, since
/// rows with equal features need not all be support vectors.
Support find_support(const DrawnModel& model, const Scene& scene) {
  const bool has_sides = model.task != TableTask::anomaly && !scene.values_are_predicted;
  const bool by_residual = has_sides && model.task == TableTask::regression;
  const double tube = model.epsilon - 4 * model.tolerance;
  std::map<RowKey, std::multimap<double, std::size_t, std::greater<>>> rows_by_key;
  for (std::size_t row = 0; row < scene.rows.size(); ++row) {
    const double value = has_sides ? scene.values[row] : 0;
    if (std::isnan(value)) continue;
    if (!by_residual) {
      rows_by_key[key_of(scene.rows, row, value)].emplace(0, row);
      continue;
    }
    // In a very thin tube, a row may be on either side of the prediction for all one can tell.
    for (const double side : {-1.0, 1.0}) {
      const double distance = side * (value - scene.predictions[row]);
      if (distance >= tube) rows_by_key[key_of(scene.rows, row, side)].emplace(distance, row);
    }
  }
  const std::vector<double>& sides = model.support_sides;
  Support support;
  for (std::size_t centre = 0; centre < sides.size(); ++centre) {
    const auto equal =
        rows_by_key.find(key_of(model.support_vectors, centre, has_sides ? sides[centre] : 0));
    if (equal == rows_by_key.end() || equal->second.empty()) {
      support.other_centres.push_back(static_cast<Index>(centre));
    } else {
      support.shown_rows.push_back(equal->second.begin()->second);
      equal->second.erase(equal->second.begin());
    }
  }
  return support;
}

std::vector<double> coordinates(const std::vector<Point>& points, double Point::*which) {
  std::vector<double> values;
  values.reserve(points.size());
  for (const Point& point : points) values.push_back(point.*which);
  return values;
}

std::vector<Point> project(const Expansion& transform, const Rows& rows, const Context& context) {
  std::vector<Point> points(rows.size());
  if (points.empty()) return points;
  const Matrix places = transform(rows, context);
  for (std::size_t row = 0; row < points.size(); ++row) {
    points[row] = {places(row, 0), places.columns > 1 ? places(row, 1) : 0};
  }
  return points;
}

/// Places the rows, then the `others`.
void place_by_pca(const Kernel& kernel, const Rows& others, std::uint64_t seed,
                  const Context& context, Scene& scene) {
  // A pixel is far coarser than the default tolerance.
  const PcaOptions options = {.kernel = kernel, .components = 2, .tolerance = 1e-4, .seed = seed};
  const Expansion transform = train_pca(scene.rows, options, context).transform;
  scene.points = project(transform, scene.rows, context);
  for (const Point point : project(transform, others, context)) scene.points.push_back(point);
  scene.x.label = "kernel principal component 1";
  scene.y.label = "kernel principal component 2";
  scene.x.cover(coordinates(scene.points, &Point::x));
  scene.y.cover(coordinates(scene.points, &Point::y));
}

/// With one column: a regression's values go up the picture, and each class has a lane.
void place_by_value(const DrawnModel& model, Scene& scene) {
  for (std::size_t row = 0; row < scene.values.size(); ++row) {
    const double value = scene.values[row];
    const bool is_known = !std::isnan(value) && (model.classes.empty() || value >= 0);
    scene.points[row].y = is_known ? value : scene.predictions[row];
  }
  if (!model.classes.empty()) {
    scene.y = Axis::of_lanes(model.target, model.classes);
    return;
  }
  std::vector<double> heights = scene.values;
  heights.insert(heights.end(), scene.predictions.begin(), scene.predictions.end());
  scene.y.label = model.target;
  scene.y.cover(heights);
}

void spread_over_lanes(std::uint64_t seed, Scene& scene) {
  std::mt19937_64 random(seed);
  const auto offset = [&random] {
    return lane_spread * (static_cast<double>(random() % 1001) / 1000 - 0.5);
  };
  for (Point& point : scene.points) {
    if (!scene.x.lanes.empty()) point.x += offset();
    if (!scene.y.lanes.empty()) point.y += offset();
  }
}

}  // namespace

void set_scene(Scene& scene, const DrawnModel& model, const Kernel* kernel, std::uint64_t seed,
               const Context& context) {
  const std::size_t shown = scene.rows.size();
  scene.predictions = model.predict(scene.rows);
  scene.values_are_predicted = scene.values.empty();
  if (scene.values_are_predicted) scene.values = scene.predictions;

  Support support = find_support(model, scene);
  // Beside a sample of the training rows, all the support vectors would seem too many. And with one
  // column they have no height, since a model keeps no targets.
  const bool has_one_column = scene.columns && scene.columns->dimensions() == 1;
  if (has_one_column || (shown < scene.all_rows && !support.shown_rows.empty())) {
    support.other_centres.clear();
  }
  const Rows others =
      model.support_vectors.select(sample_of(support.other_centres, most_points / 3, seed));

  if (scene.columns) {
    scene.points = scene.columns->place(scene.rows);
    for (const Point point : scene.columns->place(others)) scene.points.push_back(point);
    scene.x = scene.columns->axis(0, scene.points);
    if (has_one_column) {
      place_by_value(model, scene);
    } else {
      scene.y = scene.columns->axis(1, scene.points);
    }
  } else {
    place_by_pca(*kernel, others, seed, context, scene);
  }
  spread_over_lanes(seed, scene);
  scene.support.assign(scene.points.begin() + static_cast<std::ptrdiff_t>(shown),
                       scene.points.end());
  scene.points.resize(shown);
  for (const std::size_t row : support.shown_rows) scene.support.push_back(scene.points[row]);
}

}  // namespace gramian::report
