#include "report/page/tuning_chart.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "report/chart.h"
#include "report/markup.h"

namespace gramian::report {
namespace {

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

}  // namespace

std::string tuning_chart(const Tuning& tuning, std::string_view score_name,
                         const std::string& title, double width) {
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

  const auto height = std::clamp(90 + 36 * static_cast<double>(y.values.size()), 220.0, 400.0);
  Chart chart({title, fmt::format("Cross-validated {} of {} candidates", score_name, trials.size()),
               x.axis(), y.axis(), width, height});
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

}  // namespace gramian::report
