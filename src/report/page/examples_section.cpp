#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "gramian/error.h"
#include "report/markup.h"
#include "report/page/column_cells.h"
#include "report/page/direction.h"
#include "report/page/example_choice.h"
#include "report/page/html.h"
#include "report/page/phrases.h"
#include "report/page/sections.h"

namespace gramian::report {
namespace {

constexpr std::size_t most_reasons = 6;
/// In log odds. A smaller adjustment moves no probability by much more than one point.
constexpr double least_adjustment = 0.05;

/// A value of the target, with the digits that the model's errors call for.
std::string target_text(const Findings& findings, double value, int fewest_digits = 4) {
  return amount_within(value, findings.score("MAE").value_or(0), fewest_digits);
}

/// The question that a row's bars answer, as a factor for each of an explanation's functions.
struct Contrast {
  std::vector<double> factors;
  std::string keys;  ///< As HTML.

  [[nodiscard]] double of(const std::function<double(std::size_t)>& value) const {
    double sum = 0;
    for (std::size_t f = 0; f < factors.size(); ++f) {
      if (factors[f] != 0) sum += factors[f] * value(f);
    }
    return sum;
  }
};

/// With many classes: the predicted one against the true one or, if it is right, the runner-up.
Contrast contrast_for(const Findings& findings, const Example& example) {
  if (findings.model.classes.size() <= 2) {
    const Direction direction(findings);
    return {{direction.sign}, direction.keys()};
  }
  const Evaluation& scored = findings.evidence.scored.value();
  const std::vector<std::string>& classes = findings.model.classes;
  // The model that was scored may lack some classes.
  const std::vector<std::string>& own = example.model.classes();
  const auto own_place = [&](std::size_t place) {
    return static_cast<std::size_t>(std::ranges::find(own, classes[place]) - own.begin());
  };
  const auto answer = static_cast<std::size_t>(scored.predicted.values[example.scored]);
  std::size_t rival = answer;
  double best = -1;
  for (std::size_t place = 0; place < classes.size(); ++place) {
    const double claim = scored.truth[example.scored] == static_cast<double>(place)
                             ? 2
                             : scored.predicted.probabilities(example.scored, place);
    if (place == answer || own_place(place) == own.size() || claim <= best) continue;
    rival = place;
    best = claim;
  }
  std::vector<double> factors(own.size());
  factors[own_place(answer)] = 1;
  factors[own_place(rival)] = -1;
  if (own.size() == 2) factors = {factors[1]};
  return {factors,
          html::keys({{html::down_colour, "pushes towards " + findings.class_name(rival)},
                      {html::up_colour, "pushes towards " + findings.class_name(answer)}})};
}

std::string outcome_text(const Findings& findings, const Example& example) {
  const std::optional<Evaluation>& scored = findings.evidence.scored;
  const TablePredictions& predicted = scored ? scored->predicted : findings.on_sample;
  const std::size_t row = example.scored;
  if (scored && findings.model.task == TableTask::regression) {
    std::string text = fmt::format("It is {}, and the model predicts {}",
                                   target_text(findings, scored->truth[row], 6),
                                   target_text(findings, predicted.values[row]));
    if (predicted.intervals.rows == 0) return text + ".";
    return fmt::format("{}, with the interval {} to {}.", text,
                       target_text(findings, predicted.intervals(row, 0)),
                       target_text(findings, predicted.intervals(row, 1)));
  }
  const auto answer = static_cast<std::size_t>(predicted.values[row]);
  std::string text =
      scored ? fmt::format("It is {}, and the model says {}",
                           findings.class_name(static_cast<std::size_t>(scored->truth[row])),
                           findings.class_name(answer))
             : "The model says " + findings.class_name(answer);
  if (findings.model.task == TableTask::classification) {
    text += ", with a probability of " + percent_text(predicted.probabilities(row, answer));
  } else if (!predicted.p_values.empty()) {
    text += ", with a p-value of " + amount_text(predicted.p_values[row], 2);
  }
  return text + ".";
}

/// Without this, bars that all point one way could seem to contradict the answer.
std::string starting_point(const Findings& findings, const Explanation& explanation) {
  const TableModelData& model = findings.model;
  const double base = explanation.base_values[0];
  if (model.task == TableTask::regression)
    return fmt::format("The bars start from {}.", target_text(findings, base));
  if (model.task == TableTask::anomaly)
    return fmt::format("The bars start from {}, and a row is flagged above 0.",
                       amount_text(base, 2));
  if (!findings.has_two_classes()) return "";
  // The explanation counts from the log odds of the threshold, which is for the sought class.
  const double threshold = model.threshold ? model.threshold->probability : 0.5;
  const double against = (1 - threshold) / threshold * std::exp(-Direction(findings).sign * base);
  return fmt::format("The bars start from {} for {}.", percent_text(1 / (1 + against)),
                     findings.class_name(findings.sought));
}

/// A text has a bar for each of its words.
std::string reasons_for(const Findings& findings, const Example& example) {
  const Explanation explanation =
      explain(example.model, example.row,
              {.background = &findings.influence.background, .seed = findings.evidence.seed},
              findings.context);
  const Contrast contrast = contrast_for(findings, example);
  struct Reason {
    double value;
    std::size_t feature;
    const WordValue* word;
  };
  std::vector<Reason> reasons;
  std::vector<bool> has_words(explanation.feature_names.size());
  for (const std::vector<WordValue>& words : explanation.words) {
    for (const WordValue& word : words) {
      has_words[word.feature] = true;
      reasons.push_back(
          {contrast.of([&](std::size_t f) { return word.values[f]; }), word.feature, &word});
    }
  }
  std::string quotes;
  for (std::size_t feature = 0; feature < has_words.size(); ++feature) {
    if (has_words[feature]) {
      const std::string cell = cell_in(findings, example.row, explanation.feature_names[feature]);
      quotes += html::paragraph(shorten(cell, 200), "quote");
      continue;
    }
    const auto value = [&](std::size_t f) { return explanation.values[f](0, feature); };
    reasons.push_back({contrast.of(value), feature, nullptr});
  }
  std::ranges::stable_sort(reasons, std::greater(),
                           [](const Reason& r) { return std::abs(r.value); });

  std::vector<html::Bar> bars;
  double rest = 0;
  for (const auto& [value, feature, word] : reasons) {
    if (bars.size() == most_reasons) {
      rest += value;
      continue;
    }
    const std::string& column = explanation.feature_names[feature];
    const std::string name = shorten_name(findings.column_name(column));
    const std::string label =
        word == nullptr    ? name + " = " + shorten_name(cell_in(findings, example.row, column))
        : word->column < 0 ? "words not in " + name
                           : in_quotes(word->word);
    bars.push_back({label, value, signed_text(value)});
  }
  if (reasons.size() > most_reasons) bars.push_back({"all the rest", rest, signed_text(rest)});
  std::string note = starting_point(findings, explanation);
  if (findings.model.task == TableTask::classification) {
    const double adjustment =
        contrast.of([&](std::size_t f) { return explanation.adjustments(0, f); });
    if (std::abs(adjustment) >= least_adjustment) {
      bars.push_back({"adjustment", adjustment, signed_text(adjustment)});
      note +=
          " The adjustment comes from turning scores into probabilities, and belongs to no column.";
    }
  }
  return quotes + html::bars(bars, true) + contrast.keys + html::paragraph(note);
}

std::string example_figure(const Findings& findings, const Example& example) {
  std::string page = html::paragraph(outcome_text(findings, example));
  try {
    if (findings.influence.is_known()) page += reasons_for(findings, example);
  } catch (const InputError& error) {
    page +=
        html::paragraph(fmt::format("It is not explained: {}.", findings.respell(error.what())));
  }
  return html::figure(fmt::format("{}: {}", example.title, example.place), page, "", "example");
}

std::vector<Example> unusual_examples(const Findings& findings) {
  const Evidence& evidence = findings.evidence;
  std::vector<Example> examples;
  for (auto& [title, row] : choose_unusual(findings.on_sample.anomaly_scores)) {
    examples.push_back(
        {std::move(title), place_text(evidence.sample, row, evidence.sample_rows[row]),
         evidence.sample.select(std::vector{static_cast<Index>(row)}), evidence.model, row});
  }
  return examples;
}

}  // namespace

std::string examples_section(const Findings& findings) {
  const Evidence& evidence = findings.evidence;
  const bool is_unlabelled = findings.model.task == TableTask::anomaly && !evidence.scored;
  std::string figures;
  for (const Example& example : is_unlabelled ? unusual_examples(findings) : evidence.examples)
    figures += example_figure(findings, example);
  if (figures.empty()) return "";
  std::string note;
  if (findings.influence.is_known())
    note = "The bars show what moved each answer away from that for a usual row. ";
  if (is_unlabelled && evidence.sample.size() < evidence.rows) {
    note += fmt::format("These are from a sample of {}. ", rows_text(evidence.sample.size()));
  } else if (!is_unlabelled && evidence.fit) {
    note += "These are held-out rows, and each is explained by the model that had not seen it. ";
  }
  if (!is_unlabelled) note += "A bad mistake may also be a wrong value in the table. ";
  if (evidence.sample.lines.empty()) note += "Rows are counted from 0.";
  return html::section("Some rows, explained", html::paragraph(note) + html::figures(figures));
}

}  // namespace gramian::report
