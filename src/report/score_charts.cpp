#include "report/score_charts.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "analysis/kernel_sample.h"
#include "data/row_storage.h"
#include "report/chart.h"
#include "report/markup.h"

namespace gramian::report {
namespace {

constexpr double half_width = 490;
constexpr double full_width = 1000;
constexpr double chart_height = 440;
constexpr std::size_t most_confused_classes = 30;
constexpr std::size_t most_residuals = 1500;
constexpr std::size_t calibration_bins = 10;
constexpr double fewest_rows_in_bin = 12;
/// Colours spread over less would make much of noise.
constexpr double least_score_range = 0.04;

struct VariedParameter {
  std::string name;
  double (*of)(const Trial&);
  std::set<double> values = {};

  [[nodiscard]] double lane(const Trial& trial) const {
    return static_cast<double>(std::distance(values.begin(), values.find(of(trial))));
  }

  [[nodiscard]] Axis axis() const {
    if (values.size() == 1) return Axis::of_lanes("", {""});
    std::vector<std::string> lanes;
    lanes.reserve(values.size());
    for (const double value : values) lanes.push_back(number_text(value, 3));
    return Axis::of_lanes(name, std::move(lanes));
  }
};

/// The one with more values first, since the chart is wide.
std::pair<VariedParameter, VariedParameter> most_varied(const std::vector<const Trial*>& trials) {
  std::array<VariedParameter, 4> parameters = {
      VariedParameter{"C", [](const Trial& trial) { return trial.options.c; }},
      VariedParameter{"gamma", [](const Trial& trial) { return trial.gamma; }},
      VariedParameter{"epsilon", [](const Trial& trial) { return trial.options.epsilon; }},
      VariedParameter{"nu", [](const Trial& trial) { return trial.options.nu; }}};
  for (VariedParameter& parameter : parameters) {
    for (const Trial* trial : trials) parameter.values.insert(parameter.of(*trial));
  }
  std::ranges::stable_sort(parameters, std::greater(), [](auto& p) { return p.values.size(); });
  return {parameters[0], parameters[1]};
}

/// The differences that matter are near the top, so the worst quarter share one colour.
Axis score_scale(const std::vector<const Trial*>& trials) {
  std::vector<double> scores;
  for (const Trial* trial : trials) {
    if (std::isfinite(trial->score)) scores.push_back(trial->score);
  }
  std::ranges::sort(scores);
  if (scores.empty()) return {};
  Axis scale;
  scale.cover(std::array{std::min(scores[scores.size() / 4], scores.back() - least_score_range),
                         scores.back()},
              0);
  return scale;
}

Line square(Point centre, Point half) {
  const double left = centre.x - half.x;
  const double right = centre.x + half.x;
  const double low = centre.y - half.y;
  const double high = centre.y + half.y;
  return {{left, low}, {right, low}, {right, high}, {left, high}, {left, low}};
}

struct Bin {
  double rows = 0;
  double promised = 0;
  double kept = 0;
};

/// Joins neighbours until each has enough rows to say something.
std::vector<Bin> join_sparse(std::span<const Bin> bins) {
  std::vector<Bin> joined;
  double rows_left = 0;
  for (const Bin& bin : bins) rows_left += bin.rows;
  for (const Bin& bin : bins) {
    if (joined.empty() || std::min(joined.back().rows, rows_left) >= fewest_rows_in_bin) {
      joined.emplace_back();
    }
    Bin& last = joined.back();
    last = {last.rows + bin.rows, last.promised + bin.promised, last.kept + bin.kept};
    rows_left -= bin.rows;
  }
  return joined;
}

/// Wilson's 95% interval for a share.
std::pair<double, double> interval_of(double share, double count) {
  constexpr double z = 1.96;
  const double prior = z * z / count;
  const double reach = z * std::sqrt((share * (1 - share) + prior / 4) / count);
  return {(share + prior / 2 - reach) / (1 + prior), (share + prior / 2 + reach) / (1 + prior)};
}

}  // namespace

std::string tuning_chart(const Tuning& tuning, std::string_view score_name,
                         const std::string& title) {
  const Trial& best = tuning.trials.at(tuning.best);
  std::vector<const Trial*> trials;
  for (const Trial& trial : tuning.trials) {
    if (trial.kernel == best.kernel) trials.push_back(&trial);
  }
  const auto [x, y] = most_varied(trials);
  const auto rank = [&best](const Trial* trial) {
    return std::tuple(trial == &best, trial->rows,
                      std::isnan(trial->score) ? -HUGE_VAL : trial->score);
  };
  std::map<std::pair<double, double>, const Trial*> cells;
  for (const Trial* trial : trials) {
    const Trial*& held = cells[{x.lane(*trial), y.lane(*trial)}];
    if (held == nullptr || rank(trial) > rank(held)) held = trial;
  }

  const auto height = std::clamp(150 + 45 * static_cast<double>(y.values.size()), 300.0, 480.0);
  Chart chart({title, fmt::format("Cross-validated {} of {} candidates", score_name, trials.size()),
               x.axis(), y.axis(), full_width, height});
  const Axis scale = score_scale(trials);
  bool some_dropped = false;
  for (const auto& [place, trial] : cells) {
    const bool failed = std::isnan(trial->score);
    const bool dropped = !failed && trial->rows < best.rows;
    some_dropped |= dropped;
    const std::string score = failed ? "failed" : fmt::format("{:.3f}", trial->score);
    chart.cell({place.first, place.second}, failed ? faint : ramp(scale.share(trial->score)),
               dropped ? '(' + score + ')' : score,
               fmt::format("{} = {}{}: {} on {} rows", x.name, number_text(x.of(*trial), 4),
                           y.values.size() > 1
                               ? fmt::format(", {} = {}", y.name, number_text(y.of(*trial), 4))
                               : "",
                           score, count_text(trial->rows)));
  }
  const Paint chosen = {.name = "chosen", .stroke = hex(class_colour(1)), .width = 3};
  const Point unit = chart.unit_size();
  chart.lines({square({x.lane(best), y.lane(best)}, {0.5 - 1.5 / unit.x, 0.5 - 1.5 / unit.y})},
              chosen);
  chart.legend_heading(score_name);
  chart.legend_ramp(scale);
  chart.legend_patch("chosen", chosen);
  const auto is_higher = [&best](const Trial* t) {
    return t->rows == best.rows && t->score > best.score;
  };
  if (std::ranges::any_of(trials, is_higher))
    chart.legend_note("Of nearly equal scores, the simplest model is chosen.");
  if (cells.size() < x.values.size() * y.values.size())
    chart.legend_note("Blank cells were not tried.");
  if (some_dropped) chart.legend_note("Scores in brackets are from a sample of the rows.");
  if (cells.size() < trials.size())
    chart.legend_note("Each cell has its best over the other parameters.");
  return chart.svg();
}

std::string confusion_chart(const Matrix& confusion, const std::vector<std::string>& classes) {
  std::vector<double> totals(classes.size());
  for (std::size_t cell = 0; cell < confusion.values.size(); ++cell) {
    totals[cell / confusion.columns] += confusion.values[cell];
  }
  std::vector<Index> shown = all_indices(classes.size());
  std::ranges::stable_sort(shown, std::greater(), [&totals](Index c) { return totals[c]; });
  shown.resize(std::min(shown.size(), most_confused_classes));
  std::ranges::sort(shown);
  std::vector<std::string> names;
  names.reserve(shown.size());
  for (const Index c : shown) names.push_back(classes[c]);
  Axis downwards = Axis::of_lanes("true class", names);
  std::swap(downwards.low, downwards.high);

  std::string subtitle = "Held-out rows, shaded by their share of the true class";
  if (shown.size() < classes.size()) {
    subtitle += fmt::format("; the {} commonest of {} classes", shown.size(), classes.size());
  }
  const bool is_large = shown.size() > 12;
  Chart chart({"Confusion matrix", subtitle, Axis::of_lanes("predicted class", names), downwards,
               is_large ? full_width : half_width, is_large ? 720 : chart_height, false});
  for (std::size_t i = 0; i < shown.size(); ++i) {
    for (std::size_t j = 0; j < shown.size(); ++j) {
      const double count = confusion(shown[i], shown[j]);
      const double share = count == 0 ? 0 : 0.12 + 0.88 * count / totals[shown[i]];
      const std::string text = count_text(static_cast<std::size_t>(count));
      chart.cell({static_cast<double>(j), static_cast<double>(i)},
                 count == 0 ? faint : mix(white, class_colour(i == j ? 0 : 1), share),
                 count == 0 && is_large ? "" : text,
                 fmt::format("{} predicted as {}: {}", shorten(names[i], 40), shorten(names[j], 40),
                             text));
    }
  }
  return chart.svg();
}

std::string calibration_chart(const Evaluation& evaluation,
                              const std::vector<std::string>& classes) {
  std::array<Bin, calibration_bins> bins;
  const bool has_two = classes.size() == 2;
  for (std::size_t row = 0; row < evaluation.truth.size(); ++row) {
    const double c = has_two ? 1 : evaluation.predicted.values[row];
    const double probability = evaluation.predicted.probabilities(row, static_cast<std::size_t>(c));
    Bin& bin =
        bins[std::min(static_cast<std::size_t>(probability * calibration_bins), bins.size() - 1)];
    ++bin.rows;
    bin.promised += probability;
    if (evaluation.truth[row] == c) ++bin.kept;
  }
  Line curve;
  std::vector<Line> intervals;
  for (const Bin& bin : join_sparse(bins)) {
    const Point point = curve.emplace_back(Point{bin.promised / bin.rows, bin.kept / bin.rows});
    const auto [low, high] = interval_of(point.y, bin.rows);
    intervals.push_back({{point.x, low}, {point.x, high}});
  }
  const std::string name = has_two ? shorten(classes[1], 24) : "the predicted class";
  Chart chart({"Calibration",
               "Held-out rows, with 95% intervals; the dashes are ideal",
               {"probability given to " + name, -0.03, 1.03},
               {has_two ? "share that are " + name : "share that are right", -0.03, 1.03},
               half_width,
               chart_height,
               false});
  const Colour colour = class_colour(0);
  chart.grid_lines();
  chart.lines({{{0, 0}, {1, 1}}}, {.name = "ideal", .stroke = hex(muted), .dashed = true});
  chart.lines(intervals,
              {.name = "intervals", .stroke = hex(mix(white, colour, 0.35)), .width = 2});
  chart.lines({curve}, {.name = "curve", .stroke = hex(colour), .width = 2});
  chart.circles(curve, 4.2, {.name = "bins", .fill = hex(colour), .stroke = hex(white)});
  return chart.svg();
}

std::string residual_chart(const Evaluation& evaluation, const std::string& target,
                           std::uint64_t seed) {
  const std::size_t rows = evaluation.truth.size();
  std::vector<Point> points;
  std::vector<double> predictions;
  std::vector<double> reach;
  for (const Index row : sample_of(all_indices(rows), most_residuals, seed)) {
    const double predicted = predictions.emplace_back(evaluation.predicted.values[row]);
    const double residual = evaluation.truth[row] - predicted;
    points.push_back({predicted, residual});
    reach.insert(reach.end(), {residual, -residual});
  }
  Axis x = {"predicted " + target};
  Axis y = {"true − predicted"};
  x.cover(predictions);
  y.cover(reach);
  std::string subtitle = count_text(rows) + " held-out rows";
  if (points.size() < rows)
    subtitle = fmt::format("A sample of {} of {}", count_text(points.size()), subtitle);
  Chart chart({"Residuals", subtitle, x, y, full_width, chart_height, false});
  chart.grid_lines();
  chart.circles(points, 2.8,
                {.name = "rows",
                 .fill = hex(class_colour(0)),
                 .stroke = hex(white),
                 .width = 0.5,
                 .opacity = 0.8});
  chart.lines({{{x.low, 0}, {x.high, 0}}}, {.name = "ideal", .stroke = hex(ink), .dashed = true});
  return chart.svg();
}

}  // namespace gramian::report
