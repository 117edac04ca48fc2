#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "report/chart.h"
#include "report/markup.h"
#include "report/page/html.h"
#include "report/page/phrases.h"
#include "report/page/sections.h"

namespace gramian::report {
namespace {

constexpr std::size_t histogram_bins = 30;
constexpr std::array false_alarm_rates = {0.001, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2};

/// The outline of each bin's share of the rows, in percent. Requires a score.
Line histogram_of(const std::vector<double>& scores, const Axis& axis) {
  std::array<double, histogram_bins> shares = {};
  for (const double score : scores) {
    const double place =
        std::clamp<double>(axis.share(score) * histogram_bins, 0, histogram_bins - 1);
    shares[static_cast<std::size_t>(place)] += 100 / static_cast<double>(scores.size());
  }
  Line outline = {{axis.low, 0}};
  for (std::size_t bin = 0; bin < histogram_bins; ++bin) {
    for (const std::size_t edge : {bin, bin + 1})
      outline.push_back({axis.at(static_cast<double>(edge) / histogram_bins), shares[bin]});
  }
  outline.push_back({axis.high, 0});
  return outline;
}

/// `truth` is empty if it is not known.
std::string score_figure(const std::vector<double>& scores, const std::vector<double>& truth) {
  std::vector<double> reach = scores;
  reach.push_back(0);
  Axis x = {"anomaly score"};
  x.cover(reach);
  std::array<std::vector<double>, 2> by_class;
  for (std::size_t row = 0; row < scores.size(); ++row)
    by_class[!truth.empty() && truth[row] == 1].push_back(scores[row]);
  std::array<Line, 2> outlines;
  Axis y = {truth.empty() ? "% of the rows" : "% of each class", 0, 1};
  for (std::size_t c = 0; c < outlines.size(); ++c) {
    if (!by_class[c].empty()) outlines[c] = histogram_of(by_class[c], x);
    for (const Point point : outlines[c]) y.high = std::max(y.high, 1.06 * point.y);
  }
  Chart chart({"Anomaly scores", "", x, y, narrow_width, 240, false, false});
  chart.grid_lines();
  for (std::size_t c = 0; c < outlines.size(); ++c)
    chart.lines({outlines[c]}, {.name = "scores", .fill = hex(class_colour(c)), .opacity = 0.6});
  chart.lines({{{0, 0}, {0, y.high}}}, {.name = "limit", .stroke = hex(ink), .dashed = true});
  const std::string keys =
      truth.empty() ? "" : html::keys({{class_colour(0), "normal"}, {class_colour(1), "anomaly"}});
  return html::figure(
      "Anomaly scores", chart.svg() + keys,
      "A higher score is more unusual. Rows to the right of the dashes are flagged.");
}

std::string rate_figure(const Findings& findings, const std::vector<double>& p_values,
                        const std::vector<double>& truth) {
  if (p_values.empty()) return "";
  std::vector<html::Row> rows;
  for (const double rate : false_alarm_rates) {
    std::array<std::size_t, 2> flagged = {};
    for (std::size_t row = 0; row < p_values.size(); ++row) {
      if (p_values[row] <= rate) ++flagged[!truth.empty() && truth[row] == 1];
    }
    if (flagged[0] + flagged[1] == 0) continue;
    if (truth.empty()) {
      rows.push_back(
          {{percent_text(rate), count_text(flagged[0]), share_text(flagged[0], p_values.size())}});
    } else {
      rows.push_back(
          {{percent_text(rate), count_text(flagged[1]),
            count_text(findings.outcomes[1].members() - flagged[1]), count_text(flagged[0])}});
    }
  }
  if (rows.empty()) return "";
  using Headings = std::vector<std::string>;
  const Headings headings = truth.empty()
                                ? Headings{"p-value up to", "flagged", "share of the rows"}
                                : Headings{"p-value up to", "found", "missed", "false alarms"};
  return html::figure(
      "Other limits", html::table(headings, rows, "numbers rates"),
      fmt::format(
          "A row’s p-value is the share of normal rows that look at least as unusual. These "
          "are the counts if rows are flagged up to some p-value. To change the limit, fit "
          "again with that share as {}.",
          findings.respell("--nu")),
      "double");
}

}  // namespace

std::string anomaly_section(const Findings& findings) {
  if (findings.model.task != TableTask::anomaly) return "";
  const std::optional<Evaluation>& scored = findings.evidence.scored;
  const TablePredictions& predicted = scored ? scored->predicted : findings.on_sample;
  const std::vector<double> truth = scored ? scored->truth : std::vector<double>();
  const std::vector<double>& scores = predicted.anomaly_scores;
  return html::section("How unusual the rows are",
                       html::figures((scores.empty() ? "" : score_figure(scores, truth)) +
                                     rate_figure(findings, predicted.p_values, truth)));
}

}  // namespace gramian::report
