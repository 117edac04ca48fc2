#include "evaluate/error_scale.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <map>
#include <numeric>
#include <utility>

#include "data/arrays.h"
#include "data/row_storage.h"
#include "evaluate/metrics.h"
#include "gram/gram.h"

namespace gramian {
namespace {

constexpr std::size_t most_rows_for_a_scale = 6000;
constexpr std::size_t fewest_rows_for_a_curve = 10;
constexpr std::size_t rows_between_knots = 20;
constexpr std::size_t most_knot_intervals = 32;
constexpr int most_ramps = 20;
constexpr int sweeps_of_refitting = 3;
/// An error counts as at most so many times its expected size, so that a few cannot rule the fit.
constexpr double largest_error_ratio = 4;
/// No error counts as less than this share of the mean. Exact predictions would have no logarithm.
constexpr double least_error_share = 1e-3;
/// The square of the standard errors by which a ramp must help, on a feature that has a curve.
constexpr double evidence_for_a_ramp = 6;
/// Both sides of the prediction start with so many errors of the expected size.
constexpr double even_sided_errors = 20;
/// No factor is beyond the exponential of this, or below its inverse.
constexpr double largest_log_factor = 20;
/// A fit stays far below this, and a sum of such heights cannot overflow.
constexpr double largest_height = 1e6;

/// Where a value lies among knots.
struct KnotPlace {
  std::size_t knot = 0;
  double onward = 0;  ///< The share of the way to the next knot.

  KnotPlace(std::span<const double> knots, double value)
      : knot(static_cast<std::size_t>(std::upper_bound(knots.begin() + 1, knots.end() - 1, value) -
                                      knots.begin() - 1)),
        onward(std::clamp((value - knots[knot]) / (knots[knot + 1] - knots[knot]), 0.0, 1.0)) {}

  [[nodiscard]] double height(std::span<const double> heights) const {
    return heights[knot] + onward * (heights[knot + 1] - heights[knot]);
  }
};

/// A feature that may get a curve. Only the rows in which it is not 0 are listed, which keeps the
/// words of a text cheap.
struct ScaleFeature {
  std::size_t feature = 0;
  std::vector<double> knots = {};
  std::vector<std::pair<std::size_t, KnotPlace>> entries = {};
};

/// Quantiles of the values, and 0 if some rows have that.
std::vector<double> knots_for(std::vector<double> values, bool has_zeros) {
  std::ranges::sort(values);
  const std::size_t intervals =
      std::clamp(values.size() / rows_between_knots, std::size_t{1}, most_knot_intervals);
  const std::size_t outer = values.size() / 100;
  std::vector<double> knots(has_zeros ? 1 : 0);
  for (std::size_t k = 0; k <= intervals; ++k)
    knots.push_back(values[outer + k * (values.size() - 1 - 2 * outer) / intervals]);
  std::ranges::sort(knots);
  knots.erase(std::unique(knots.begin(), knots.end()), knots.end());
  return knots;
}

std::vector<ScaleFeature> scale_features(const Rows& rows, std::span<const double> predictions,
                                         std::span<const Index> chosen) {
  std::map<std::size_t, std::pair<std::vector<std::size_t>, std::vector<double>>> columns;
  for (std::size_t k = 0; k < chosen.size(); ++k) {
    const auto add = [&](std::size_t feature, double value) {
      auto& [places, values] = columns[feature];
      places.push_back(k);
      values.push_back(value);
    };
    rows.storage().for_each_nonzero(chosen[k], add);
    add(rows.columns(), predictions[chosen[k]]);
  }
  std::vector<ScaleFeature> features;
  for (const auto& [feature, column] : columns) {
    const auto& [places, values] = column;
    if (values.size() < fewest_rows_for_a_curve) continue;
    ScaleFeature own = {feature, knots_for(values, values.size() < chosen.size())};
    if (own.knots.size() < 2 || !std::isfinite(own.knots.back() - own.knots.front())) continue;
    for (std::size_t k = 0; k < values.size(); ++k)
      own.entries.emplace_back(places[k], KnotPlace(own.knots, values[k]));
    features.push_back(std::move(own));
  }
  return features;
}

/// A function that is 0 up to one knot, and rises evenly to 1 at a later one.
struct Ramp {
  std::size_t first = 0;
  std::size_t last = 0;
  double size = 0;  ///< The multiple of it that fits best.
  double gain = 0;  ///< The sum of squares that this explains.

  [[nodiscard]] double height(std::size_t knot) const {
    return static_cast<double>(std::clamp(knot, first, last) - first) /
           static_cast<double>(last - first);
  }
};

/// A row's height on a ramp mixes those of its two knots, so sums by knot serve every ramp.
struct KnotSums {
  double rows = 0;
  double surprise = 0;
  double mixing = 0;  ///< How far the rows up to the next knot lie from both.
};

/// Gradient boosting of the logarithm of the errors' size, under the gamma distribution's loss.
/// Each round adds the ramp that fits best, until none is better than chance would make it.
class ScaleBooster {
 public:
  /// The errors must have a mean size of about 1. A row is learnt from if its entry in `uses` is 1,
  /// and otherwise that is 0.
  ScaleBooster(const std::vector<ScaleFeature>& features, const std::vector<double>& errors,
               std::vector<double> uses)
      : features_(features),
        errors_(errors),
        uses_(std::move(uses)),
        count_(std::accumulate(uses_.begin(), uses_.end(), 0.0)),
        logs_(errors.size()),
        surprises_(errors.size()) {}

  ErrorScale run(const Runtime& runtime) {
    if (count_ == 0) return {};
    // The best of many useless features gains about twice the logarithm of their number.
    const double evidence_for_a_curve = 7 + 2 * std::log(static_cast<double>(features_.size() + 1));
    for (int round = 0; round < most_ramps; ++round) {
      runtime.check_stop();
      const double variance = update_surprises();
      Ramp best;
      const ScaleFeature* chosen = nullptr;
      for (const ScaleFeature& feature : features_) {
        const Ramp ramp = best_ramp(feature);
        const bool is_new = !curves_.contains(feature.feature);
        if (ramp.gain <= best.gain ||
            ramp.gain <= variance * (is_new ? evidence_for_a_curve : evidence_for_a_ramp)) {
          continue;
        }
        best = ramp;
        chosen = &feature;
      }
      if (chosen == nullptr) break;
      ramps_.emplace_back(chosen, best);
      add(*chosen, best);
      refit_ramps();
    }
    ErrorScale scale = {side_size(true), side_size(false)};
    for (const auto& [feature, curve] : curves_) scale.curves.push_back(curve);
    return scale;
  }

 private:
  [[nodiscard]] double ratio(std::size_t row) const {
    const double size = std::max(std::abs(errors_[row]), least_error_share);
    return std::min(size / std::exp(level_ + logs_[row]), largest_error_ratio);
  }

  /// Moves the common level so that the ratios have a mean near 1. Gives the surprises' variance.
  double update_surprises() {
    for (std::size_t row = 0; row < errors_.size(); ++row) surprises_[row] = ratio(row);
    const double mean =
        std::inner_product(uses_.begin(), uses_.end(), surprises_.begin(), 0.0) / count_;
    level_ += std::log(mean);
    double squares = 0;
    for (std::size_t row = 0; row < errors_.size(); ++row) {
      surprises_[row] = uses_[row] * (surprises_[row] / mean - 1);
      squares += surprises_[row] * surprises_[row];
    }
    return squares / count_;
  }

  [[nodiscard]] std::vector<KnotSums> sums_for(const ScaleFeature& feature) const {
    std::vector<KnotSums> sums(feature.knots.size());
    const auto count_in = [&sums](KnotPlace place, double rows, double surprise) {
      sums[place.knot].rows += rows * (1 - place.onward);
      sums[place.knot + 1].rows += rows * place.onward;
      sums[place.knot].surprise += surprise * (1 - place.onward);
      sums[place.knot + 1].surprise += surprise * place.onward;
      sums[place.knot].mixing += rows * place.onward * (1 - place.onward);
    };
    KnotSums listed;
    for (const auto& [row, place] : feature.entries) {
      count_in(place, uses_[row], surprises_[row]);
      listed.rows += uses_[row];
      listed.surprise += surprises_[row];
    }
    // The other rows are at 0, and all the surprises add up to nothing.
    count_in({feature.knots, 0}, count_ - listed.rows, -listed.surprise);
    return sums;
  }

  /// By least squares on the surprises.
  [[nodiscard]] Ramp fit_ramp(const std::vector<KnotSums>& sums, std::size_t first,
                              std::size_t last) const {
    Ramp ramp = {first, last};
    double sum = 0;
    double squares = 0;
    double product = 0;
    for (std::size_t knot = first; knot < sums.size(); ++knot) {
      const double height = ramp.height(knot);
      const double rise = ramp.height(knot + 1) - height;
      sum += sums[knot].rows * height;
      squares += sums[knot].rows * height * height - sums[knot].mixing * rise * rise;
      product += sums[knot].surprise * height;
    }
    const double spread = squares - sum * sum / count_;
    // A ramp that sets only a few rows apart would follow their luck.
    if (2 * spread < fewest_rows_for_a_curve) return ramp;
    ramp.size = product / spread;
    ramp.gain = product * ramp.size;
    return ramp;
  }

  [[nodiscard]] Ramp best_ramp(const ScaleFeature& feature) const {
    const std::vector<KnotSums> sums = sums_for(feature);
    Ramp best;
    for (std::size_t first = 0; first < sums.size(); ++first) {
      for (std::size_t last = first + 1; last < sums.size(); ++last) {
        const Ramp ramp = fit_ramp(sums, first, last);
        if (ramp.gain > best.gain) best = ramp;
      }
    }
    return best;
  }

  /// Fits the sizes of all the chosen ramps again. Otherwise each would stop short by as much as
  /// it takes to show that more is needed, and noisy rows would be covered too seldom.
  void refit_ramps() {
    for (int sweep = 0; sweep < sweeps_of_refitting; ++sweep) {
      for (const auto& [feature, ramp] : ramps_) {
        update_surprises();
        add(*feature, fit_ramp(sums_for(*feature), ramp.first, ramp.last));
      }
    }
  }

  void add(const ScaleFeature& feature, const Ramp& ramp) {
    const std::size_t knots = feature.knots.size();
    const ScaleCurve flat = {feature.feature, feature.knots, std::vector<double>(knots)};
    ScaleCurve& curve = curves_.try_emplace(feature.feature, flat).first->second;
    // The least-squares step holds only near the present fit.
    const double size = std::clamp(ramp.size, -1.0, 1.0);
    std::vector<double> heights(knots);
    for (std::size_t knot = 0; knot < knots; ++knot) {
      heights[knot] = size * ramp.height(knot);
      curve.heights[knot] += heights[knot];
    }
    std::vector<double> changes(logs_.size(), KnotPlace(feature.knots, 0).height(heights));
    for (const auto& [row, place] : feature.entries) changes[row] = place.height(heights);
    for (std::size_t row = 0; row < logs_.size(); ++row) logs_[row] += changes[row];
    level_ -= std::inner_product(uses_.begin(), uses_.end(), changes.begin(), 0.0) / count_;
  }

  [[nodiscard]] double side_size(bool above) const {
    double sum = even_sided_errors;
    double rows = even_sided_errors;
    for (std::size_t row = 0; row < errors_.size(); ++row) {
      if ((errors_[row] > 0) != above) continue;
      sum += uses_[row] * ratio(row);
      rows += uses_[row];
    }
    return std::exp(level_) * sum / rows;
  }

  const std::vector<ScaleFeature>& features_;
  const std::vector<double>& errors_;
  const std::vector<double> uses_;
  const double count_;
  double level_ = 0;
  std::vector<double> logs_;       ///< The sum of the curves, for each row.
  std::vector<double> surprises_;  ///< An error over its expected size, less 1.
  std::vector<std::pair<const ScaleFeature*, Ramp>> ramps_;
  std::map<std::size_t, ScaleCurve> curves_;
};

/// The geometric mean of scales whose curves for one feature have the same knots.
ErrorScale mean_scale(const std::vector<ErrorScale>& scales) {
  const double share = 1 / static_cast<double>(scales.size());
  ErrorScale mean;
  std::map<std::size_t, ScaleCurve> curves;
  for (const ErrorScale& scale : scales) {
    mean.above *= std::pow(scale.above, share);
    mean.below *= std::pow(scale.below, share);
    for (const ScaleCurve& curve : scale.curves) {
      const ScaleCurve flat = {curve.feature, curve.knots, std::vector<double>(curve.knots.size())};
      std::vector<double>& heights = curves.try_emplace(curve.feature, flat).first->second.heights;
      for (std::size_t k = 0; k < heights.size(); ++k) heights[k] += share * curve.heights[k];
    }
  }
  for (auto& [feature, curve] : curves) mean.curves.push_back(std::move(curve));
  return mean;
}

}  // namespace

std::vector<double> ErrorScale::factors(const Rows& rows,
                                        std::span<const double> predictions) const {
  std::vector<double> all(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    double sum = 0;
    for (const ScaleCurve& curve : curves) {
      const double value =
          curve.feature < rows.columns() ? rows.storage().at(row, curve.feature) : predictions[row];
      sum += KnotPlace(curve.knots, value).height(curve.heights);
    }
    all[row] = std::exp(std::clamp(sum, -largest_log_factor, largest_log_factor));
  }
  return all;
}

double ErrorScale::score(double error, double factor) const {
  return std::min(std::abs(error) / (error > 0 ? above : below) / factor,
                  std::numeric_limits<double>::max());
}

bool ErrorScale::is_valid(std::size_t features) const {
  const auto is_sound = [features](const ScaleCurve& curve) {
    return curve.feature <= features && curve.knots.size() >= 2 &&
           curve.heights.size() == curve.knots.size() && all_finite(curve.knots) &&
           std::isfinite(curve.knots.back() - curve.knots.front()) &&
           std::ranges::adjacent_find(curve.knots, std::greater_equal()) == curve.knots.end() &&
           std::ranges::all_of(curve.heights,
                               [](double h) { return std::abs(h) <= largest_height; });
  };
  return std::isfinite(above) && std::isfinite(below) && above > 0 && below > 0 &&
         std::ranges::all_of(curves, is_sound);
}

CrossFittedScale learn_error_scale(const Rows& rows, std::span<const double> predictions,
                                   std::span<const double> errors, std::span<const Index> folds,
                                   const Runtime& runtime) {
  const std::vector<Index> chosen = evenly_spaced(most_rows_for_a_scale, rows.size());
  const std::vector<ScaleFeature> features = scale_features(rows, predictions, chosen);
  std::vector<double> scaled;
  scaled.reserve(chosen.size());
  for (const Index row : chosen) scaled.push_back(std::abs(errors[row]));
  const double unit = std::max(moments_of(scaled).mean, std::numeric_limits<double>::min());
  for (std::size_t k = 0; k < chosen.size(); ++k) scaled[k] = errors[chosen[k]] / unit;

  std::vector<ErrorScale> scales(static_cast<std::size_t>(std::ranges::max(folds)) + 1);
  std::vector<double> scores(folds.size());
  runtime.for_each(scales.size(), [&](std::size_t fold) {
    const auto is_scored = [&](std::size_t row) {
      return row < folds.size() && std::cmp_equal(folds[row], fold);
    };
    std::vector<double> uses(chosen.size());
    for (std::size_t k = 0; k < chosen.size(); ++k) uses[k] = is_scored(chosen[k]) ? 0 : 1;
    ErrorScale& scale = scales[fold] = ScaleBooster(features, scaled, std::move(uses)).run(runtime);
    scale.above *= unit;
    scale.below *= unit;
    const std::vector<double> factors = scale.factors(rows, predictions);
    for (std::size_t row = 0; row < folds.size(); ++row) {
      if (is_scored(row)) scores[row] = scale.score(errors[row], factors[row]);
    }
  });
  return {mean_scale(scales), std::move(scores)};
}

}  // namespace gramian
