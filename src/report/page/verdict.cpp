#include "report/page/verdict.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "report/markup.h"
#include "report/model_text.h"
#include "report/page/phrases.h"

namespace gramian::report {
namespace {

using Sentences = std::vector<std::string>;

std::size_t right_rows(const Findings& findings) {
  std::size_t right = 0;
  for (const Outcomes& one : findings.outcomes) right += one.found;
  return right;
}

/// The margin is taken on the logarithm of 1 - R², so that the range cannot pass 1.
std::string r2_range_text(double r2, double margin) {
  const double factor = std::exp(margin / (1 - r2));
  if (!std::isfinite(factor)) return "";
  return fmt::format(" On new rows like these, it is likely to be between {} and {}.",
                     score_text(1 - (1 - r2) * factor), score_text(1 - (1 - r2) / factor));
}

void tell_of_class(const Findings& findings, std::size_t place, Sentences& sentences) {
  const Outcomes& own = findings.outcomes[place];
  const std::string name = findings.class_name(place);
  sentences.push_back(own.missed > own.found
                          ? fmt::format("The model {}.", misses_text(findings, place))
                          : fmt::format("The model finds {} of the {} that {} {}, and misses {}.",
                                        count_text(own.found), findings.scored_rows(own.members()),
                                        is_or_are(own.members()), name,
                                        own.missed == 0 ? "none" : count_text(own.missed)));
  sentences.push_back(fmt::format(
      "So it finds {} of them; on new rows like these, that is likely to be {}. {}",
      percent_text(own.recall()), range_text(own.found, own.members()),
      own.flagged() == 0
          ? fmt::format("It calls none of the {} {}.",
                        findings.scored_rows(findings.evidence.scored.value().truth.size()), name)
          : fmt::format("Of the {} that it calls {}, {} really {}.", rows_text(own.flagged()), name,
                        count_text(own.found), is_or_are(own.found))));
}

std::string accuracy_baselines(const Findings& findings) {
  const auto constant = value_named(findings.evidence.baselines, "constant");
  const auto linear = value_named(findings.evidence.baselines, "linear");
  if (!constant) return "";
  return fmt::format(
      "{} is right for {}{}.",
      findings.model.task == TableTask::anomaly ? "Calling every row normal"
                                                : "Always answering with the commonest class",
      percent_text(*constant), linear ? ", and a linear model for " + percent_text(*linear) : "");
}

Sentences verdict_on_classes(const Findings& findings) {
  const std::size_t rows = findings.evidence.scored.value().truth.size();
  const std::size_t right = right_rows(findings);
  const bool is_weighted = findings.evidence.is_weighted();
  const std::string accuracy = percent_text(findings.score("accuracy").value_or(0));
  const std::string scored = findings.scored_rows(rows) + (is_weighted ? ", by weight" : "");
  Sentences sentences;
  if (const auto place = leading_class(findings)) {
    tell_of_class(findings, *place, sentences);
    sentences.push_back(fmt::format(
        "{}The model is right for {} of all {}. {}",
        findings.is_lopsided() ? "Accuracy says little here, since most rows are of one class. "
                               : "",
        accuracy, scored, accuracy_baselines(findings)));
    return sentences;
  }
  const auto standing = standing_against(findings, "constant").value_or(Standing::better);
  if (standing != Standing::better) {
    sentences.push_back(fmt::format(
        "The model is {} than always giving the same answer.",
        standing == Standing::no_better ? "right no more often" : "not clearly better"));
  }
  sentences.push_back(fmt::format("The model is right for {} of {}.", accuracy, scored));
  sentences.push_back((is_weighted
                           ? ""
                           : fmt::format("On new rows like these, that is likely to be {}. ",
                                         range_text(right, rows))) +
                      accuracy_baselines(findings));
  if (findings.has_two_classes() && findings.outcomes[findings.sought].found > 0) {
    const Outcomes& own = findings.outcomes[findings.sought];
    sentences.push_back(
        fmt::format("It finds {} of the {} that {} {}, and wrongly gives that answer for {}.",
                    count_text(own.found), rows_text(own.members()), is_or_are(own.members()),
                    findings.class_name(findings.sought),
                    own.false_alarms == 0 ? "no other row" : rows_text(own.false_alarms, "other")));
  }
  return sentences;
}

Sentences verdict_on_numbers(const Findings& findings) {
  const Evidence& evidence = findings.evidence;
  const Evaluation& scored = evidence.scored.value();
  const RegressionMargins margins = regression_margins(scored.truth, scored.predicted.values);
  const bool has_margins = !evidence.is_weighted() && scored.truth.size() > 1;
  Sentences sentences;
  const auto standing = standing_against(findings, "constant").value_or(Standing::better);
  if (standing != Standing::better) {
    sentences.push_back(fmt::format("The model is {} better than always predicting the mean.",
                                    standing == Standing::no_better ? "no" : "not clearly"));
  }
  sentences.push_back(fmt::format("On {}, the predictions of {} are off by {} on average{}.",
                                  findings.scored_rows(scored.truth.size()),
                                  in_quotes(findings.target_name()),
                                  amount_text(findings.score("MAE").value_or(0), 3),
                                  evidence.is_weighted() ? ", by weight" : ""));
  std::string more = has_margins ? fmt::format("The margin of error of that figure is {}. ",
                                               amount_text(margins.mae, 2))
                                 : "";
  if (const auto r2 = findings.score("R2")) {
    more += fmt::format("The model’s R² is {}, where 1 is perfect.{}", score_text(*r2),
                        has_margins ? r2_range_text(*r2, margins.r2) : "");
    if (const auto constant = value_named(evidence.baselines, "constant")) {
      const auto linear = value_named(evidence.baselines, "linear");
      more += fmt::format(" Always predicting the mean scores {}{}.", score_text(*constant),
                          linear ? ", and a linear model " + score_text(*linear) : "");
    }
  }
  sentences.push_back(more);
  if (const auto width = value_named(scored.coverage, "mean_width")) {
    sentences.push_back(fmt::format(
        "Each prediction has an interval that is meant to hold the true value 9 times in 10. Those "
        "are {} wide on average.",
        amount_text(*width, 3)));
  }
  return sentences;
}

Sentences verdict_on_unlabelled(const Findings& findings) {
  const Evidence& evidence = findings.evidence;
  const std::vector<double>& flags = findings.on_sample.values;
  const auto flagged = static_cast<std::size_t>(std::ranges::count(flags, 1.0));
  const std::string rows = fmt::format("the {} that it was {}", rows_text(evidence.rows),
                                       evidence.was_fitted_on_all() ? "fitted on" : "given");
  Sentences sentences = {fmt::format(
      "The model flags {} of {}{}, which is {}.", count_text(flagged),
      flags.size() < evidence.rows ? fmt::format("a sample of {} of ", count_text(flags.size()))
                                   : "",
      rows, share_text(flagged, flags.size()))};
  const std::optional<CalibrationSummary> calibration = evidence.model.calibration();
  if (calibration && calibration->false_alarm_rate) {
    const double rate = *calibration->false_alarm_rate;
    sentences.push_back(fmt::format(
        "It is set to flag about {} of new rows that are like those it was fitted on. That many "
        "flags are to be expected even if nothing is wrong.",
        percent_text(rate)));
    if (const auto nu = value_named(findings.model.parameters, "nu"); nu && rate > *nu * (1 + 1e-9))
      sentences.back() +=
          fmt::format(" There were too few rows to set it to {}.", percent_text(*nu));
    if (evidence.fit) sentences.back() += " The rows of its own fit tend to be flagged less often.";
  }
  return sentences;
}

/// Such as "The columns that move its answers most are “a” (40% of the influence) and “b” (12%)."
std::string main_columns_text(const Findings& findings) {
  const Influence& influence = findings.influence;
  if (!influence.is_known() || influence.order.size() < 2) return "";
  const auto named = [&](std::size_t rank, std::string_view unit) {
    const std::size_t feature = influence.order[rank];
    return fmt::format("{} ({}{})", in_quotes(findings.feature_name(feature)),
                       percent_text(influence.shares[feature]), unit);
  };
  return fmt::format("The columns that move its answers most are {} and {}.",
                     named(0, " of the influence"), named(1, ""));
}

}  // namespace

std::vector<std::size_t> mostly_missed(const Findings& findings) {
  const std::vector<Outcomes>& outcomes = findings.outcomes;
  std::vector<std::size_t> places;
  for (std::size_t place = 0; place < outcomes.size(); ++place) {
    if (outcomes[place].missed > outcomes[place].found) places.push_back(place);
  }
  std::ranges::stable_sort(places, std::greater(),
                           [&](std::size_t c) { return outcomes[c].missed; });
  return places;
}

std::optional<std::size_t> leading_class(const Findings& findings) {
  const std::vector<Outcomes>& outcomes = findings.outcomes;
  if (outcomes.empty()) return std::nullopt;
  const bool is_anomaly = findings.model.task == TableTask::anomaly;
  if (is_anomaly && outcomes[1].members() > 0) return 1;
  const std::vector<std::size_t> missed = mostly_missed(findings);
  if (!missed.empty() && (findings.has_two_classes() || findings.is_lopsided())) return missed[0];
  if (!findings.is_lopsided()) return std::nullopt;
  // Of the rare classes, the one that fares worst.
  std::optional<std::size_t> worst;
  for (std::size_t place = 0; place < outcomes.size(); ++place) {
    const Outcomes& own = outcomes[place];
    if (own.members() == 0 || own.members() > own.false_alarms + own.others) continue;
    if (!worst || own.recall() < outcomes[*worst].recall()) worst = place;
  }
  return worst;
}

std::optional<Standing> standing_against(const Findings& findings, std::string_view baseline) {
  const auto own = findings.score(findings.model.task == TableTask::regression ? "R2" : "accuracy");
  const auto other = value_named(findings.evidence.baselines, baseline);
  if (!own || !other) return std::nullopt;
  // Two shares of the same rows may be summed in different orders.
  if (*own <= *other + 1e-12) return Standing::no_better;
  const double error = value_named(findings.evidence.lead_errors, baseline).value_or(0);
  return *own - *other <= 1.96 * error ? Standing::within_margin : Standing::better;
}

std::string misses_text(const Findings& findings, std::size_t place) {
  const Outcomes& own = findings.outcomes[place];
  const std::string count = own.found > 0     ? count_text(own.missed) + " of the"
                            : own.missed == 1 ? "the"
                                              : "all";
  return fmt::format("misses {} {} that {} {}", count, findings.scored_rows(own.members()),
                     is_or_are(own.members()), findings.class_name(place));
}

std::vector<std::string> verdict_of(const Findings& findings) {
  const TableTask task = findings.model.task;
  Sentences sentences;
  if (findings.evidence.scored) {
    sentences =
        task == TableTask::regression ? verdict_on_numbers(findings) : verdict_on_classes(findings);
  } else if (task == TableTask::anomaly) {
    sentences = verdict_on_unlabelled(findings);
  } else {
    sentences = {"No rows were held out, so nothing says how good the model is."};
  }
  sentences.push_back(main_columns_text(findings));
  return sentences;
}

}  // namespace gramian::report
