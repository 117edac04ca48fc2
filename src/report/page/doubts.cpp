// The reasons to distrust a model or its scores.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/markup.h"
#include "report/page/phrases.h"
#include "report/page/verdict.h"
#include "table/cells/unicode_text.h"

namespace gramian::report {
namespace {

using Doubts = std::vector<std::string>;

constexpr std::size_t few_scored_rows = 200;
constexpr std::size_t few_class_rows = 30;
constexpr std::size_t most_named_classes = 3;
/// Under this ROC AUC, another threshold is little better than flagging rows at random.
constexpr double least_useful_area = 0.6;
/// A column is suspect if it has so many times the influence of the next, and the score is so high.
constexpr double suspect_ratio = 4;
constexpr double suspect_score = 0.95;
/// A probability is off if it is wrong by so much, and by more than so many standard errors.
constexpr double least_probability_gap = 0.1;
constexpr double errors_for_gap = 3;

void doubt_leak(const Findings& findings, Doubts& doubts) {
  const Influence& influence = findings.influence;
  if (!influence.is_known() || influence.order.size() < 2) return;
  const double share = influence.shares[influence.order[0]];
  const auto score =
      findings.score(findings.model.task == TableTask::regression ? "R2" : "balanced accuracy");
  if (share < suspect_ratio * influence.shares[influence.order[1]] ||
      score.value_or(0) < suspect_score) {
    return;
  }
  doubts.push_back(fmt::format(
      "The model is nearly perfect, and {} has far more influence than any other column ({}). If "
      "that column is filled in after the outcome is known, it leaks the answer, and the model "
      "will fail in use.",
      in_quotes(findings.feature_name(influence.order[0])), percent_text(share)));
}

void doubt_few_rows(const Findings& findings, Doubts& doubts) {
  const std::size_t rows = findings.evidence.scored.value().truth.size();
  if (rows < few_scored_rows) {
    doubts.push_back(
        fmt::format("The scores rest on only {}, so they are rough.", findings.scored_rows(rows)));
  }
  std::vector<std::size_t> small;
  for (std::size_t place = 0; place < findings.outcomes.size(); ++place) {
    const std::size_t members = findings.outcomes[place].members();
    if (members == 0 || (members < few_class_rows && rows >= few_scored_rows))
      small.push_back(place);
  }
  if (small.size() > 1) {
    doubts.push_back(fmt::format(
        "{} {} classes have fewer than {} each, so their own figures are rough.",
        small.size() == findings.outcomes.size() ? "All" : count_text(small.size()) + " of the",
        findings.outcomes.size(), findings.scored_rows(few_class_rows)));
  } else if (!small.empty()) {
    const std::size_t members = findings.outcomes[small[0]].members();
    const std::string name = findings.class_name(small[0]);
    doubts.push_back(members == 0
                         ? fmt::format("None of the {} is {}, so nothing says whether the model "
                                       "finds that class.",
                                       findings.scored_rows(rows), name)
                         : fmt::format("Only {} {} {}, so the figures for that class are rough.",
                                       findings.scored_rows(members), is_or_are(members), name));
  }
}

void doubt_missed_classes(const Findings& findings, Doubts& doubts) {
  std::vector<std::size_t> missed = mostly_missed(findings);
  const std::optional<std::size_t> leading = leading_class(findings);
  const bool leads_with_misses = leading && std::erase(missed, *leading) > 0;
  if (leads_with_misses && findings.has_two_classes()) {
    std::string text =
        fmt::format("Do not rely on it to find {} as it is.", findings.class_name(*leading));
    if (findings.model.task == TableTask::classification &&
        findings.curve_of(*leading).roc_area() >= least_useful_area) {
      text +=
          " Another threshold finds more, at the price of more false alarms; see “Choosing a "
          "threshold”.";
    }
    doubts.push_back(text);
  }
  for (std::size_t k = 0; k < std::min(missed.size(), most_named_classes); ++k)
    doubts.push_back(fmt::format("It {}.", misses_text(findings, missed[k])));
  if (missed.size() > most_named_classes) {
    const std::size_t more = missed.size() - most_named_classes;
    doubts.push_back(
        fmt::format("It also misses most rows of {} more class{}.", more, more == 1 ? "" : "es"));
  }
}

void doubt_baselines(const Findings& findings, Doubts& doubts) {
  // Accuracy cannot tell models apart where most rows are of one class.
  if (findings.is_lopsided()) return;
  const std::optional<Standing> constant = standing_against(findings, "constant");
  // The verdict has said so, unless it began with one class.
  if (constant == Standing::no_better && leading_class(findings))
    doubts.emplace_back("It is right no more often than always giving the same answer.");
  if (constant != Standing::better) return;
  const std::string_view score = findings.model.task == TableTask::regression ? "R²" : "accuracy";
  const std::optional<Standing> linear = standing_against(findings, "linear");
  if (linear == Standing::no_better) {
    doubts.push_back(fmt::format(
        "By {} it is no better than a linear model, which is simpler to run and to explain.",
        score));
  } else if (linear == Standing::within_margin) {
    doubts.push_back(fmt::format(
        "Its lead over a linear model is smaller than the margin of error of its {}.", score));
  }
}

void doubt_probabilities(const Findings& findings, Doubts& doubts) {
  if (findings.model.task != TableTask::classification) return;
  std::optional<ReliabilityBin> worst;
  double worst_gap = least_probability_gap;
  for (const ReliabilityBin& bin : findings.reliability()) {
    const auto [low, high] = wilson_range(bin.came_true, bin.rows, errors_for_gap);
    const double gap = std::abs(bin.probability - static_cast<double>(bin.came_true) / bin.rows);
    if (gap < worst_gap || (low <= bin.probability && bin.probability <= high)) continue;
    worst = bin;
    worst_gap = gap;
  }
  if (!worst) return;
  doubts.push_back(fmt::format(
      "Do not take its probabilities at face value. It gives {} a probability of about {} in {}, "
      "but that comes true in {} of them.",
      findings.has_two_classes() ? findings.class_name(findings.sought) : "its answer",
      percent_text(worst->probability), findings.scored_rows(worst->rows),
      share_text(worst->came_true, worst->rows)));
}

void doubt_coverage(const Findings& findings, Doubts& doubts) {
  const Evaluation& scored = findings.evidence.scored.value();
  const std::optional<double> level = scored.predicted.confidence_level;
  if (!level) return;
  std::size_t covered = 0;
  for (std::size_t row = 0; row < scored.truth.size(); ++row) covered += findings.is_covered(row);
  if (wilson_range(covered, scored.truth.size(), errors_for_gap).high >= *level) return;
  doubts.push_back(fmt::format(
      "Its {} {} hold the truth for only {} of the {}.", percent_text(*level),
      findings.model.classes.empty() ? "intervals" : "sets of classes",
      share_text(covered, scored.truth.size()), findings.scored_rows(scored.truth.size())));
}

void doubt_split(const Findings& findings, Doubts& doubts) {
  const Evidence& evidence = findings.evidence;
  if (!evidence.fit) {
    doubts.emplace_back("If the model was trained on any of these rows, the scores flatter it.");
    return;
  }
  const FitRequest& request = evidence.fit->plan.request;
  if (!request.group_column.empty()) {
    doubts.emplace_back(
        "The margins of error treat the rows as independent. If the rows of a group are alike, the "
        "true margins are wider.");
  }
  if (!request.time_column.empty()) {
    std::string text = fmt::format(
        "The held-out rows are the latest by {}. Later rows may differ again, so neither the "
        "scores "
        "nor the coverage is guaranteed.",
        in_quotes(findings.column_name(request.time_column)));
    const std::optional<CalibrationSummary> calibration = evidence.model.calibration();
    if (calibration && calibration->measured_coverage &&
        findings.model.task != TableTask::anomaly) {
      text += fmt::format(
          " Set for {} on the earlier held-out rows, the coverage was {} on the {}.",
          percent_text(calibration->measured_level), percent_text(*calibration->measured_coverage),
          rows_text(calibration->measured_rows, "later"));
    }
    doubts.push_back(text);
    return;
  }
  const std::vector<ColumnSummary>& columns = evidence.fit->plan.columns;
  const auto dates = std::ranges::find(columns, ColumnType::date, &ColumnSummary::type);
  const auto says_so = [](const Warning& w) {
    return w.message.find("--time ") != std::string::npos;
  };
  if (dates == columns.end() || std::ranges::any_of(evidence.warnings, says_so)) return;
  doubts.push_back(fmt::format(
      "The table has dates, but the rows were held out without regard to time. If the model is to "
      "predict later rows, {} gives a fairer score.",
      findings.respell("--time " + quote_cell(dates->name))));
}

}  // namespace

std::vector<std::string> doubts_about(const Findings& findings) {
  Doubts doubts;
  if (findings.evidence.scored) {
    for (const auto doubt : {doubt_leak, doubt_missed_classes, doubt_baselines, doubt_few_rows,
                             doubt_probabilities, doubt_coverage, doubt_split}) {
      doubt(findings, doubts);
    }
  } else if (findings.model.task == TableTask::anomaly) {
    doubts.emplace_back(
        "No column says which rows are truly anomalies, so nothing shows how many of those the "
        "model finds. A flagged row is unusual, which need not mean that it is wrong.");
  }
  for (const Warning& warning : findings.evidence.warnings)
    doubts.push_back("Warning: " + findings.respell(warning.message));
  return doubts;
}

}  // namespace gramian::report
