#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "data/row_storage.h"
#include "evaluate/metrics.h"
#include "report/chart.h"
#include "report/markup.h"
#include "report/page/column_cells.h"
#include "report/page/direction.h"
#include "report/page/effects.h"
#include "report/page/html.h"
#include "report/page/phrases.h"

namespace gramian::report {
namespace {

constexpr std::size_t most_trend_points = 12;
constexpr std::size_t fewest_rows_in_trend_point = 8;
constexpr std::size_t most_trend_classes = 3;
constexpr std::size_t most_own_colours = 10;
/// A trend is said to rise or fall if so much of its movement is in that direction.
constexpr double least_steadiness = 0.85;

/// The means of runs of about equally many points. Points with the same x stay together.
Line trend_of(std::vector<Point> points) {
  std::ranges::stable_sort(points, std::less(), &Point::x);
  const std::size_t run = std::max(points.size() / most_trend_points,
                                   std::min(fewest_rows_in_trend_point, points.size() / 2));
  Line trend;
  double count = 0;
  for (std::size_t k = 0; k < points.size(); ++k) {
    // A last run of one or two points would bend the line towards them.
    const bool has_enough_left = trend.size() < 2 || 3 * (points.size() - k) >= run;
    if (k == 0 ||
        (count >= static_cast<double>(run) && has_enough_left && points[k].x != points[k - 1].x)) {
      trend.emplace_back();
      count = 0;
    }
    Point& mean = trend.back();
    ++count;
    mean = {std::lerp(mean.x, points[k].x, 1 / count), std::lerp(mean.y, points[k].y, 1 / count)};
  }
  return trend;
}

std::string trend_text(const Line& trend, const Direction& direction, bool is_date) {
  double rise = 0;
  double fall = 0;
  for (std::size_t k = 1; k < trend.size(); ++k) {
    const double step = trend[k].y - trend[k - 1].y;
    (step > 0 ? rise : fall) += std::abs(step);
  }
  if (rise + fall == 0) return "";
  if (std::max(rise, fall) < least_steadiness * (rise + fall))
    return "The effect rises in some places and falls in others. ";
  return fmt::format("On the whole, {} push the answer {}. ",
                     is_date ? "later dates" : "higher values",
                     rise > fall ? direction.up : direction.down);
}

/// Leaves out the far values of a long tail, which would squeeze the rest into a corner.
Axis axis_for_bulk(const std::vector<double>& present) {
  const CentralRange middle = central_range(present);
  const double reach = middle.high - middle.low;
  std::vector<double> bulk = present;
  if (reach > 0)
    std::erase_if(bulk,
                  [&](double x) { return x < middle.low - reach || x > middle.high + reach; });
  Axis axis;
  axis.cover(bulk);
  return axis;
}

/// Those that the feature moves most.
std::vector<Index> shown_functions(const Explanation& explanation, std::size_t feature) {
  const std::vector<double> sizes = mean_sizes(explanation, feature);
  std::vector<Index> functions = all_indices(sizes.size());
  std::ranges::stable_sort(functions, std::greater(), [&sizes](Index f) { return sizes[f]; });
  functions.resize(std::min(functions.size(), most_trend_classes));
  return functions;
}

}  // namespace

std::string number_effect(const Findings& findings, std::size_t feature) {
  const Explanation& explanation = findings.influence.explanation;
  const std::string& column = explanation.feature_names[feature];
  const std::vector<double> values = numbers_in(findings, findings.influence.rows, column);
  std::vector<double> present = values;
  std::erase_if(present, [](double value) { return std::isnan(value); });
  if (present.empty()) return "";
  const Direction direction(findings);
  const std::string name = findings.feature_name(feature);
  Axis x = axis_for_bulk(present);
  x.label = name;
  const ColumnSpec* spec = findings.column_of(column);
  x.is_date = spec != nullptr && spec->type == ColumnType::date;

  const std::vector<Index> functions = shown_functions(explanation, feature);
  std::vector<std::vector<Point>> clouds;
  std::vector<double> heights = {0};
  std::vector<double> where_missing;
  for (const Index function : functions) {
    std::vector<Point>& cloud = clouds.emplace_back();
    for (std::size_t row = 0; row < values.size(); ++row) {
      const double effect = direction.sign * explanation.values[function](row, feature);
      if (std::isnan(values[row])) {
        if (function == functions[0]) where_missing.push_back(effect);
      } else if (x.low <= values[row] && values[row] <= x.high) {
        cloud.push_back({values[row], effect});
        heights.push_back(effect);
      }
    }
  }
  Axis y = {"effect on " + direction.unit};
  y.cover(heights);
  Chart chart({"The effect of " + name, "", x, y, narrow_width, 220, false, false});
  chart.grid_lines();
  chart.lines({{{x.low, 0}, {x.high, 0}}}, {.name = "zero", .stroke = hex(muted)});
  const bool has_one = functions.size() == 1;
  const auto colour_of = [&](std::size_t k) {
    // A few classes keep their own colours all through the page.
    return class_colour(explanation.values.size() <= most_own_colours ? functions[k] : k);
  };
  std::vector<html::Key> keys;
  for (std::size_t k = 0; k < clouds.size(); ++k) {
    const Colour colour = mix(white, colour_of(k), has_one ? 0.6 : 0.3);
    chart.circles(clouds[k], has_one ? 2 : 1.4, {.name = "rows", .fill = hex(colour)});
    keys.push_back({colour_of(k), shorten_name(explanation.function_names[functions[k]])});
  }
  for (std::size_t k = 0; k < clouds.size(); ++k) {
    chart.lines({trend_of(clouds[k])},
                {.name = "trend", .stroke = hex(has_one ? ink : colour_of(k)), .width = 2});
  }

  std::string caption = has_one ? trend_text(trend_of(clouds[0]), direction, x.is_date)
                        : explanation.values.size() > functions.size()
                            ? fmt::format("The {} classes that it moves most. ", functions.size())
                            : "";
  if (!where_missing.empty()) {
    caption += fmt::format("Where it is missing ({}), the mean effect{} is {}. ",
                           rows_text(where_missing.size()),
                           has_one ? "" : " on " + in_quotes(keys[0].text),
                           signed_text(moments_of(where_missing).mean));
  }
  if (const std::size_t far = present.size() - clouds[0].size(); far > 0)
    caption += fmt::format("{} with a far value {} not shown.", rows_text(far), is_or_are(far));
  return html::figure(name, chart.svg() + (has_one ? "" : html::keys(keys)), caption, "effect");
}

}  // namespace gramian::report
