#include <fmt/format.h>

#include <algorithm>

#include "report/markup.h"
#include "report/page/direction.h"
#include "report/page/effects.h"
#include "report/page/html.h"
#include "report/page/phrases.h"
#include "report/page/sections.h"

namespace gramian::report {
namespace {

constexpr std::size_t most_ranked_columns = 12;
constexpr std::size_t most_effects = 6;
/// The shape of a smaller effect is mostly noise.
constexpr double least_effect_share = 0.02;

std::string ranking_figure(const Findings& findings) {
  const Influence& influence = findings.influence;
  std::vector<html::Bar> bars;
  const std::size_t count = influence.order.size();
  const std::size_t shown = count <= most_ranked_columns + 1 ? count : most_ranked_columns;
  double rest = 0;
  for (std::size_t rank = 0; rank < influence.order.size(); ++rank) {
    const std::size_t feature = influence.order[rank];
    if (rank >= shown) {
      rest += influence.shares[feature];
      continue;
    }
    bars.push_back({shorten_name(findings.feature_name(feature)), influence.sizes[feature],
                    fmt::format("{} ({})", amount_text(influence.sizes[feature], 2),
                                percent_text(influence.shares[feature]))});
  }
  std::string caption =
      fmt::format("The mean size of each column’s effect on {}{}, and its share of the total.",
                  shorten_name(Direction(findings).unit),
                  influence.explanation.values.size() > 1 ? ", over all classes" : "");
  if (shown < influence.order.size()) {
    caption += fmt::format(" The other {} together: {}.",
                           count_text(influence.order.size() - shown), percent_text(rest));
  }
  return html::figure("Influence", html::bars(bars, false), caption, "whole ranking");
}

std::string effect_figure(const Findings& findings, std::size_t feature) {
  const ColumnSpec* column =
      findings.column_of(findings.influence.explanation.feature_names[feature]);
  const ColumnType type = column == nullptr ? ColumnType::number : column->type;
  if (type == ColumnType::category) return category_effect(findings, feature, *column);
  if (type == ColumnType::text || type == ColumnType::sequence)
    return word_effect(findings, feature);
  return number_effect(findings, feature);
}

}  // namespace

std::string columns_section(const Findings& findings) {
  constexpr std::string_view heading = "What drives the model";
  const Influence& influence = findings.influence;
  if (!influence.failure.empty()) {
    return html::section(heading,
                         html::paragraph(fmt::format("The model is not explained here: {}.",
                                                     findings.respell(influence.failure))));
  }
  if (!influence.is_known())
    return html::section(heading, html::paragraph("No column changes the model’s answers."));
  std::string page = html::paragraph(fmt::format(
      "A column’s effect in a row is how far it moves the answer from that for a usual row (its "
      "Shapley value). These are the effects in {}, against {}{}. They show what the model uses, "
      "and not what causes what.",
      rows_text(influence.rows.size()), rows_text(influence.background.size(), "usual"),
      influence.explanation.is_exact() ? "" : ", estimated by sampling"));
  if (influence.order.size() > 1) page += html::figures(ranking_figure(findings));

  std::string effects;
  for (std::size_t rank = 0; rank < std::min(influence.order.size(), most_effects); ++rank) {
    const std::size_t feature = influence.order[rank];
    if (rank == 0 || influence.shares[feature] >= least_effect_share)
      effects += effect_figure(findings, feature);
  }
  if (effects.empty()) return html::section(heading, page);
  const Direction direction(findings);
  std::string key =
      direction.up.empty()
          ? "An effect above zero makes a class more probable. A class’s score is the mean of its "
            "log odds against every class."
          : fmt::format(
                "An effect above zero pushes the answer {}, and one below "
                "zero pushes it {}.",
                direction.up, direction.down);
  if (direction.unit == "log odds") key += " An effect of 0.7 doubles the odds.";
  if (effects.find("<svg") != std::string::npos) key += " Dots are rows, and lines are trends.";
  return html::section(heading, page + html::subheading("The shape of each effect") +
                                    html::paragraph(key) + html::figures(effects));
}

}  // namespace gramian::report
