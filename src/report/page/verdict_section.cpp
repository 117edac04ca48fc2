#include <fmt/format.h>

#include "report/markup.h"
#include "report/page/html.h"
#include "report/page/phrases.h"
#include "report/page/sections.h"
#include "report/page/verdict.h"

namespace gramian::report {
namespace {

/// Where accuracy would give a false idea, these take its place.
std::vector<html::Card> cards_for_class(const Findings& findings, std::size_t place) {
  const Outcomes& own = findings.outcomes[place];
  const ThresholdCurve curve = findings.curve_of(place);
  const std::string name = findings.class_name(place);
  return {
      {percent_text(own.recall()), fmt::format("of the {} rows are found (recall)", name)},
      {percent_text(own.precision()), fmt::format("of its {} answers are right (precision)", name)},
      {score_text(curve.average_precision()),
       fmt::format("average precision; guessing gives {}",
                   score_text(curve.steps().back().precision()))},
      {score_text(findings.roc_area_of(place)), "ROC AUC; guessing gives 0.5"}};
}

std::vector<html::Card> cards_for_scores(const Findings& findings) {
  const bool is_regression = findings.model.task == TableTask::regression;
  const auto text = [is_regression](double score) {
    return is_regression ? score_text(score) : percent_text(score);
  };
  const std::string first = is_regression ? "R2" : "accuracy";
  std::vector<html::Card> cards;
  if (const auto mae = findings.score("MAE"))
    cards.push_back({amount_text(*mae, 3), "average error (MAE)"});
  if (const auto score = findings.score(first)) cards.push_back({text(*score), score_name(first)});
  for (const auto& [name, score] : findings.evidence.baselines)
    cards.push_back({text(score), fmt::format("{} of a {} model", score_name(first), name)});
  if (const auto auc = findings.score("ROC AUC")) {
    cards.push_back({score_text(*auc), "ROC AUC; guessing gives 0.5"});
  } else if (const auto balanced = findings.score("balanced accuracy")) {
    cards.push_back({percent_text(*balanced), "of a class is found, on average"});
  }
  return cards;
}

}  // namespace

std::string verdict_section(const Findings& findings) {
  std::string sentences;
  for (const std::string& sentence : verdict_of(findings))
    sentences += html::paragraph(sentence, sentences.empty() ? "headline" : "");
  std::string page = fmt::format("<div class=\"verdict\">\n{}</div>\n", sentences);
  if (const std::vector<std::string> doubts = doubts_about(findings); !doubts.empty()) {
    page += fmt::format("<div class=\"verdict doubts\">\n{}{}</div>\n",
                        html::subheading("What to distrust"), html::list(doubts));
  }
  if (!findings.evidence.scored) return page;
  const std::optional<std::size_t> place = leading_class(findings);
  page += html::cards(place ? cards_for_class(findings, *place) : cards_for_scores(findings));
  std::string note =
      findings.evidence.fit
          ? "Held-out rows were hidden from the model that was scored, so they stand for new rows. "
          : "";
  note += findings.evidence.is_weighted()
              ? "The scores, ROC AUC and coverage weigh the rows. Counts, curves, precision and "
                "recall take each row once."
              : "A likely range or a margin of error is a 95% confidence interval.";
  return page + html::paragraph(note);
}

}  // namespace gramian::report
