#include "report/model_chart.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "report/chart.h"
#include "report/fields.h"
#include "report/markup.h"

namespace gramian::report {
namespace {

constexpr std::size_t most_listed_classes = 12;
constexpr int colour_bands = 16;
constexpr double key_radius = 4.5;
constexpr Colour unknown_colour = 0x9aa5b1;

std::string title_of(const DrawnModel& model, const Scene& scene) {
  const std::string subject = model.task == TableTask::anomaly ? "Anomalies" : model.target;
  if (!scene.columns) return subject + " in the kernel’s principal components";
  const bool has_two = scene.columns->dimensions() == 2;
  return fmt::format("{} by {}{}", subject, scene.x.label, has_two ? " and " + scene.y.label : "");
}

std::string subtitle_of(const DrawnModel& model, const Scene& scene) {
  if (!model.shows_rows) return model.description;
  std::string text = rows_text(scene.all_rows);
  if (scene.points.size() < scene.all_rows) {
    text = fmt::format("A sample of {} of {}", count_text(scene.points.size()), text);
  }
  return text + " · " + model.description;
}

double dot_radius(const Scene& scene, const Chart& chart) {
  return (scene.points.size() > 600 ? 2.4 : 3.4) * (chart.is_narrow() ? 0.7 : 1);
}

Paint dot(Colour colour) {
  return {.name = "rows", .fill = hex(colour), .stroke = hex(white), .width = 0.6};
}

void draw_support(const DrawnModel& model, const Scene& scene, Chart& chart) {
  if (scene.support.empty()) return;
  // Where most rows have one, dark rings would hide the rest of the picture.
  const bool is_crowded = scene.support.size() > 250;
  Paint ring = {.name = "support-vectors",
                .stroke = hex(ink),
                .width = is_crowded ? 0.7 : 1.1,
                .opacity = is_crowded ? 0.5 : 0.9};
  chart.circles(scene.support, dot_radius(scene, chart) + (is_crowded ? 1.4 : 2.8), ring);
  ring.opacity = 0.9;
  chart.legend_circle("support vector", 6, ring);
  const std::size_t all = model.support_vectors.size();
  chart.legend_note(scene.support.size() == all
                        ? fmt::format("{} support vectors in all.", count_text(all))
                        : fmt::format("{} of the {} support vectors are shown.",
                                      count_text(scene.support.size()), count_text(all)));
}

void draw_regions(const DrawnModel& model, const std::vector<Field>& leads, Chart& chart) {
  const bool has_margins = model.has_margins;
  const Paint boundary = {.name = "boundary", .stroke = hex(ink), .width = 1.4};
  Paint margin = {.name = "margin", .stroke = hex(muted), .width = 1.1, .dashed = true};
  chart.legend_line("decision boundary", boundary);
  if (has_margins) chart.legend_line("margin", margin);
  std::vector<Line> borders;
  for (std::size_t c = 0; c < leads.size(); ++c) {
    const Colour colour = class_colour(c);
    const std::vector<Line> region = leads[c].above(0);
    chart.lines(region,
                {.name = "region", .fill = hex(mix(white, colour, has_margins ? 0.08 : 0.15))});
    if (c > 0 || leads.size() > 2) borders.insert(borders.end(), region.begin(), region.end());
    if (!has_margins) continue;
    margin.fill = hex(mix(white, colour, 0.2));
    margin.stroke = hex(mix(colour, ink, 0.2));
    chart.lines(leads[c].above(1), margin);
  }
  chart.lines(borders, boundary);
}

/// The commonest class goes first, so that it hides no rare one.
void draw_class_dots(const Scene& scene, Chart& chart) {
  std::map<Colour, std::vector<Point>> by_colour;
  for (std::size_t row = 0; row < scene.points.size(); ++row) {
    const double value = scene.values[row];
    const Colour colour =
        value >= 0 ? class_colour(static_cast<std::size_t>(value)) : unknown_colour;
    by_colour[colour].push_back(scene.points[row]);
  }
  std::vector<std::pair<Colour, std::vector<Point>>> groups(by_colour.begin(), by_colour.end());
  std::ranges::stable_sort(groups, std::greater(), [](const auto& g) { return g.second.size(); });
  for (const auto& [colour, points] : groups)
    chart.circles(points, dot_radius(scene, chart), dot(colour));
}

void head_legend(const DrawnModel& model, const Scene& scene, Chart& chart) {
  chart.legend_heading(scene.values_are_predicted ? "predicted " + model.target : model.target);
}

void draw_classes(const DrawnModel& model, const Scene& scene, const Backdrop& backdrop,
                  Chart& chart) {
  head_legend(model, scene, chart);
  const std::size_t listed = std::min(model.classes.size(), most_listed_classes);
  for (std::size_t c = 0; c < listed; ++c) {
    chart.legend_circle(model.classes[c], key_radius, dot(class_colour(c)));
  }
  if (!std::ranges::all_of(scene.values, [](double value) { return value >= 0; })) {
    chart.legend_circle("missing or unseen", key_radius, dot(unknown_colour));
  }
  if (listed < model.classes.size()) {
    chart.legend_note(fmt::format("and {} more classes", model.classes.size() - listed));
  }
  const std::vector<Field>& leads = backdrop.leads;
  if (!leads.empty() || !scene.support.empty()) chart.legend_heading("model");
  if (leads.empty()) {
    chart.grid_lines();
  } else {
    draw_regions(model, leads, chart);
  }
  if (model.shows_rows) draw_class_dots(scene, chart);
  draw_support(model, scene, chart);
  if (scene.columns) {
    if (leads.empty()) chart.legend_note("There are too many classes to draw their regions.");
    return;
  }
  chart.legend_note(
      leads.empty() ? "No regions are drawn: the model decides by more than these two components."
                    : "Regions are those within this plane. Rows lie off it, so a few are "
                      "classed otherwise.");
}

void draw_curve(const DrawnModel& model, const Scene& scene, const Backdrop& backdrop,
                Chart& chart) {
  const Line& curve = backdrop.curve;
  const Paint line = {.name = "curve", .stroke = hex(class_colour(1)), .width = 2.2};
  const Paint tube = {.name = "tube", .fill = hex(mix(white, class_colour(1), 0.2))};
  const double epsilon = model.epsilon;
  chart.grid_lines();
  if (model.shows_rows) {
    head_legend(model, scene, chart);
    chart.legend_circle("row", key_radius, dot(class_colour(0)));
  }
  chart.legend_heading("model");
  chart.legend_line("prediction", line);
  if (epsilon > 0) {
    Line outline = curve;
    outline.insert(outline.end(), curve.rbegin(), curve.rend());
    for (std::size_t i = 0; i < outline.size(); ++i) {
      outline[i].y += i < curve.size() ? epsilon : -epsilon;
    }
    chart.lines({outline}, tube);
    chart.legend_patch("tube, ε = " + number_text(epsilon, 3), tube);
  }
  std::vector<Point> known;
  for (std::size_t row = 0; row < scene.points.size(); ++row) {
    if (!std::isnan(scene.values[row])) known.push_back(scene.points[row]);
  }
  if (model.shows_rows) chart.circles(known, dot_radius(scene, chart), dot(class_colour(0)));
  chart.lines({curve}, line);
  draw_support(model, scene, chart);
}

void draw_values(const DrawnModel& model, const Scene& scene, const Backdrop& backdrop,
                 Chart& chart) {
  Axis scale;
  const auto is_missing = [](double value) { return std::isnan(value); };
  scale.cover(std::ranges::all_of(scene.values, is_missing) ? scene.predictions : scene.values, 0);
  const auto band_colour = [](int band) { return ramp((band + 0.5) / colour_bands); };
  head_legend(model, scene, chart);
  chart.legend_ramp(scale);
  if (std::ranges::any_of(scene.values, is_missing)) {
    chart.legend_circle("missing", key_radius, dot(unknown_colour));
  }
  if (!scene.support.empty()) chart.legend_heading("model");
  if (backdrop.field) {
    const Field& field = *backdrop.field;
    for (int band = 0; band < colour_bands; ++band) {
      const double level = band == 0 ? -HUGE_VAL : scale.at(1.0 * band / colour_bands);
      chart.lines(field.above(level), {.name = "field", .fill = hex(band_colour(band))});
    }
  } else {
    chart.grid_lines();
  }
  for (std::size_t row = 0; model.shows_rows && row < scene.points.size(); ++row) {
    const double value = scene.values[row];
    const Colour colour = std::isnan(value) ? unknown_colour : ramp(scale.share(value));
    Paint paint = dot(colour);
    paint.stroke = hex(mix(colour, ink, 0.35));
    chart.circles({scene.points[row]}, dot_radius(scene, chart) + 0.4, paint);
  }
  draw_support(model, scene, chart);
  if (scene.columns && model.shows_rows)
    chart.legend_note("The background is the prediction, and the dots are rows.");
}

}  // namespace

std::string model_chart(const DrawnModel& model, const Scene& scene, const Backdrop& backdrop,
                        double width) {
  Chart chart({title_of(model, scene), subtitle_of(model, scene), scene.x, scene.y, width,
               width < wide_width ? 300.0 : 474.0});
  if (model.task != TableTask::regression) {
    draw_classes(model, scene, backdrop, chart);
  } else if (!backdrop.curve.empty()) {
    draw_curve(model, scene, backdrop, chart);
  } else {
    draw_values(model, scene, backdrop, chart);
  }
  return chart.svg();
}

}  // namespace gramian::report
