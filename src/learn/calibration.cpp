#include "learn/calibration.h"

#include <algorithm>
#include <cmath>

#include "learn/folds.h"
#include "learn/training_set.h"
#include "model/model_shape.h"
#include "model/probabilities.h"

namespace gramian {
namespace {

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

  struct Local {
    double value = 0;
    Sigmoid gradient;
    double aa = 1e-12;
    double ab = 0;
    double bb = 1e-12;
  };

  [[nodiscard]] Local at(Sigmoid s) const {
    Local local;
    for (std::size_t k = 0; k < signs_.size(); ++k) {
      const double target = signs_[k] > 0 ? (positive_ + 1) / (positive_ + 2) : 1 / (negative_ + 2);
      const double f = decisions_[k];
      const double exponent = s.a * f + s.b;
      const double p = platt_probability(f, s.a, s.b);
      const double w = weights_[k];
      local.value += w * (exponent >= 0 ? target * exponent - std::log(1 - p)
                                        : (target - 1) * exponent - std::log(p));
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

struct Fold {
  Task task;
  Restart start;
  std::vector<std::size_t> origin;  ///< Of each row, in the whole task.
  double kept_share = 1;            ///< Of the weight of the rows that the fold trains on.
};

/// Held-out rows stay in at a weight of zero, which gives their decision values for free. Rows well
/// clear of the margin are left out, since losing a fifth of the data hardly ever makes them count.
Fold make_fold(const Task& whole, const Machine& machine, std::span<const Index> held_out,
               bool classifier) {
  constexpr double well_clear = 1.5;
  std::vector<double> weights = whole.weights;
  for (const Index k : held_out) weights[k] = 0;
  const auto matters = [&](std::size_t k) {
    return !classifier || weights[k] == 0 || machine.coefficients[k] != 0 ||
           whole.targets[k] * machine.decisions[k] < well_clear;
  };
  // A class that would keep no row keeps them all, and so does a small task.
  double kept[2] = {};
  for (std::size_t k = 0; k < weights.size(); ++k)
    kept[whole.targets[k] > 0 ? 1 : 0] += matters(k) ? weights[k] : 0;
  Fold fold;
  double kept_weight = 0;
  double all_weight = 0;
  for (std::size_t k = 0; k < weights.size(); ++k) {
    all_weight += weights[k];
    if (!matters(k) && kept[whole.targets[k] > 0 ? 1 : 0] > 0 && weights.size() > 256) continue;
    kept_weight += weights[k];
    fold.origin.push_back(k);
    fold.task.rows.push_back(whole.rows[k]);
    fold.task.targets.push_back(whole.targets[k]);
    fold.task.weights.push_back(weights[k]);
    fold.start.coefficients.push_back(machine.restart.coefficients[k]);
    fold.start.kernel_sums.push_back(machine.restart.kernel_sums[k]);
  }
  fold.kept_share = kept_weight / all_weight;
  fold.start.drift = machine.restart.drift;
  return fold;
}

}  // namespace

std::vector<double> held_out_decisions(const Task& task, const Machine& machine,
                                       const Options& options, std::uint64_t seed, const Gram& gram,
                                       const Runtime& runtime) {
  const bool classifier = is_classifier(options.formulation);
  std::vector<std::vector<Index>> groups(classifier ? 2 : 1);
  for (std::size_t k = 0; k < task.rows.size(); ++k) {
    groups[classifier && task.targets[k] < 0 ? 1 : 0].push_back(static_cast<Index>(k));
  }
  if (groups.front().size() < 2 || groups.back().size() < 2) return {};
  const auto folds = deal_folds(groups, std::min<std::size_t>(5, task.rows.size()), seed);
  std::vector<double> decisions(task.rows.size());
  runtime.add_problems(folds.size());
  // Class pairs already run side by side, so only a task that is all the data adds folds to that.
  const bool alone = task.rows.size() == gram.rows().size();
  const std::size_t width = alone ? parallel_problems(2 * task.rows.size(), gram, runtime) : 1;
  runtime.for_each_job(folds.size(), width, [&](std::size_t fold) {
    const Fold part = make_fold(task, machine, folds[fold], classifier);
    Options loose = options;
    // These values only feed a fit of one or two numbers, whose sampling error is far larger.
    loose.tolerance = classifier ? std::max(options.tolerance, 0.1) : 20 * options.tolerance;
    if (options.formulation == Formulation::nu_svc) {
      loose.nu = std::min(options.nu / part.kept_share, largest_feasible_nu(part.task));
    }
    const Machine fitted = fit_machine(part.task, loose, part.start, gram, runtime);
    for (std::size_t k = 0; k < part.origin.size(); ++k) {
      if (part.task.weights[k] == 0) decisions[part.origin[k]] = fitted.decisions[k];
    }
    runtime.finish_problem();
  });
  return decisions;
}

Sigmoid fit_sigmoid(std::span<const double> decisions, std::span<const double> signs,
                    std::span<const double> weights) {
  const SigmoidLoss loss(decisions, signs, weights);
  Sigmoid best = loss.flat();
  SigmoidLoss::Local here = loss.at(best);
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
