#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/kernel_sample.h"
#include "data/arrays.h"
#include "data/row_storage.h"
#include "evaluate/metrics.h"
#include "report/chart.h"
#include "report/markup.h"
#include "report/page/html.h"
#include "report/page/phrases.h"
#include "report/page/sections.h"

namespace gramian::report {
namespace {

constexpr std::size_t most_drawn_rows = 600;
/// Each of these is a line, and more would run together.
constexpr std::size_t most_drawn_intervals = 60;
constexpr std::size_t fewest_rows_for_thirds = 30;

bool has_intervals(const Findings& findings) {
  return findings.evidence.scored.value().predicted.intervals.rows > 0;
}

std::string sample_note(const Findings& findings, std::size_t shown) {
  const std::size_t rows = findings.evidence.scored.value().truth.size();
  return shown < rows ? fmt::format(" A sample of {} is shown.", rows_text(shown)) : "";
}

/// Rows outside their intervals have another colour. Gives the legend.
std::string draw_rows(const Findings& findings, const std::vector<Index>& rows,
                      const std::vector<Point>& points, double radius, Chart& chart) {
  std::array<std::vector<Point>, 2> by_side;
  for (std::size_t k = 0; k < rows.size(); ++k)
    by_side[has_intervals(findings) && !findings.is_covered(rows[k])].push_back(points[k]);
  for (std::size_t side = 0; side < by_side.size(); ++side) {
    chart.circles(by_side[side], radius,
                  {.name = side == 0 ? "rows" : "outside",
                   .fill = hex(class_colour(side)),
                   .stroke = hex(white),
                   .width = 0.4});
  }
  if (!has_intervals(findings)) return "";
  return html::keys({{class_colour(0), "within its interval"}, {class_colour(1), "outside it"}});
}

std::string actual_figure(const Findings& findings, const std::vector<Index>& rows) {
  const Evaluation& scored = findings.evidence.scored.value();
  std::vector<Point> points;
  std::vector<double> reach;
  for (const Index row : rows) {
    points.push_back({scored.predicted.values[row], scored.truth[row]});
    reach.insert(reach.end(), {scored.predicted.values[row], scored.truth[row]});
  }
  Axis x = {"predicted"};
  x.cover(reach);
  Axis y = x;
  y.label = "actual";
  Chart chart({"Predicted against actual", "", x, y, narrow_width, 280, false, false});
  chart.grid_lines();
  std::vector<Line> intervals;
  for (std::size_t k = 0; has_intervals(findings) && k < rows.size(); ++k) {
    const Matrix& ends = scored.predicted.intervals;
    intervals.push_back({{points[k].x, ends(rows[k], 0)}, {points[k].x, ends(rows[k], 1)}});
  }
  chart.lines(intervals, {.name = "intervals", .stroke = hex(mix(white, class_colour(0), 0.2))});
  const std::string keys = draw_rows(findings, rows, points, 2.1, chart);
  chart.lines({{{x.low, x.low}, {x.high, x.high}}},
              {.name = "ideal", .stroke = hex(ink), .dashed = true});
  return html::figure("Predicted against actual", chart.svg() + keys,
                      fmt::format("A perfect model would put every row on the dashes.{}{}",
                                  intervals.empty() ? "" : " The pale lines are the 90% intervals.",
                                  sample_note(findings, rows.size())),
                      "actual");
}

std::string residual_figure(const Findings& findings, const std::vector<Index>& rows) {
  const Evaluation& scored = findings.evidence.scored.value();
  std::vector<Point> points;
  std::vector<double> predictions;
  std::vector<double> reach;
  for (const Index row : rows) {
    const double predicted = predictions.emplace_back(scored.predicted.values[row]);
    const double residual = scored.truth[row] - predicted;
    points.push_back({predicted, residual});
    reach.insert(reach.end(), {residual, -residual});
  }
  Axis x = {"predicted"};
  Axis y = {"actual − predicted"};
  x.cover(predictions);
  y.cover(reach);
  Chart chart({"Residuals", "", x, y, narrow_width, 280, false, false});
  chart.grid_lines();
  const std::string keys = draw_rows(findings, rows, points, 2.1, chart);
  chart.lines({{{x.low, 0}, {x.high, 0}}}, {.name = "ideal", .stroke = hex(ink), .dashed = true});
  return html::figure("Residuals", chart.svg() + keys,
                      "The errors. A bend shows where the model is biased, and a funnel shows "
                      "where it is less exact.");
}

/// `order` has the rows from the lowest prediction to the highest.
std::string interval_figure(const Findings& findings, const std::vector<Index>& order) {
  const Evaluation& scored = findings.evidence.scored.value();
  const Matrix& ends = scored.predicted.intervals;
  const std::size_t count = std::min(order.size(), most_drawn_intervals);
  std::vector<Index> rows;
  std::vector<Point> points;
  std::vector<Line> intervals;
  std::vector<double> reach;
  for (std::size_t k = 0; k < count; ++k) {
    const std::size_t rank = (2 * k + 1) * order.size() / (2 * count);
    const Index row = rows.emplace_back(order[rank]);
    const double x = 100 * (static_cast<double>(rank) + 0.5) / static_cast<double>(order.size());
    points.push_back({x, scored.truth[row]});
    intervals.push_back({{x, ends(row, 0)}, {x, ends(row, 1)}});
    reach.insert(reach.end(), {scored.truth[row], ends(row, 0), ends(row, 1)});
  }
  Axis y = {"actual"};
  y.cover(reach);
  Chart chart({"Intervals",
               "",
               {"percentile of the prediction", -2, 102},
               y,
               narrow_width,
               280,
               false,
               false});
  chart.grid_lines();
  chart.lines(
      intervals,
      {.name = "intervals", .stroke = hex(mix(white, class_colour(0), 0.35)), .width = 2.4});
  const std::string keys = draw_rows(findings, rows, points, 2.6, chart);
  return html::figure(
      "The 90% intervals", chart.svg() + keys,
      fmt::format("The intervals of {}, from low predictions to high ones. The dots "
                  "are the actual values.",
                  rows_text(count)));
}

html::Row error_row(const Findings& findings, const std::string& name,
                    std::span<const Index> rows) {
  const Evaluation& scored = findings.evidence.scored.value();
  std::vector<double> errors;
  std::vector<double> widths;
  std::vector<double> covered;
  for (const Index row : rows) {
    errors.push_back(std::abs(scored.truth[row] - scored.predicted.values[row]));
    if (!has_intervals(findings)) continue;
    widths.push_back(scored.predicted.intervals(row, 1) - scored.predicted.intervals(row, 0));
    covered.push_back(findings.is_covered(row) ? 1 : 0);
  }
  const std::vector<double> weights = gather(findings.evidence.weights, rows);
  html::Row row = {
      {name, count_text(rows.size()), amount_text(moments_of(errors, weights).mean, 3)}};
  if (widths.empty()) return row;
  row.cells.push_back(amount_text(moments_of(widths, weights).mean, 3));
  row.cells.push_back(percent_text(moments_of(covered, weights).mean));
  return row;
}

std::string error_table(const Findings& findings, std::span<const Index> order) {
  std::vector<html::Row> rows;
  constexpr std::array thirds = {"lowest third", "middle third", "highest third"};
  for (std::size_t k = 0; order.size() >= fewest_rows_for_thirds && k < thirds.size(); ++k) {
    const std::size_t first = k * order.size() / 3;
    rows.push_back(
        error_row(findings, thirds[k], order.subspan(first, (k + 1) * order.size() / 3 - first)));
  }
  rows.push_back(error_row(findings, "all", order));
  rows.back().is_marked = true;
  std::vector<std::string> headings = {"predictions", "rows", "average error"};
  std::string note =
      "The model has no 90% intervals. They need a fit with enough rows to hold out.";
  if (has_intervals(findings)) {
    headings.insert(headings.end(), {"interval width", "coverage"});
    note = "Coverage is the share of rows whose actual value lies within their 90% interval.";
    if (findings.evidence.fit) {
      note +=
          " These rows also calibrated the intervals, so their overall coverage is no independent "
          "test.";
    }
  }
  if (findings.evidence.is_weighted())
    note += " The averages and shares in this table are by weight.";
  return html::table(headings, rows, "numbers errors") + html::paragraph(note);
}

}  // namespace

std::string number_section(const Findings& findings) {
  if (findings.model.task != TableTask::regression || !findings.evidence.scored) return "";
  const std::vector<double>& predicted = findings.evidence.scored->predicted.values;
  std::vector<Index> order = all_indices(predicted.size());
  const std::vector<Index> drawn = sample_of(order, most_drawn_rows, findings.evidence.seed);
  std::ranges::stable_sort(order, std::less(), [&predicted](Index row) { return predicted[row]; });
  return html::section(
      "How far off it is",
      html::figures(actual_figure(findings, drawn) +
                    (has_intervals(findings) ? interval_figure(findings, order) : "") +
                    residual_figure(findings, drawn)) +
          error_table(findings, order));
}

}  // namespace gramian::report
