#include "report/page/class_charts.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "data/row_storage.h"
#include "report/chart.h"
#include "report/markup.h"
#include "report/page/html.h"
#include "report/page/phrases.h"

namespace gramian::report {
namespace {

/// With more, the curves are grey but for those of the weakest classes.
constexpr std::size_t most_coloured_curves = 6;
constexpr std::size_t weakest_curves = 3;
constexpr std::size_t most_wide_classes = 32;

Chart chart_of_shares(const std::string& title, const std::string& x, const std::string& y) {
  Chart chart({title, "", {x, -0.03, 1.03}, {y, -0.03, 1.03}, narrow_width, 270, false, false});
  chart.grid_lines();
  return chart;
}

Paint dashes() { return {.name = "ideal", .stroke = hex(muted), .dashed = true}; }

Point roc_point(const Outcomes& step) { return {step.false_alarm_rate(), step.recall()}; }
Point precision_point(const Outcomes& step) { return {step.recall(), step.precision()}; }

struct ClassCurves {
  std::size_t place = 0;
  double roc_area = 0;
  double average_precision = 0;
  Line roc = {};
  Line precision = {};
};

ClassCurves curves_of_class(const Findings& findings, std::size_t place) {
  const ThresholdCurve curve = findings.curve_of(place);
  ClassCurves curves = {place, findings.roc_area_of(place), curve.average_precision()};
  const std::vector<Outcomes>& steps = curve.steps();
  for (std::size_t k = 0; k < steps.size(); ++k) {
    // Between two finds both curves are straight, and most steps of a large table find nothing.
    const bool finds = k > 0 && steps[k].found > steps[k - 1].found;
    const bool ends_run = k + 1 == steps.size() || steps[k + 1].found > steps[k].found;
    if (k == 0 || finds || ends_run) curves.roc.push_back(roc_point(steps[k]));
    if (!finds) continue;
    // Steps, so that the area beneath is the average precision.
    curves.precision.push_back({steps[k - 1].recall(), steps[k].precision()});
    curves.precision.push_back(precision_point(steps[k]));
  }
  return curves;
}

/// Paints the first `coloured` curves over the others, and gives their legend.
std::string draw_curves(const Findings& findings, const std::vector<ClassCurves>& all,
                        std::size_t coloured, Line ClassCurves::*line, double ClassCurves::*area,
                        Chart& chart) {
  std::vector<html::Key> keys;
  for (std::size_t k = coloured; k < all.size(); ++k)
    chart.lines({all[k].*line}, {.name = "curve", .stroke = hex(rule)});
  for (std::size_t k = 0; k < coloured; ++k) {
    const bool keeps_own_colours = all.size() > 1 && coloured == all.size();
    const Colour colour = class_colour(keeps_own_colours ? all[k].place : k);
    chart.lines({all[k].*line}, {.name = "curve", .stroke = hex(colour), .width = 2});
    keys.push_back(
        {colour, fmt::format("{}: {}", shorten_name(findings.model.classes[all[k].place]),
                             score_text(all[k].*area))});
  }
  if (coloured < all.size())
    keys.push_back({rule, fmt::format("{} other classes", all.size() - coloured)});
  return html::keys(keys);
}

std::string confusion_chart(const Findings& findings, std::size_t most, double width) {
  const Matrix& confusion = findings.evidence.scored.value().confusion;
  const std::vector<Outcomes>& outcomes = findings.outcomes;
  std::vector<Index> shown = all_indices(outcomes.size());
  std::ranges::stable_sort(shown, std::greater(), [&outcomes](Index c) {
    return outcomes[c].missed + outcomes[c].false_alarms;
  });
  shown.resize(std::min(shown.size(), most));
  std::ranges::sort(shown);
  std::vector<std::string> names;
  std::vector<double> totals(shown.size());
  for (std::size_t i = 0; i < shown.size(); ++i) {
    names.push_back(findings.model.classes[shown[i]]);
    for (std::size_t j = 0; j < confusion.columns; ++j) totals[i] += confusion(shown[i], j);
  }
  Axis downwards = Axis::of_lanes("true class", names);
  std::swap(downwards.low, downwards.high);
  const auto count = static_cast<double>(shown.size());
  const double height = width < wide_width ? std::max(220.0, 120 + 26 * count) : 200 + 17 * count;
  Chart chart({"Confusion matrix", "", Axis::of_lanes("predicted class", names), downwards, width,
               height, false, false});
  chart.grid_lines();
  for (std::size_t i = 0; i < shown.size(); ++i) {
    for (std::size_t j = 0; j < shown.size(); ++j) {
      const double rows = confusion(shown[i], shown[j]);
      if (rows == 0 && shown.size() > most_narrow_classes) continue;
      const std::string text = count_text(static_cast<std::size_t>(rows));
      const Colour hue = class_colour(i == j ? 0 : 1);
      chart.cell({static_cast<double>(j), static_cast<double>(i)},
                 rows == 0 ? faint : mix(white, hue, 0.12 + 0.88 * rows / totals[i]), text,
                 fmt::format("{} predicted as {}: {}", shorten_name(names[i]),
                             shorten_name(names[j]), text));
    }
  }
  std::string page = chart.svg();
  if (shown.size() < outcomes.size()) {
    page += html::paragraph(fmt::format("The {} of {} classes that are in the most mistakes.",
                                        shown.size(), outcomes.size()));
  }
  return page;
}

}  // namespace

std::string curve_figures(const Findings& findings) {
  const bool has_two = findings.has_two_classes();
  std::vector<ClassCurves> all;
  for (std::size_t place = 0; place < findings.outcomes.size(); ++place) {
    if (has_two && place != findings.sought) continue;
    ClassCurves curves = curves_of_class(findings, place);
    if (!std::isnan(curves.roc_area)) all.push_back(std::move(curves));
  }
  if (all.empty()) return "";
  const bool has_many = all.size() > most_coloured_curves;
  if (has_many) std::ranges::stable_sort(all, std::less(), &ClassCurves::average_precision);
  const std::size_t coloured = has_many ? weakest_curves : all.size();

  Chart precision = chart_of_shares("Precision-recall curve", "recall", "precision");
  Chart roc = chart_of_shares("ROC curve", "false-alarm rate", "recall");
  roc.lines({{{0, 0}, {1, 1}}}, dashes());
  const std::string precision_keys = draw_curves(findings, all, coloured, &ClassCurves::precision,
                                                 &ClassCurves::average_precision, precision);
  const std::string roc_keys =
      draw_curves(findings, all, coloured, &ClassCurves::roc, &ClassCurves::roc_area, roc);
  std::string note = has_many ? "Each class against the rest, with the weakest in colour."
                              : "Each class against the rest.";
  if (has_two) {
    const Outcomes& now = findings.outcomes[findings.sought];
    const double share = static_cast<double>(now.members()) /
                         static_cast<double>(findings.evidence.scored.value().truth.size());
    precision.lines({{{0, share}, {1, share}}}, dashes());
    const Paint dot = {.name = "now", .fill = hex(class_colour(1)), .stroke = hex(white)};
    if (now.flagged() > 0) precision.circles({precision_point(now)}, 5, dot);
    roc.circles({roc_point(now)}, 5, dot);
    note = "The dot is the model as it is, and the dashes are guessing.";
  }
  return html::figure("Precision against recall", precision.svg() + precision_keys,
                      "What it costs in precision to find more. The top right is best, and the "
                      "number is the average precision. " +
                          note,
                      "precision-recall") +
         html::figure("ROC curve", roc.svg() + roc_keys,
                      "The share of a class that is found, against the share of the other rows "
                      "that are wrongly flagged. The top left is best, and the number is the area "
                      "under the curve (AUC).",
                      "roc");
}

std::string calibration_figure(const Findings& findings) {
  Line curve;
  std::vector<Line> ranges;
  for (const ReliabilityBin& bin : findings.reliability()) {
    const auto [low, high] = wilson_range(bin.came_true, bin.rows);
    curve.push_back({bin.probability, static_cast<double>(bin.came_true) / bin.rows});
    ranges.push_back({{bin.probability, low}, {bin.probability, high}});
  }
  Chart chart = chart_of_shares("Calibration", "probability given", "share that came true");
  const Colour colour = class_colour(0);
  chart.lines({{{0, 0}, {1, 1}}}, dashes());
  chart.lines(ranges, {.name = "intervals", .stroke = hex(mix(white, colour, 0.35)), .width = 2});
  chart.lines({curve}, {.name = "curve", .stroke = hex(colour), .width = 2});
  chart.circles(curve, 4, {.name = "bins", .fill = hex(colour), .stroke = hex(white)});
  return html::figure(
      "Calibration", chart.svg(),
      fmt::format("Whether the probability of {} means what it says. It does where the dots lie on "
                  "the dashes. The upright lines are their margins of error.",
                  findings.has_two_classes() ? findings.class_name(findings.sought)
                                             : "the predicted class"),
      "calibration");
}

std::string confusion_figure(const Findings& findings) {
  constexpr std::string_view caption =
      "Counts of rows, shaded by their share of the true class. Blue is right, and orange is "
      "wrong.";
  const std::string narrow = confusion_chart(findings, most_narrow_classes, narrow_width);
  if (findings.outcomes.size() <= most_narrow_classes)
    return html::figure("Confusion matrix", narrow, caption);
  return html::figure(
      "Confusion matrix",
      html::by_width(narrow, confusion_chart(findings, most_wide_classes, wide_width)), caption,
      "whole");
}

}  // namespace gramian::report
