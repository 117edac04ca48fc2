#include "evaluate/calibration.h"

#include <algorithm>
#include <cmath>

#include "data/arrays.h"
#include "model/logistic_model.h"
#include "model/model_shape.h"

namespace gramian {
namespace {

/// For x in [0, 1]. Most rows are nearly certain, and for them a short series is exact.
double log_one_plus(double x) {
  if (x > 1e-3) return std::log(1 + x);
  return x * (1 - x * (1.0 / 2 - x * (1.0 / 3 - x * (1.0 / 4))));
}

/// The cross-entropy of a sigmoid against Platt's smoothed targets.
class SigmoidLoss {
 public:
  SigmoidLoss(std::span<const double> decisions, std::span<const double> signs,
              std::span<const double> weights)
      : decisions_(decisions), signs_(signs), weights_(weights) {
    for (std::size_t k = 0; k < signs.size(); ++k)
      (signs[k] > 0 ? positive_ : negative_) += weights[k];
  }

  /// The best sigmoid that ignores the decision value.
  [[nodiscard]] Sigmoid flat() const { return {0, std::log((negative_ + 1) / (positive_ + 1))}; }

  /// The best sigmoid if every row lay on its own side of the margin, at a decision value of ±1.
  [[nodiscard]] Sigmoid steep() const {
    const double up = std::log(positive_ + 1);
    const double down = std::log(negative_ + 1);
    return {-(up + down) / 2, (down - up) / 2};
  }

  struct Local {
    double value = 0;
    Sigmoid gradient;
    double aa = 1e-12;
    double ab = 0;
    double bb = 1e-12;
  };

  [[nodiscard]] Local at(Sigmoid s) const {
    const double targets[2] = {1 / (negative_ + 2), (positive_ + 1) / (positive_ + 2)};
    Local local;
    for (std::size_t k = 0; k < signs_.size(); ++k) {
      const double target = targets[signs_[k] > 0 ? 1 : 0];
      const double f = decisions_[k];
      const double exponent = s.a * f + s.b;
      const double odds = std::exp(-std::abs(exponent));
      const double p = (exponent >= 0 ? odds : 1) / (1 + odds);
      const double w = weights_[k];
      local.value += w * (target * exponent - std::min(exponent, 0.0) + log_one_plus(odds));
      local.gradient.a += w * f * (target - p);
      local.gradient.b += w * (target - p);
      const double curvature = w * p * (1 - p);
      local.aa += f * f * curvature;
      local.ab += f * curvature;
      local.bb += curvature;
    }
    return local;
  }

 private:
  std::span<const double> decisions_;
  std::span<const double> signs_;
  std::span<const double> weights_;
  double positive_ = 0;
  double negative_ = 0;
};

}  // namespace

Sigmoid fit_sigmoid(std::span<const double> decisions, std::span<const double> signs,
                    std::span<const double> weights) {
  const SigmoidLoss loss(decisions, signs, weights);
  Sigmoid best = loss.flat();
  SigmoidLoss::Local here = loss.at(best);
  // From the flat start, well separated classes take a step for each unit of slope.
  if (const SigmoidLoss::Local there = loss.at(loss.steep()); there.value < here.value) {
    best = loss.steep();
    here = there;
  }
  for (int iteration = 0; iteration < 100; ++iteration) {
    const Sigmoid g = here.gradient;
    const double determinant = here.aa * here.bb - here.ab * here.ab;
    const Sigmoid direction = {(here.ab * g.b - here.bb * g.a) / determinant,
                               (here.ab * g.a - here.aa * g.b) / determinant};
    const double slope = g.a * direction.a + g.b * direction.b;
    if (!(slope < -1e-12 * here.value)) break;
    bool improved = false;
    for (int halvings = 0; halvings < 34 && !improved; ++halvings) {
      const double step = std::ldexp(1.0, -halvings);
      const Sigmoid trial = {best.a + step * direction.a, best.b + step * direction.b};
      const SigmoidLoss::Local there = loss.at(trial);
      improved = there.value < here.value + 1e-4 * step * slope;
      if (!improved) continue;
      best = trial;
      here = there;
    }
    if (!improved) break;
  }
  return best.a < 0 ? best : loss.flat();
}

std::vector<Sigmoid> fit_pair_sigmoids(const Predictor& classifier, const Matrix& decisions,
                                       std::span<const double> truth,
                                       std::span<const double> weights) {
  const auto decision = [&](std::size_t row, ClassPair pair) {
    return classifier.pair_decision(row_of(decisions, row), pair);
  };
  return fit_pair_sigmoids(classifier.classes.size(), decision, truth, weights);
}

std::vector<Sigmoid> fit_pair_sigmoids(std::size_t classes, const PairDecision& decision,
                                       std::span<const double> truth,
                                       std::span<const double> weights) {
  std::vector<std::vector<std::size_t>> members(classes);
  for (std::size_t row = 0; row < truth.size(); ++row) {
    members[static_cast<std::size_t>(truth[row])].push_back(row);
  }
  std::vector<Sigmoid> sigmoids;
  for (const ClassPair pair : class_pairs(members.size())) {
    std::vector<double> values, signs, pair_weights;
    for (const std::size_t side : {pair.first, pair.second}) {
      for (const std::size_t row : members[side]) {
        values.push_back(decision(row, pair));
        pair_weights.push_back(weights.empty() ? 1 : weights[row]);
      }
      signs.resize(values.size(), side == pair.first ? 1 : -1);
    }
    sigmoids.push_back(fit_sigmoid(values, signs, pair_weights));
  }
  return sigmoids;
}

Matrix fit_softmax(const Matrix& scores, std::span<const double> truth,
                   std::span<const double> weights) {
  // As in Platt's fit, the targets are smoothed, so that t is finite though no row is wrong.
  const double doubt = 1 / static_cast<double>(scores.rows + 2);
  double factor = 0, too_small = 0, too_large = HUGE_VAL;
  for (int iteration = 0;; ++iteration) {
    Matrix scaled = scores;
    for (double& score : scaled.values) score *= factor;
    Matrix probabilities = logistic_probabilities(scaled);
    double slope = 0, curvature = 0;
    for (std::size_t row = 0; row < scores.rows; ++row) {
      const double right = scores(row, static_cast<std::size_t>(truth[row]));
      double mean = 0, square = 0, sum = 0;
      for (std::size_t c = 0; c < scores.columns; ++c) {
        const double excess = scores(row, c) - right;
        mean += probabilities(row, c) * excess;
        square += probabilities(row, c) * excess * excess;
        sum += excess;
      }
      const double weight = weights.empty() ? 1 : weights[row];
      slope += weight * (mean - doubt * sum / static_cast<double>(scores.columns));
      curvature += weight * (square - mean * mean);
    }
    (slope < 0 ? too_small : too_large) = factor;
    double next = factor - slope / curvature;
    if (!(next > too_small && next < too_large)) next = (too_small + too_large) / 2;
    if (iteration == 30 || !std::isfinite(next) || std::abs(next - factor) <= 1e-2 * factor)
      return probabilities;
    factor = next;
  }
}

double laplace_scale(std::span<const double> predictions, std::span<const double> targets,
                     std::span<const double> weights) {
  const auto mean_error_within = [&](double limit) {
    double sum = 0;
    double weight = 0;
    for (std::size_t k = 0; k < targets.size(); ++k) {
      const double error = std::abs(predictions[k] - targets[k]);
      if (error > limit) continue;
      sum += weights[k] * error;
      weight += weights[k];
    }
    return sum / weight;
  };
  return mean_error_within(5 * std::sqrt(2.0) * mean_error_within(HUGE_VAL));
}

std::vector<double> density_marks(std::vector<double> decisions) {
  constexpr std::size_t half = density_mark_count / 2;
  std::sort(decisions.begin(), decisions.end());
  const auto outliers = static_cast<std::size_t>(
      std::lower_bound(decisions.begin(), decisions.end(), 0.0) - decisions.begin());
  const std::size_t inliers = decisions.size() - outliers;
  if (outliers < half || inliers < half) return {};
  const auto edge = [&](std::size_t i) {
    if (i == half) return 0.0;
    return decisions[i < half ? i * outliers / half : outliers - 1 + (i - half) * inliers / half];
  };
  std::vector<double> marks(density_mark_count);
  for (std::size_t i = 0; i < marks.size(); ++i) marks[i] = (edge(i) + edge(i + 1)) / 2;
  return marks;
}

}  // namespace gramian
