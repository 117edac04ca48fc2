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
/// Sets promise nothing for a single class, so only one that is so far below their level is named.
constexpr double least_coverage_gap = 0.2;

/// How a class's ROC AUC stands against the 0.5 of guessing. Nothing if it is not defined.
std::optional<Standing> standing_against_guessing(const Findings& findings, std::size_t place) {
  const double lead = findings.roc_area_of(place) - 0.5;
  if (std::isnan(lead)) return std::nullopt;
  if (lead <= 0) return Standing::no_better;
  // The variance of a guess's area is that of the Mann-Whitney test.
  const auto rows = static_cast<double>(findings.evidence.scored.value().truth.size());
  const auto members = static_cast<double>(findings.outcomes[place].members());
  const double variance = (rows + 1) / (12 * members * (rows - members));
  return lead <= 1.96 * std::sqrt(variance) ? Standing::within_margin : Standing::better;
}

/// Whether a share of some rows is below a level by more than chance explains.
bool falls_short(double share, double rows, double level) {
  const auto whole = [](double count) { return static_cast<std::size_t>(std::lround(count)); };
  return wilson_range(whole(share * std::round(rows)), whole(rows), errors_for_gap).high < level;
}

/// How many rows of equal weight the scored ones are worth, or those of one class.
double effective_rows(const Evidence& evidence, std::optional<std::size_t> place = {}) {
  const std::vector<double>& truth = evidence.scored.value().truth;
  const double largest = evidence.is_weighted() ? std::ranges::max(evidence.weights) : 1;
  double sum = 0;
  double squares = 0;
  for (std::size_t row = 0; row < truth.size(); ++row) {
    if (place && truth[row] != static_cast<double>(*place)) continue;
    const double weight = evidence.is_weighted() ? evidence.weights[row] / largest : 1;
    sum += weight;
    squares += weight * weight;
  }
  return squares > 0 ? sum * sum / squares : 0;
}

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
  std::vector<std::size_t> absent;
  std::vector<std::size_t> small;
  const std::size_t classes = findings.outcomes.size();
  for (std::size_t place = 0; place < classes; ++place) {
    const std::size_t members = findings.outcomes[place].members();
    if (members < few_class_rows) (members == 0 ? absent : small).push_back(place);
  }
  if (absent.size() > 1) {
    doubts.push_back(fmt::format(
        "{} of the {} classes are in none of the {}, so nothing says whether the model finds them.",
        absent.size(), classes, findings.scored_rows(rows)));
  } else if (!absent.empty()) {
    doubts.push_back(
        fmt::format("None of the {} is {}, so nothing says whether the model finds that class.",
                    findings.scored_rows(rows), findings.class_name(absent[0])));
  }
  // With few rows, all the figures have been called rough.
  if (small.empty() || rows < few_scored_rows) return;
  if (small.size() > 1) {
    doubts.push_back(
        fmt::format("{} {} classes have only 1 to {} each, so their own figures are rough.",
                    small.size() == classes ? "All" : count_text(small.size()) + " of the", classes,
                    findings.scored_rows(few_class_rows - 1)));
    return;
  }
  const std::size_t members = findings.outcomes[small[0]].members();
  doubts.push_back(fmt::format("Only {} {} {}, so the figures for that class are rough.",
                               findings.scored_rows(members), is_or_are(members),
                               findings.class_name(small[0])));
}

void doubt_missed_classes(const Findings& findings, Doubts& doubts) {
  std::vector<std::size_t> missed = mostly_missed(findings);
  const std::optional<std::size_t> leading = leading_class(findings);
  const bool leads_with_misses = leading && std::erase(missed, *leading) > 0;
  if (leads_with_misses && findings.has_two_classes()) {
    std::string text =
        fmt::format("Do not rely on it to find {} as it is.", findings.class_name(*leading));
    if (findings.model.task == TableTask::classification &&
        findings.roc_area_of(*leading) >= least_useful_area &&
        standing_against_guessing(findings, *leading) == Standing::better) {
      text += fmt::format(
          " A {} threshold for {} finds more, at the price of mistakes on the other class; see "
          "“Choosing a threshold”.",
          *leading == findings.sought ? "lower" : "higher", findings.class_name(findings.sought));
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

void doubt_ranking(const Findings& findings, Doubts& doubts) {
  const std::optional<std::size_t> place = leading_class(findings);
  if (!place) return;
  const Standing standing = standing_against_guessing(findings, *place).value_or(Standing::better);
  if (standing == Standing::better) return;
  doubts.push_back(
      fmt::format("It is {} better than guessing at telling {} from the other rows. Its ROC AUC is "
                  "{}, and guessing gives 0.5.",
                  standing == Standing::no_better ? "no" : "not clearly",
                  findings.class_name(*place), score_text(findings.roc_area_of(*place))));
}

void doubt_baselines(const Findings& findings, Doubts& doubts) {
  // Accuracy cannot tell models apart where most rows are of one class.
  if (findings.is_lopsided()) {
    doubt_ranking(findings, doubts);
    return;
  }
  const std::optional<Standing> constant = standing_against(findings, "constant");
  // The verdict has said so, unless it began with one class.
  if (constant == Standing::no_better && leading_class(findings))
    doubts.emplace_back("It is right no more often than always giving the same answer.");
  if (constant != Standing::better || findings.model.machine.kernel().name() == "linear") return;
  const std::string_view score = findings.model.task == TableTask::regression ? "R²" : "accuracy";
  const std::optional<Standing> linear = standing_against(findings, "linear");
  if (linear == Standing::no_better) {
    doubts.push_back(fmt::format(
        "By {} it is no better than a linear model, which is simpler to run and to explain.",
        score));
  } else if (linear == Standing::within_margin) {
    doubts.push_back(
        fmt::format("By {} its lead over a linear model is within the margin of error.", score));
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
  const Evidence& evidence = findings.evidence;
  const std::string_view by_weight = evidence.is_weighted() ? ", by weight" : "";
  const double coverage = value_named(scored.coverage, "coverage").value_or(1);
  if (falls_short(coverage, effective_rows(evidence), *level)) {
    doubts.push_back(
        fmt::format("Its {} {} hold the truth for only {} of the {}{}.", percent_text(*level),
                    findings.model.classes.empty() ? "intervals" : "sets of classes",
                    percent_text(coverage), findings.scored_rows(scored.truth.size()), by_weight));
  }
  std::vector<std::size_t> poor;
  for (std::size_t place = 0; place < scored.class_coverage.size(); ++place) {
    const double own = scored.class_coverage[place];
    if (own < *level - least_coverage_gap &&
        falls_short(own, effective_rows(evidence, place), *level))
      poor.push_back(place);
  }
  if (poor.empty()) return;
  const std::size_t worst =
      std::ranges::min(poor, {}, [&](std::size_t c) { return scored.class_coverage[c]; });
  const std::size_t members = findings.outcomes[worst].members();
  doubts.push_back(fmt::format(
      "Its {} sets of classes hold the truth for {} of the {} that {} {}{}. Their level is for all "
      "rows together, and not for each class.",
      percent_text(*level), percent_text(scored.class_coverage[worst]),
      findings.scored_rows(members), is_or_are(members), findings.class_name(worst), by_weight));
  if (const std::size_t more = poor.size() - 1; more > 0)
    doubts.back() +=
        fmt::format(" They also serve {} more class{} badly.", more, more == 1 ? "" : "es");
}

void doubt_split(const Findings& findings, Doubts& doubts) {
  const Evidence& evidence = findings.evidence;
  if (!evidence.fit) {
    doubts.emplace_back("If the model was trained on any of these rows, the scores flatter it.");
  } else if (!evidence.fit->plan.request.group_column.empty()) {
    doubts.emplace_back(
        "The margins of error treat the rows as independent. If the rows of a group are alike, the "
        "true margins are wider.");
  }
}

std::string later_rows_text(const Findings& findings, const std::string& time_column) {
  const bool is_detector = findings.model.task == TableTask::anomaly;
  std::string text = fmt::format(
      "The held-out rows are the latest by {}. Later rows may differ again, so {} guaranteed.",
      in_quotes(findings.column_name(time_column)),
      is_detector ? "the false-alarm rate is not" : "neither the scores nor the coverage is");
  const std::optional<CalibrationSummary> calibration = findings.evidence.model.calibration();
  if (!calibration || !calibration->measured_coverage) return text;
  const auto shown = [is_detector](double share) {
    return percent_text(is_detector ? 1 - share : share);
  };
  return text + fmt::format(" Set for {} on the earlier held-out rows, the {} was {} on the {}.",
                            shown(calibration->measured_level), is_detector ? "rate" : "coverage",
                            shown(*calibration->measured_coverage),
                            rows_text(calibration->measured_rows, "later"));
}

void doubt_time(const Findings& findings, Doubts& doubts) {
  const Evidence& evidence = findings.evidence;
  if (!evidence.fit || (!evidence.scored && !evidence.model.calibration())) return;
  if (const std::string& time = evidence.fit->plan.request.time_column; !time.empty()) {
    doubts.push_back(later_rows_text(findings, time));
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
      "predict later rows, {} gives a fairer {}.",
      findings.respell("--time " + quote_cell(dates->name)),
      evidence.scored ? "score" : "limit for flagging"));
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
  doubt_time(findings, doubts);
  for (const Warning& warning : findings.evidence.warnings)
    doubts.push_back("Warning: " + findings.respell(warning.message));
  return doubts;
}

}  // namespace gramian::report
