#include <fmt/format.h>

#include <array>
#include <cmath>

#include "report/markup.h"
#include "report/page/html.h"
#include "report/page/phrases.h"
#include "report/page/sections.h"

namespace gramian::report {
namespace {

constexpr std::array round_thresholds = {0.99, 0.95, 0.9,  0.8,  0.7,   0.5,   0.3,  0.2,
                                         0.1,  0.05, 0.02, 0.01, 0.005, 0.002, 0.001};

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

  std::vector<html::Row> rows;
  bool has_present = false;
  std::optional<double> next_lower;
  Outcomes last = curve.steps().front();
  const auto add_present = [&] {
    rows.push_back(threshold_row(fmt::format("{} (now)", present), now, true));
    has_present = true;
    last = now;
  };
  for (const double threshold : round_thresholds) {
    if (!has_present && threshold <= present) add_present();
    const Outcomes& outcomes = curve.at(threshold);
    // A lower threshold that finds no more is of no use, and nor is one that flags every row.
    if (threshold == present || outcomes.found <= last.found || outcomes.others == 0) continue;
    rows.push_back(threshold_row(fmt::format("{}", threshold), outcomes, false));
    last = outcomes;
    if (has_present && !next_lower) next_lower = threshold;
  }
  if (!has_present) add_present();

  const double example = next_lower.value_or(present / 2);
  const std::string name = findings.class_name(findings.sought);
  return html::section(
      "Choosing a threshold",
      html::paragraph(fmt::format(
          "The model answers {0} where the probability of {0} reaches a threshold. A lower one "
          "misses fewer rows, and raises more false alarms. Choose by what each kind of mistake "
          "costs you. These are the counts on the {1}.",
          name, findings.scored_rows(findings.evidence.scored.value().truth.size()))) +
          html::table({"threshold", "found", "missed", "false alarms", "recall", "precision"}, rows,
                      "numbers thresholds") +
          html::paragraph(fmt::format(
              "Another threshold needs no new fit. For example, this applies {}:", example)) +
          html::code(threshold_usage(findings, {findings.sought, example})));
}

}  // namespace gramian::report
