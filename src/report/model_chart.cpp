#include "report/model_chart.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "gramian/front/text.h"
#include "kernel/kernel_node.h"
#include "report/chart.h"
#include "report/fields.h"
#include "report/markup.h"

namespace gramian::report {
namespace {

constexpr std::size_t most_listed_classes = 12;
constexpr int colour_bands = 16;
constexpr double key_radius = 4.5;
constexpr Colour unknown_colour = 0x9aa5b1;

std::string title_of(const TableModelData& model, const Scene& scene) {
  const std::string subject = model.task == TableTask::anomaly ? "Anomalies" : model.target;
  if (!scene.columns) return subject + " in the kernel’s principal components";
  const bool has_two = scene.columns->dimensions() == 2;
  return fmt::format("{} by {}{}", subject, scene.x.label, has_two ? " and " + scene.y.label : "");
}

std::string subtitle_of(const TableModelData& model, const Scene& scene, const Table& table) {
  std::string text = count_text(table.size()) + (table.size() == 1 ? " row" : " rows");
  if (scene.points.size() < table.size()) {
    text = fmt::format("A sample of {} of {}", count_text(scene.points.size()), text);
  }
  text += " · " + machine_text(model);
  if (const auto c = parameter_of(model, "C")) text += " · C = " + number_text(*c, 3);
  return text + " · " + short_text(model.machine.kernel());
}

double dot_radius(const Scene& scene) { return scene.points.size() > 600 ? 2.4 : 3.4; }

Paint dot(Colour colour) {
  return {.name = "rows", .fill = hex(colour), .stroke = hex(white), .width = 0.6};
}

void draw_support(const TableModelData& model, const Scene& scene, Chart& chart) {
  if (scene.support.empty()) return;
  // Where most rows have one, dark rings would hide the rest of the picture.
  const bool is_crowded = scene.support.size() > 250;
  Paint ring = {.name = "support-vectors",
                .stroke = hex(ink),
                .width = is_crowded ? 0.7 : 1.1,
                .opacity = is_crowded ? 0.5 : 0.9};
  chart.circles(scene.support, dot_radius(scene) + (is_crowded ? 1.4 : 2.8), ring);
  ring.opacity = 0.9;
  chart.legend_circle("support vector", 6, ring);
  const std::size_t all = model.machine.centres().size();
  chart.legend_note(scene.support.size() == all
                        ? fmt::format("{} support vectors in all.", count_text(all))
                        : fmt::format("{} of the {} support vectors are shown.",
                                      count_text(scene.support.size()), count_text(all)));
}

void draw_regions(const TableModelData& model, const std::vector<Field>& leads, Chart& chart) {
  const bool has_margins =
      model.task == TableTask::classification && model.machine.kind() == MachineKind::svm;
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
  for (const auto& [colour, points] : groups) chart.circles(points, dot_radius(scene), dot(colour));
}

void head_legend(const TableModelData& model, const Scene& scene, Chart& chart) {
  chart.legend_heading(scene.values_are_predicted ? "predicted " + model.target : model.target);
}

void draw_classes(const TableModelData& model, const Scene& scene, const Context& context,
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
  const std::vector<Field> leads = class_leads(model, scene, context);
  if (!leads.empty() || !scene.support.empty()) chart.legend_heading("model");
  if (leads.empty()) {
    chart.grid_lines();
  } else {
    draw_regions(model, leads, chart);
  }
  draw_class_dots(scene, chart);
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

void draw_curve(const TableModelData& model, const Scene& scene, const Context& context,
                Chart& chart) {
  const Line curve = regression_curve(model, scene, context);
  const Paint line = {.name = "curve", .stroke = hex(class_colour(1)), .width = 2.2};
  const Paint tube = {.name = "tube", .fill = hex(mix(white, class_colour(1), 0.2))};
  const double epsilon = parameter_of(model, "epsilon").value_or(0);
  chart.grid_lines();
  head_legend(model, scene, chart);
  chart.legend_circle("row", key_radius, dot(class_colour(0)));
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
  chart.circles(known, dot_radius(scene), dot(class_colour(0)));
  chart.lines({curve}, line);
  draw_support(model, scene, chart);
}

void draw_values(const TableModelData& model, const Scene& scene, const Context& context,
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
  if (scene.columns) {
    const Field field = regression_field(model, scene, context);
    for (int band = 0; band < colour_bands; ++band) {
      const double level = band == 0 ? -HUGE_VAL : scale.at(1.0 * band / colour_bands);
      chart.lines(field.above(level), {.name = "field", .fill = hex(band_colour(band))});
    }
  } else {
    chart.grid_lines();
  }
  for (std::size_t row = 0; row < scene.points.size(); ++row) {
    const double value = scene.values[row];
    const Colour colour = std::isnan(value) ? unknown_colour : ramp(scale.share(value));
    Paint paint = dot(colour);
    paint.stroke = hex(mix(colour, ink, 0.35));
    chart.circles({scene.points[row]}, dot_radius(scene) + 0.4, paint);
  }
  draw_support(model, scene, chart);
  if (scene.columns) chart.legend_note("The background is the prediction, and the dots are rows.");
}

}  // namespace

std::string short_text(const Kernel& kernel) {
  const auto round_numbers = [](KernelNode& node) {
    for (std::optional<double>& value : node.parameters) {
      if (value && *value != std::floor(*value))
        value = parse_number(fmt::format("{:.3g}", *value));
    }
  };
  return shorten_weights(rewrite(kernel, round_numbers).str());
}

std::string machine_text(const TableModelData& model) {
  if (model.machine.kind() == MachineKind::perceptron) return "kernel perceptron";
  if (model.machine.kind() == MachineKind::ridge) return "kernel ridge";
  if (model.machine.kind() == MachineKind::logistic) return "kernel logistic regression";
  return model.task == TableTask::anomaly ? "one-class SVM" : "SVM";
}

Picture model_chart(const TableModelData& model, const Table& table, std::uint64_t seed,
                    const Context& context) {
  const Scene scene = set_scene(model, table, seed, context);
  Chart chart({title_of(model, scene), subtitle_of(model, scene, table), scene.x, scene.y});
  if (model.task != TableTask::regression) {
    draw_classes(model, scene, context, chart);
  } else if (scene.columns && scene.columns->dimensions() == 1) {
    draw_curve(model, scene, context, chart);
  } else {
    draw_values(model, scene, context, chart);
  }
  return {chart.svg(), scene.warnings};
}

}  // namespace gramian::report

namespace gramian {

Picture draw_model(const TableModel& model, const Table& table, std::uint64_t seed,
                   const Context& context) {
  check_lengths(table);
  Picture picture = report::model_chart(model.data(), table, seed, context);
  picture.svg = report::as_svg_file(std::move(picture.svg));
  return picture;
}

}  // namespace gramian
