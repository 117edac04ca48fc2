#include "evaluate/metrics.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>

#include "data/arrays.h"
#include "data/row_storage.h"

namespace gramian {
namespace {

constexpr double undefined = std::numeric_limits<double>::quiet_NaN();
/// A row's loss stops here, so that one row of an unknown class leaves the mean finite.
constexpr double least_probability = 1e-15;

double weight_of(const Comparison& rows, std::size_t row) {
  return rows.weights.empty() ? 1 : rows.weights[row];
}

/// The weighted mean of term(0) to term(count - 1).
template <class Term>
double weighted_mean(std::size_t count, std::span<const double> weights, const Term& term) {
  // The terms are scaled down by a power of two, so that no sum of them overflows.
  constexpr double scale = 0x1p-32;
  double sum = 0;
  for (std::size_t k = 0; k < count; ++k)
    sum += term(k) * scale * (weights.empty() ? 1 : weights[k]);
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  return sum / (weights.empty() ? static_cast<double>(count) : total) / scale;
}

/// The terms are scaled by the largest, which keeps their squares in range.
template <class Term>
double root_mean_square(std::size_t count, std::span<const double> weights, const Term& term) {
  double largest = std::numeric_limits<double>::min();
  for (std::size_t k = 0; k < count; ++k) largest = std::max(largest, std::abs(term(k)));
  const auto square = [&](std::size_t k) { return std::pow(term(k) / largest, 2); };
  return largest * std::sqrt(weighted_mean(count, weights, square));
}

double root_mean_square_error(const Comparison& rows) {
  return root_mean_square(rows.truth.size(), rows.weights,
                          [&](std::size_t k) { return rows.truth[k] - rows.predicted[k]; });
}

double mean_absolute_error(const Comparison& rows) {
  return weighted_mean(rows.truth.size(), rows.weights,
                       [&](std::size_t k) { return std::abs(rows.truth[k] - rows.predicted[k]); });
}

double r_squared_or_nan(const Comparison& rows) {
  const double deviation = moments_of(rows.truth, rows.weights).deviation;
  return deviation > 0 ? r_squared(rows, deviation) : undefined;
}

/// The mean of each class's recall, or F1, over the classes for which it is defined. The unknown
/// classes count as one more, which is never found.
double mean_over_classes(const Comparison& rows, bool f1) {
  const std::size_t classes = rows.probabilities->columns;
  std::vector<double> right(classes + 1), actual(classes + 1), chosen(classes + 1);
  for (std::size_t k = 0; k < rows.truth.size(); ++k) {
    const std::size_t truth = rows.truth[k] < 0 ? classes : static_cast<std::size_t>(rows.truth[k]);
    const double weight = weight_of(rows, k);
    actual[truth] += weight;
    chosen[static_cast<std::size_t>(rows.predicted[k])] += weight;
    if (rows.truth[k] == rows.predicted[k]) right[truth] += weight;
  }
  double sum = 0, count = 0;
  for (std::size_t c = 0; c <= classes; ++c) {
    const double size = f1 ? (actual[c] + chosen[c]) / 2 : actual[c];
    if (size == 0) continue;
    sum += right[c] / size;
    ++count;
  }
  return sum / count;
}

double log_loss(const Comparison& rows) {
  return weighted_mean(rows.truth.size(), rows.weights, [&](std::size_t k) {
    const double truth = rows.truth[k];
    const double given = truth < 0 ? 0 : (*rows.probabilities)(k, static_cast<std::size_t>(truth));
    return -std::log(std::max(given, least_probability));
  });
}

/// The chance that a row of the second class outranks one of the first, with ties as a half.
double roc_area(const Comparison& rows) {
  if (rows.probabilities->columns != 2) return undefined;
  std::map<double, std::array<double, 2>> weights_by_probability;
  for (std::size_t k = 0; k < rows.truth.size(); ++k) {
    if (rows.truth[k] < 0) continue;
    weights_by_probability[(*rows.probabilities)(k, 1)][rows.truth[k] > 0 ? 1 : 0] +=
        weight_of(rows, k);
  }
  double wins = 0, first = 0, second = 0;
  for (const auto& [probability, tied] : weights_by_probability) {
    wins += tied[1] * (first + tied[0] / 2);
    first += tied[0];
    second += tied[1];
  }
  const double pairs = first * second;
  return pairs > 0 ? wins / pairs : undefined;
}

}  // namespace

std::vector<Metric> metrics_for(bool classes) {
  if (!classes) {
    return {{MetricKind::r2, "R2", r_squared_or_nan},
            {MetricKind::rmse, "RMSE", root_mean_square_error, true},
            {MetricKind::mae, "MAE", mean_absolute_error, true}};
  }
  return {{MetricKind::accuracy, "accuracy", accuracy},
          {MetricKind::balanced_accuracy, "balanced accuracy",
           [](const Comparison& rows) { return mean_over_classes(rows, false); }},
          {MetricKind::f1, "macro F1",
           [](const Comparison& rows) { return mean_over_classes(rows, true); }},
          {MetricKind::log_loss, "log loss", log_loss, true},
          {MetricKind::auc, "ROC AUC", roc_area}};
}

Lead lead_of(const Metric& metric, const Comparison& leader, const Comparison& rival,
             std::span<const Index> blocks) {
  const auto lead_without = [&](Index block) {
    std::vector<double> weights(blocks.size());
    for (std::size_t k = 0; k < blocks.size(); ++k)
      weights[k] = blocks[k] == block ? 0 : weight_of(leader, k);
    const auto score = [&](Comparison rows) {
      rows.weights = weights;
      return metric.score(rows);
    };
    return (metric.is_loss ? -1 : 1) * (score(leader) - score(rival));
  };
  std::vector<double> leads;
  const Index last = std::ranges::max(blocks);
  for (Index block = 0; last > 0 && block <= last; ++block) {
    if (const double lead = lead_without(block); !std::isnan(lead)) leads.push_back(lead);
  }
  if (leads.empty()) return {lead_without(-1)};
  return {lead_without(-1),
          moments_of(leads).deviation * std::sqrt(static_cast<double>(leads.size() - 1))};
}

double accuracy(const Comparison& rows) {
  return weighted_mean(rows.truth.size(), rows.weights, [&](std::size_t k) {
    return rows.truth[k] == rows.predicted[k] ? 1.0 : 0.0;
  });
}

double r_squared(const Comparison& rows, double deviation) {
  const double error = root_mean_square_error(rows);
  if (deviation == 0) return error == 0 ? 1 : 0;
  return 1 - std::pow(error / deviation, 2);
}

Matrix confusion_matrix(const Comparison& rows) {
  Matrix counts = zeros(rows.probabilities->columns, rows.probabilities->columns);
  for (std::size_t k = 0; k < rows.truth.size(); ++k) {
    if (rows.truth[k] < 0) continue;
    ++counts(static_cast<std::size_t>(rows.truth[k]), static_cast<std::size_t>(rows.predicted[k]));
  }
  return counts;
}

std::vector<double> class_shares(std::span<const double> labels, std::span<const double> weights,
                                 std::size_t classes) {
  std::vector<double> shares(classes);
  for (std::size_t k = 0; k < labels.size(); ++k)
    shares[static_cast<std::size_t>(labels[k])] += weights.empty() ? 1 : weights[k];
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) share /= total;
  return shares;
}

CentralRange central_range(std::vector<double> values) {
  std::ranges::sort(values);
  const std::size_t tail = values.size() < 10 ? 0 : std::max<std::size_t>(1, values.size() / 40);
  return {values[tail], values[values.size() - 1 - tail]};
}

Moments moments_of(std::span<const double> values, std::span<const double> weights) {
  // Measured from one of the values, so that equal values have no deviation at all.
  const auto heaviest = weights.empty() ? 0 : std::ranges::max_element(weights) - weights.begin();
  const double origin = values[heaviest];
  const double shift =
      weighted_mean(values.size(), weights, [&](std::size_t k) { return values[k] - origin; });
  return {origin + shift, root_mean_square(values.size(), weights, [&](std::size_t k) {
            return values[k] - origin - shift;
          })};
}

double weighted_median(std::span<const double> values, std::span<const double> weights) {
  if (weights.empty()) return median_of({values.begin(), values.end()});
  std::vector<Index> order = all_indices(values.size());
  std::ranges::stable_sort(order, {}, [values](Index k) { return values[k]; });
  double to_go = 0;
  for (const double weight : weights) to_go += weight / 2;
  for (const Index k : order) {
    to_go -= weights[k];
    if (to_go < 0) return values[k];
  }
  return values[order.back()];
}

}  // namespace gramian
