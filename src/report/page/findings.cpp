#include "report/page/findings.h"

#include <algorithm>

#include "evaluate/metrics.h"
#include "report/markup.h"
#include "report/model_text.h"
#include "report/page/phrases.h"

namespace gramian::report {

Findings::Findings(const Evidence& given, const ReportWording& spelling, const Context& resources)
    : evidence(given),
      model(given.model.data()),
      wording(spelling),
      context(resources),
      on_sample(given.model.predict(given.sample, resources)),
      influence(measure_influence(given, on_sample, resources)) {
  if (evidence.scored && !model.classes.empty()) {
    outcomes = outcomes_by_class(evidence.scored->truth, evidence.scored->predicted.values,
                                 model.classes.size());
  }
  if (model.threshold) {
    sought = model.threshold->positive;
  } else if (model.task == TableTask::classification && outcomes.size() == 2) {
    sought = 3 * outcomes[0].members() < 2 * outcomes[1].members() ? 0 : 1;
    const auto is_missed = [this](std::size_t c) { return outcomes[c].missed > outcomes[c].found; };
    if (is_missed(1 - sought) && !is_missed(sought)) sought = 1 - sought;
  }
}

bool Findings::is_lopsided() const {
  return std::ranges::any_of(outcomes, [this](const Outcomes& one) {
    return 5 * one.members() >= 4 * evidence.scored->truth.size();
  });
}

std::optional<double> Findings::score(std::string_view name) const {
  return value_named(evidence.scored.value().scores, name);
}

ThresholdCurve Findings::curve_of(std::size_t place) const {
  const Evaluation& scored = evidence.scored.value();
  std::vector<double> scores(scored.truth.size());
  for (std::size_t row = 0; row < scores.size(); ++row)
    scores[row] = scored.predicted.probabilities(row, place);
  return {scored.truth, place, scores};
}

double Findings::roc_area_of(std::size_t place) const {
  const Evaluation& scored = evidence.scored.value();
  std::vector<double> sides = scored.truth;
  Matrix probabilities = {sides.size(), 2, std::vector<double>(2 * sides.size())};
  for (std::size_t row = 0; row < sides.size(); ++row) {
    if (sides[row] >= 0) sides[row] = sides[row] == static_cast<double>(place) ? 1 : 0;
    probabilities(row, 1) = scored.predicted.probabilities(row, place);
  }
  const std::vector<Metric> metrics = metrics_for(true);
  return std::ranges::find(metrics, MetricKind::auc, &Metric::kind)
      ->score({sides, sides, evidence.weights, &probabilities});
}

std::vector<ReliabilityBin> Findings::reliability() const {
  const Evaluation& scored = evidence.scored.value();
  std::vector<double> probabilities;
  std::vector<bool> came_true;
  for (std::size_t row = 0; row < scored.truth.size(); ++row) {
    const std::size_t place =
        has_two_classes() ? sought : static_cast<std::size_t>(scored.predicted.values[row]);
    probabilities.push_back(scored.predicted.probabilities(row, place));
    came_true.push_back(scored.truth[row] == static_cast<double>(place));
  }
  return reliability_bins(probabilities, came_true);
}

bool Findings::is_covered(std::size_t row) const {
  const Evaluation& scored = evidence.scored.value();
  const double truth = scored.truth[row];
  if (model.task != TableTask::regression)
    return truth >= 0 && scored.predicted.sets(row, static_cast<std::size_t>(truth)) != 0;
  const Matrix& intervals = scored.predicted.intervals;
  return intervals(row, 0) <= truth && truth <= intervals(row, 1);
}

std::string Findings::scored_rows(std::size_t count) const {
  return rows_text(count, evidence.fit ? "held-out" : "scored");
}

std::string Findings::class_name(std::size_t place) const {
  return in_quotes(model.classes[place]);
}

std::string Findings::column_name(const std::string& column) const {
  return shown_name(wording.names, column);
}

std::string Findings::feature_name(std::size_t feature) const {
  return column_name(influence.explanation.feature_names[feature]);
}

std::string Findings::respell(const std::string& message) const {
  return wording.respell ? wording.respell(message) : message;
}

const ColumnSpec* Findings::column_of(const std::string& feature) const {
  const auto found = std::ranges::find(model.encoder.columns, feature, &ColumnSpec::name);
  return found == model.encoder.columns.end() ? nullptr : &*found;
}

}  // namespace gramian::report
