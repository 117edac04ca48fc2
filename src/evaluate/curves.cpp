#include "evaluate/curves.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>

#include "evaluate/metrics.h"

namespace gramian {
namespace {

double share_or_nan(std::size_t count, std::size_t total) {
  return total == 0 ? std::nan("") : static_cast<double>(count) / static_cast<double>(total);
}

double margin_of_mean(const std::vector<double>& terms) {
  return 1.96 * moments_of(terms).deviation / std::sqrt(static_cast<double>(terms.size()));
}

}  // namespace

double Outcomes::precision() const { return share_or_nan(found, flagged()); }
double Outcomes::recall() const { return share_or_nan(found, members()); }
double Outcomes::false_alarm_rate() const {
  return share_or_nan(false_alarms, false_alarms + others);
}

std::vector<Outcomes> outcomes_by_class(std::span<const double> truth,
                                        std::span<const double> predicted, std::size_t classes) {
  std::vector<Outcomes> all(classes);
  for (std::size_t row = 0; row < truth.size(); ++row) {
    Outcomes& chosen = all[static_cast<std::size_t>(predicted[row])];
    if (truth[row] == predicted[row]) {
      ++chosen.found;
      continue;
    }
    ++chosen.false_alarms;
    if (truth[row] >= 0) ++all[static_cast<std::size_t>(truth[row])].missed;
  }
  for (Outcomes& one : all) one.others = truth.size() - one.members() - one.false_alarms;
  return all;
}

ThresholdCurve::ThresholdCurve(std::span<const double> truth, std::size_t positive,
                               std::span<const double> scores) {
  std::vector<std::size_t> order(truth.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(), [scores](std::size_t row) { return scores[row]; });
  const auto label = static_cast<double>(positive);
  const auto members = static_cast<std::size_t>(std::ranges::count(truth, label));
  steps_.push_back({.missed = members, .others = truth.size() - members});
  for (const std::size_t row : order) {
    if (thresholds_.empty() || thresholds_.back() != scores[row]) {
      thresholds_.push_back(scores[row]);
      steps_.push_back(steps_.back());
    }
    Outcomes& step = steps_.back();
    ++(truth[row] == label ? step.found : step.false_alarms);
    --(truth[row] == label ? step.missed : step.others);
  }
}

const Outcomes& ThresholdCurve::at(double threshold) const {
  const auto end = std::ranges::upper_bound(thresholds_, threshold, std::greater());
  return steps_[static_cast<std::size_t>(end - thresholds_.begin())];
}

double ThresholdCurve::average_precision() const {
  double sum = 0;
  for (std::size_t k = 1; k < steps_.size(); ++k)
    sum += (steps_[k].recall() - steps_[k - 1].recall()) * steps_[k].precision();
  return sum;
}

ShareRange wilson_range(std::size_t count, std::size_t total, double z) {
  if (total == 0) return {};
  const double share = share_or_nan(count, total);
  const auto rows = static_cast<double>(total);
  const double prior = z * z / rows;
  const double reach = z * std::sqrt((share * (1 - share) + prior / 4) / rows);
  return {count == 0 ? 0 : (share + prior / 2 - reach) / (1 + prior),
          count == total ? 1 : (share + prior / 2 + reach) / (1 + prior)};
}

std::vector<ReliabilityBin> reliability_bins(std::span<const double> probabilities,
                                             const std::vector<bool>& came_true) {
  constexpr std::size_t fewest_rows = 12;
  // Until the end, a bin's probability is the sum over its rows.
  std::array<ReliabilityBin, 10> tenths;
  for (std::size_t row = 0; row < probabilities.size(); ++row) {
    const auto place = static_cast<std::size_t>(probabilities[row] * tenths.size());
    ReliabilityBin& bin = tenths[std::min(place, tenths.size() - 1)];
    ++bin.rows;
    bin.probability += probabilities[row];
    if (came_true[row]) ++bin.came_true;
  }
  std::vector<ReliabilityBin> joined;
  std::size_t rows_left = probabilities.size();
  for (const ReliabilityBin& bin : tenths) {
    if (bin.rows == 0) continue;
    if (joined.empty() || std::min(joined.back().rows, rows_left) >= fewest_rows)
      joined.emplace_back();
    ReliabilityBin& last = joined.back();
    last = {last.rows + bin.rows, last.came_true + bin.came_true,
            last.probability + bin.probability};
    rows_left -= bin.rows;
  }
  for (ReliabilityBin& bin : joined) bin.probability /= static_cast<double>(bin.rows);
  return joined;
}

RegressionMargins regression_margins(std::span<const double> truth,
                                     std::span<const double> predicted) {
  std::vector<double> terms(truth.size());
  for (std::size_t k = 0; k < terms.size(); ++k) terms[k] = std::abs(truth[k] - predicted[k]);
  RegressionMargins margins = {margin_of_mean(terms), std::nan("")};
  const auto [mean, deviation] = moments_of(truth);
  if (deviation == 0) return margins;
  // 1 - R² is a ratio of two means, and these are its terms to first order.
  const double ratio = 1 - r_squared({truth, predicted}, deviation);
  for (std::size_t k = 0; k < terms.size(); ++k) {
    terms[k] =
        std::pow(terms[k] / deviation, 2) - ratio * std::pow((truth[k] - mean) / deviation, 2);
  }
  margins.r2 = margin_of_mean(terms);
  return margins;
}

}  // namespace gramian
