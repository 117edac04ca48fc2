#include "plot/scene.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include "data/row_storage.h"
#include "gramian/error.h"
#include "gramian/pca.h"
#include "learn/kernel_sample.h"

namespace gramian::plot {
namespace {

/// More would hide each other, and make the file large.
constexpr std::size_t most_points = 1500;
constexpr double lane_spread = 0.6;

using RowKey = std::vector<std::pair<Index, double>>;

RowKey key_of(const Rows& rows, std::size_t row) {
  RowKey key;
  for (const auto [column, value] : rows.entries(row)) key.emplace_back(column, value);
  return key;
}

struct Support {
  std::vector<std::size_t> shown_rows = {};
  std::vector<Index> other_centres = {};
};

/// Each centre claims one equal row, since equal rows need not all be support vectors.
Support find_support(const Rows& centres, const Rows& shown) {
  std::map<RowKey, std::vector<std::size_t>> rows_by_key;
  for (std::size_t row = 0; row < shown.size(); ++row)
    rows_by_key[key_of(shown, row)].push_back(row);
  Support support;
  for (std::size_t centre = 0; centre < centres.size(); ++centre) {
    const auto equal = rows_by_key.find(key_of(centres, centre));
    if (equal == rows_by_key.end() || equal->second.empty()) {
      support.other_centres.push_back(static_cast<Index>(centre));
    } else {
      support.shown_rows.push_back(equal->second.back());
      equal->second.pop_back();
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
void place_by_pca(const TableModel& model, const Rows& others, std::uint64_t seed,
                  const Context& context, Scene& scene) {
  // A pixel is far coarser than the default tolerance.
  const PcaOptions options = {
      .kernel = model.kernel(), .components = 2, .tolerance = 1e-4, .seed = seed};
  const Expansion transform = train_pca(scene.rows, options, context).transform;
  scene.points = project(transform, scene.rows, context);
  for (const Point point : project(transform, others, context)) scene.points.push_back(point);
  scene.x.label = "kernel principal component 1";
  scene.y.label = "kernel principal component 2";
  scene.x.cover(coordinates(scene.points, &Point::x));
  scene.y.cover(coordinates(scene.points, &Point::y));
}

/// With one column: a regression's values go up the picture, and each class has a lane.
void place_by_value(const TableModel& model, Scene& scene) {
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

Scene set_scene(const TableModel& model, const Table& table, std::uint64_t seed,
                const Context& context) {
  if (table.size() == 0) throw InputError(fmt::format("{}: there are no rows", table.source));
  const Table shown = table.select(sample_of(all_indices(table.size()), most_points, seed));
  Scene scene = {.columns = ColumnView::of(model.encoder)};
  scene.rows = model.encoder.encode(shown, scene.warnings);
  scene.predictions = model.predict_encoded(scene.rows, context).values;
  scene.values_are_predicted = model.target.empty() || shown.find(model.target) == nullptr;
  scene.values = scene.values_are_predicted ? scene.predictions : model.read_target(shown);

  Support support;
  if (model.machine_kind() == MachineKind::svm) support = find_support(model.centres(), scene.rows);
  // Beside a sample of the training rows, all the support vectors would seem too many. And with one
  // column they have no height, since a model keeps no targets.
  const bool has_one_column = scene.columns && scene.columns->dimensions() == 1;
  if (has_one_column || (shown.size() < table.size() && !support.shown_rows.empty())) {
    support.other_centres.clear();
  }
  const Rows others =
      model.centres().select(sample_of(support.other_centres, most_points / 3, seed));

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
    place_by_pca(model, others, seed, context, scene);
  }
  spread_over_lanes(seed, scene);
  scene.support.assign(scene.points.begin() + static_cast<std::ptrdiff_t>(shown.size()),
                       scene.points.end());
  scene.points.resize(shown.size());
  for (const std::size_t row : support.shown_rows) scene.support.push_back(scene.points[row]);
  return scene;
}

}  // namespace gramian::plot
