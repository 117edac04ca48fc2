#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "data/row_storage.h"
#include "report/markup.h"
#include "report/page/class_charts.h"
#include "report/page/html.h"
#include "report/page/phrases.h"
#include "report/page/sections.h"

namespace gramian::report {
namespace {

constexpr std::size_t most_open_classes = 12;
constexpr std::size_t most_listed_mistakes = 8;

std::string class_figure(const Findings& findings) {
  const std::vector<Outcomes>& outcomes = findings.outcomes;
  std::vector<Index> order = all_indices(outcomes.size());
  const bool has_many = order.size() > most_open_classes;
  if (has_many) {
    std::ranges::stable_sort(order, std::less(), [&outcomes](Index c) {
      return outcomes[c].members() == 0 ? 2 : outcomes[c].recall();
    });
  }
  const std::vector<double>& coverage = findings.evidence.scored.value().class_coverage;
  std::vector<html::Row> open;
  std::vector<html::Row> rest;
  for (const Index place : order) {
    const Outcomes& own = outcomes[place];
    html::Row row = {{shorten_name(findings.model.classes[place]), count_text(own.members()),
                      count_text(own.found), percent_text(own.recall()),
                      percent_text(own.precision())}};
    if (!coverage.empty()) row.cells.push_back(percent_text(coverage[place]));
    (has_many && open.size() >= most_open_classes - 2 ? rest : open).push_back(row);
  }
  std::vector<std::string> headings = {"class", "rows", "found", "recall", "precision"};
  if (!coverage.empty()) headings.emplace_back("in set");
  std::string page = html::table(headings, open, "numbers classes");
  if (has_many) {
    page += html::folded(fmt::format("The other {} classes", rest.size()),
                         html::table(headings, rest, "numbers classes"));
  }
  // It takes the room that the figures beside it leave.
  const bool has_two_beside = !findings.has_two_classes() && order.size() <= most_narrow_classes;
  return html::figure(
      "Recall and precision", page,
      fmt::format("Recall is the share of a class’s rows that the model finds. Precision is the "
                  "share that are right, of the rows that it gives that class.{}{}",
                  coverage.empty()
                      ? ""
                      : " “In set” is the share of its rows whose 90% set of classes holds it.",
                  has_many ? " The classes with the lowest recall come first." : ""),
      has_two_beside ? "" : "double");
}

std::string mistakes_figure(const Findings& findings) {
  const Matrix& confusion = findings.evidence.scored.value().confusion;
  const std::vector<std::string>& classes = findings.model.classes;
  std::vector<html::Bar> bars;
  for (std::size_t truth = 0; truth < classes.size(); ++truth) {
    for (std::size_t answer = 0; answer < classes.size(); ++answer) {
      const double rows = confusion(truth, answer);
      if (truth == answer || rows == 0) continue;
      bars.push_back(
          {fmt::format("{} → {}", shorten_name(classes[truth]), shorten_name(classes[answer])),
           rows, count_text(static_cast<std::size_t>(rows))});
    }
  }
  if (bars.empty()) return "";
  std::ranges::stable_sort(bars, std::greater(), &html::Bar::value);
  bars.resize(std::min(bars.size(), most_listed_mistakes));
  return html::figure("The commonest mistakes", html::bars(bars, false),
                      "The true class, the one that it is taken for, and how often.");
}

std::string sets_text(const Findings& findings) {
  const Evaluation& scored = findings.evidence.scored.value();
  const auto coverage = value_named(scored.coverage, "coverage");
  const auto size = value_named(scored.coverage, "mean_set_size");
  if (!coverage || !size) return "";
  return fmt::format(
      "The model can also give a set of classes that is meant to hold the true one 9 times in 10. "
      "On these rows, {}the sets have {:.2f} classes on average, and hold the true one for {}{}.{}",
      findings.evidence.fit ? "which also calibrated them, " : "", *size, percent_text(*coverage),
      findings.evidence.is_weighted() ? ", by weight" : "",
      *size < 1 ? " A set is empty where no class is probable enough." : "");
}

}  // namespace

std::string class_section(const Findings& findings) {
  if (findings.outcomes.empty()) return "";
  std::string figures = class_figure(findings);
  if (!findings.has_two_classes()) figures += mistakes_figure(findings);
  figures += confusion_figure(findings) + curve_figures(findings);
  // An anomaly's probabilities only rank the rows.
  if (findings.model.task == TableTask::classification) figures += calibration_figure(findings);
  return html::section("How well each class is found",
                       html::figures(figures) + html::paragraph(sets_text(findings)));
}

}  // namespace gramian::report
