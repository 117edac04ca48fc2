#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "report/markup.h"
#include "report/page/html.h"
#include "report/page/phrases.h"
#include "report/page/sections.h"

namespace gramian::report {
namespace {

constexpr std::array round_thresholds = {0.99, 0.95, 0.9,  0.8,  0.7,   0.5,   0.3,  0.2,
                                         0.1,  0.05, 0.02, 0.01, 0.005, 0.002, 0.001};

constexpr std::size_t listed_thresholds = 7;

struct Cut {
  double threshold = 0;
  Outcomes outcomes;
  double roundness = 1;  ///< Less for a number that is harder to read.
};

/// Each finds more than the one before it of its roundness, and none flags every row.
std::vector<Cut> useful_cuts(const ThresholdCurve& curve) {
  std::vector<Cut> cuts;
  const auto add = [&](const auto& falling, double roundness) {
    std::size_t found = 0;
    for (const double threshold : falling) {
      const Outcomes& outcomes = curve.at(threshold);
      if (outcomes.found <= found || outcomes.others == 0) continue;
      cuts.push_back({threshold, outcomes, roundness});
      found = outcomes.found;
    }
  };
  add(round_thresholds, 1);
  std::vector<double> finer;
  for (int digits = 999; digits > 990; --digits) finer.push_back(digits / 1000.0);
  for (const double divisor : {1e2, 1e3, 1e4, 1e5}) {
    for (int digits = 99; digits >= 10; --digits) finer.push_back(digits / divisor);
  }
  add(finer, 0.5);
  return cuts;
}

/// From high to low. They are spread along the ROC curve, each as far as can be from the others.
std::vector<Cut> choose_cuts(const ThresholdCurve& curve, const Cut& present) {
  const auto along = [](const Outcomes& one) { return one.recall() + one.false_alarm_rate(); };
  std::vector<Cut> chosen = {present};
  std::vector<Cut> left = useful_cuts(curve);
  const auto room = [&](const Cut& cut) {
    const double place = along(cut.outcomes);
    double gap = std::min(place, 2 - place);
    for (const Cut& other : chosen) gap = std::min(gap, std::abs(place - along(other.outcomes)));
    return gap * cut.roundness;
  };
  while (chosen.size() < listed_thresholds) {
    std::erase_if(left, [last = chosen.back()](const Cut& cut) {
      return cut.outcomes.found == last.outcomes.found || cut.threshold == last.threshold;
    });
    if (left.empty()) break;
    chosen.push_back(std::ranges::max(left, {}, room));
  }
  std::ranges::sort(chosen, std::greater(), &Cut::threshold);
  return chosen;
}

/// The next one down, unless it is the other class that is mostly missed.
double example_threshold(const Findings& findings, const std::vector<Cut>& cuts, double present) {
  const auto now = std::ranges::find(cuts, present, &Cut::threshold);
  const Outcomes& other = findings.outcomes[1 - findings.sought];
  if (other.missed > other.found)
    return now == cuts.begin() ? (1 + present) / 2 : (now - 1)->threshold;
  return now + 1 == cuts.end() ? present / 2 : (now + 1)->threshold;
}

/// One word for a shell, whatever it holds.
std::string shell_word(std::string_view text) {
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? "'\\''" : std::string(1, letter);
  return word + "'";
}

std::string threshold_usage(const Findings& findings, Threshold threshold) {
  if (findings.wording.threshold_code) return findings.wording.threshold_code(threshold);
  return "gramian predict MODEL DATA --threshold " +
         shell_word(fmt::format("{}={}", findings.model.classes[threshold.positive],
                                threshold.probability));
}

html::Row threshold_row(const std::string& name, const Outcomes& outcomes, bool is_marked) {
  return {{name, count_text(outcomes.found), count_text(outcomes.missed),
           count_text(outcomes.false_alarms), percent_text(outcomes.recall()),
           percent_text(outcomes.precision())},
          is_marked};
}

}  // namespace

std::string threshold_section(const Findings& findings) {
  if (findings.model.task != TableTask::classification || findings.outcomes.size() != 2) return "";
  const Outcomes& now = findings.outcomes[findings.sought];
  if (now.members() == 0) return "";
  const ThresholdCurve curve = findings.curve_of(findings.sought);
  const double present = findings.model.threshold ? findings.model.threshold->probability : 0.5;

  const std::vector<Cut> cuts = choose_cuts(curve, {present, now});
  std::vector<html::Row> rows;
  for (const Cut& cut : cuts) {
    const bool is_now = cut.threshold == present;
    rows.push_back(threshold_row(fmt::format("{}{}", cut.threshold, is_now ? " (now)" : ""),
                                 cut.outcomes, is_now));
  }

  const double example = example_threshold(findings, cuts, present);
  const std::string name = findings.class_name(findings.sought);
  return html::section(
      "Choosing a threshold",
      html::paragraph(fmt::format(
          "The model answers {0} where the probability of {0} reaches a threshold. A lower one "
          "misses fewer rows, and raises more false alarms. A higher one does the opposite. Choose "
          "by what each kind of mistake "
          "costs you. These are the counts on the {1}.",
          name, findings.scored_rows(findings.evidence.scored.value().truth.size()))) +
          html::table({"threshold", "found", "missed", "false alarms", "recall", "precision"}, rows,
                      "numbers thresholds") +
          html::paragraph(fmt::format(
              "Another threshold needs no new fit. For example, this applies {}:", example)) +
          html::code(threshold_usage(findings, {findings.sought, example})));
}

}  // namespace gramian::report
