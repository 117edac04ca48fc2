// The effects of categories and of words, which have no axis to lie along.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "report/markup.h"
#include "report/page/column_cells.h"
#include "report/page/direction.h"
#include "report/page/effects.h"
#include "report/page/html.h"
#include "report/page/phrases.h"

namespace gramian::report {
namespace {

constexpr std::size_t most_categories = 10;
constexpr std::size_t most_words_each_way = 8;

/// The Shapley values of the rows that have one category or word.
struct LabelTotal {
  std::string label = {};
  std::size_t rows = 0;
  std::vector<double> sums = {};  ///< For each function.

  void add(const std::string& own_label, const std::vector<double>& values) {
    label = own_label;
    ++rows;
    sums.resize(values.size());
    for (std::size_t f = 0; f < values.size(); ++f) sums[f] += values[f];
  }
  /// The only function, or the class that it speaks for most.
  [[nodiscard]] std::size_t function() const {
    return static_cast<std::size_t>(std::ranges::max_element(sums) - sums.begin());
  }
  [[nodiscard]] double sum() const { return sums[function()]; }
};

std::vector<LabelTotal> totals_in(const std::map<std::string, LabelTotal>& by_label) {
  std::vector<LabelTotal> totals;
  totals.reserve(by_label.size());
  for (const auto& [label, total] : by_label) totals.push_back(total);
  return totals;
}

std::string label_figure(const Findings& findings, std::size_t feature,
                         const std::vector<LabelTotal>& totals, const std::string& caption) {
  const Explanation& explanation = findings.influence.explanation;
  const Direction direction(findings);
  const bool has_one = explanation.values.size() == 1;
  std::vector<html::Bar> bars;
  for (const LabelTotal& total : totals) {
    const double mean = direction.sign * total.sum() / static_cast<double>(total.rows);
    std::string label = fmt::format("{} ({})", shorten_name(total.label), count_text(total.rows));
    if (!has_one) label += " → " + shorten_name(explanation.function_names[total.function()]);
    bars.push_back({label, mean, signed_text(mean)});
  }
  std::ranges::stable_sort(bars, std::greater(), &html::Bar::value);
  return html::figure(
      findings.feature_name(feature), html::bars(bars, true) + (has_one ? direction.keys() : ""),
      fmt::format(
          "{}Each bar is the mean effect {}, over the number of rows in brackets.", caption,
          has_one ? "on " + shorten_name(direction.unit) : "on the class that it favours most"),
      "effect");
}

}  // namespace

std::string category_effect(const Findings& findings, std::size_t feature,
                            const ColumnSpec& column) {
  const std::vector<std::string> labels = categories_in(findings, findings.influence.rows, column);
  std::map<std::string, LabelTotal> by_label;
  for (std::size_t row = 0; row < labels.size(); ++row) {
    std::vector<double> values;
    for (const Matrix& own : findings.influence.explanation.values)
      values.push_back(own(row, feature));
    by_label[labels[row]].add(labels[row], values);
  }
  std::vector<LabelTotal> totals = totals_in(by_label);
  std::ranges::stable_sort(totals, std::greater(), &LabelTotal::rows);
  if (totals.size() <= most_categories) return label_figure(findings, feature, totals, "");
  totals.resize(most_categories);
  return label_figure(findings, feature, totals,
                      fmt::format("The {} commonest categories. ", most_categories));
}

std::string word_effect(const Findings& findings, std::size_t feature) {
  std::map<std::string, LabelTotal> by_word;
  for (const std::vector<WordValue>& words : findings.influence.explanation.words) {
    for (const WordValue& word : words) {
      if (word.feature == feature && word.column >= 0)
        by_word[word.word].add(word.word, word.values);
    }
  }
  std::vector<LabelTotal> totals = totals_in(by_word);
  // The sum alone would favour words such as "the", and the mean those that were seen once.
  std::ranges::stable_sort(totals, std::greater(), [](const LabelTotal& total) {
    return total.sum() / std::sqrt(static_cast<double>(total.rows));
  });
  if (totals.empty()) return "";
  if (totals.size() > 2 * most_words_each_way) {
    // With many classes, each word is shown for the class that it favours, so none is negative.
    const bool is_signed = totals[0].sums.size() == 1;
    const auto cut = totals.begin() + (is_signed ? 1 : 2) * most_words_each_way;
    totals.erase(cut, totals.end() - (is_signed ? most_words_each_way : 0));
  }
  return label_figure(findings, feature, totals, "The words that matter most. ");
}

}  // namespace gramian::report
