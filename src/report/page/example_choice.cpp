#include "report/page/example_choice.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>

#include "report/page/phrases.h"

namespace gramian::report {
namespace {

constexpr std::array ordinals = {"The ", "The second ", "The third "};

/// The rows, from the greatest key to the least.
template <class Key>
std::vector<std::size_t> ranked(std::size_t rows, const Key& key) {
  std::vector<std::size_t> order(rows);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), key);
  return order;
}

void add_once(std::string title, std::size_t row, std::vector<ChosenRow>& chosen) {
  if (std::ranges::find(chosen, row, &ChosenRow::row) == chosen.end())
    chosen.push_back({std::move(title), row});
}

std::vector<ChosenRow> choose_of_numbers(const Evaluation& scored) {
  const std::vector<double>& predicted = scored.predicted.values;
  const auto error = [&](std::size_t row) { return std::abs(scored.truth[row] - predicted[row]); };
  const std::vector<std::size_t> order = ranked(predicted.size(), error);
  std::vector<ChosenRow> chosen;
  for (std::size_t k = 0; k < std::min(ordinals.size(), order.size()) && error(order[k]) > 0; ++k)
    add_once(ordinals[k] + std::string("worst mistake"), order[k], chosen);
  add_once("An error of typical size", order[order.size() / 2], chosen);
  const auto by_height = ranked(predicted.size(), [&](std::size_t row) { return predicted[row]; });
  add_once("A high prediction", by_height[by_height.size() / 20], chosen);
  add_once("A low prediction", by_height[by_height.size() - 1 - by_height.size() / 20], chosen);
  return chosen;
}

std::vector<ChosenRow> choose_of_classes(const TableModel& model, const Evaluation& scored) {
  const TablePredictions& predicted = scored.predicted;
  const auto chance_of_truth = [&](std::size_t row) {
    const double truth = scored.truth[row];
    return truth < 0 ? 0 : predicted.probabilities(row, static_cast<std::size_t>(truth));
  };
  std::vector<std::size_t> right;
  std::vector<std::size_t> wrong;
  for (const std::size_t row : ranked(scored.truth.size(), chance_of_truth)) {
    // No column is to blame for a class that the model has never seen.
    if (scored.truth[row] < 0) continue;
    (scored.truth[row] == predicted.values[row] ? right : wrong).push_back(row);
  }
  std::vector<ChosenRow> chosen;
  for (std::size_t k = 0; k < std::min(ordinals.size(), wrong.size()); ++k)
    add_once(ordinals[k] + std::string("worst mistake"), wrong[wrong.size() - 1 - k], chosen);
  // The worst may all be of one class, and the reader should see both misses and false alarms.
  const auto is_worst_class = [&](std::size_t row) {
    return scored.truth[row] == scored.truth[wrong.back()];
  };
  const auto other_kind = std::find_if_not(wrong.rbegin(), wrong.rend(), is_worst_class);
  if (model.classes().size() == 2 && other_kind != wrong.rend() &&
      other_kind - wrong.rbegin() >= std::ssize(ordinals)) {
    chosen.back() = {"The worst mistake of the other kind", *other_kind};
  }
  if (right.empty()) return chosen;
  const auto is_other = [&](std::size_t row) {
    return scored.truth[row] != scored.truth[right[0]];
  };
  for (const auto row : {right.begin(), std::ranges::find_if(right, is_other)}) {
    if (row == right.end()) continue;
    const std::string& name = model.classes()[static_cast<std::size_t>(scored.truth[*row])];
    add_once("The surest right answer for " + in_quotes(name), *row, chosen);
  }
  add_once("The least sure right answer", right.back(), chosen);
  return chosen;
}

}  // namespace

std::vector<ChosenRow> choose_examples(const TableModel& model, const Evaluation& scored) {
  return model.task() == TableTask::regression ? choose_of_numbers(scored)
                                               : choose_of_classes(model, scored);
}

std::vector<ChosenRow> choose_unusual(const std::vector<double>& anomaly_scores) {
  const std::vector<std::size_t> order =
      ranked(anomaly_scores.size(), [&](std::size_t row) { return anomaly_scores[row]; });
  std::vector<ChosenRow> chosen;
  for (std::size_t k = 0; k < std::min<std::size_t>(5, order.size()); ++k)
    add_once(k == 0 ? "The most unusual row" : "The next most unusual row", order[k], chosen);
  add_once("A typical row", order[order.size() / 2], chosen);
  return chosen;
}

}  // namespace gramian::report
