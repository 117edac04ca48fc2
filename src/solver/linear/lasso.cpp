#include "solver/linear/lasso.h"

#include <utility>

#include "base/random.h"
#include "data/arrays.h"
#include "solver/linear/linear_policy.h"

namespace gramian {
namespace {

/// The quadratic model, as columns of the rows.
class ColumnModel {
 public:
  ColumnModel(const LassoColumns& columns, std::vector<double> pulls, const Runtime& runtime)
      : columns_(columns), runtime_(runtime), pulls_(std::move(pulls)), changes_(columns.height()) {
    for (std::size_t f = 0; f < pulls_.size(); ++f) curvatures_.push_back(columns.squared_norm(f));
  }

  [[nodiscard]] double curvature(std::size_t f) const { return curvatures_[f]; }
  [[nodiscard]] double pull(std::size_t f) { return pulls_[f] - dot(f, changes_); }
  void move(std::size_t f, double step) { columns_.add(f, step, changes_.data()); }
  /// How many values have been multiplied and added back.
  [[nodiscard]] double values_read() const { return values_read_; }

  /// Descent crawls where features are alike. While no weight changes its sign the problem is a
  /// linear system, so the weights in use take a step by conjugate gradients. Returns the gain.
  double accelerate(std::vector<double>& weights) {
    std::vector<std::size_t> used;
    std::vector<double> slopes;
    for (std::size_t f = 0; f < weights.size(); ++f) {
      if (weights[f] == 0) continue;
      used.push_back(f);
      slopes.push_back(pull(f) - std::copysign(1.0, weights[f]));
    }
    const std::vector<double> direction = conjugate_direction(used, slopes, weights);
    std::vector<double> steps(used.size());
    constexpr int most_shortenings = 4;
    for (int shortenings = 0; shortenings < most_shortenings; ++shortenings) {
      for (std::size_t a = 0; a < used.size(); ++a) {
        const double weight = weights[used[a]];
        steps[a] = std::ldexp(direction[a], -2 * shortenings);
        if (weight * (weight + steps[a]) < 0) steps[a] = -weight;
      }
      const std::vector<double> image = image_of(used, steps);
      const double gain = dot_of(slopes.data(), steps.data(), used.size()) -
                          dot_of(image.data(), image.data(), image.size()) / 2;
      if (!(gain > 0)) continue;
      for (std::size_t a = 0; a < used.size(); ++a) weights[used[a]] += steps[a];
      add_multiple(1, image.data(), image.size(), changes_.data());
      return gain;
    }
    return 0;
  }

 private:
  double dot(std::size_t f, const std::vector<double>& vector) {
    values_read_ += static_cast<double>(columns_.stored_values(f));
    return columns_.dot(f, vector.data());
  }

  [[nodiscard]] std::vector<double> image_of(std::span<const std::size_t> used,
                                             std::span<const double> steps) const {
    std::vector<double> image(changes_.size());
    for (std::size_t a = 0; a < used.size(); ++a) columns_.add(used[a], steps[a], image.data());
    return image;
  }

  std::vector<double> conjugate_direction(std::span<const std::size_t> used,
                                          std::vector<double> residual,
                                          std::span<const double> weights) {
    std::vector<double> solution(used.size());
    std::vector<double> search(used.size());
    double size = 0;
    double target = 0;
    for (int step = 0; step < linear_policy::most_lasso_conjugate_steps; ++step) {
      runtime_.check_stop();
      const double before = std::exchange(size, 0);
      for (std::size_t a = 0; a < used.size(); ++a)
        size += residual[a] * residual[a] / curvatures_[used[a]];
      if (step == 0) target = size * std::pow(linear_policy::conjugate_reduction, 2);
      if (!(size > target)) break;
      for (std::size_t a = 0; a < used.size(); ++a) {
        search[a] = residual[a] / curvatures_[used[a]] + (step > 0 ? size / before * search[a] : 0);
      }
      const std::vector<double> image = image_of(used, search);
      const double length = size / dot_of(image.data(), image.data(), image.size());
      double crossed = 0;
      for (std::size_t a = 0; a < used.size(); ++a) {
        solution[a] += length * search[a];
        residual[a] -= length * dot(used[a], image);
        crossed += weights[used[a]] * (weights[used[a]] + solution[a]) < 0 ? 1 : 0;
      }
      if (crossed > linear_policy::most_crossing_share * static_cast<double>(used.size())) break;
    }
    return solution;
  }

  const LassoColumns& columns_;
  const Runtime& runtime_;
  std::vector<double> pulls_;  ///< At the start.
  std::vector<double> curvatures_;
  std::vector<double> changes_;  ///< Of each row's scaled value, since the start.
  double values_read_ = 0;
};

/// The quadratic model, as its matrix.
class MatrixModel {
 public:
  MatrixModel(const SquareMatrix& moments, std::span<const Index> features,
              std::vector<double> pulls, const Runtime& runtime)
      : runtime_(runtime),
        matrix_(zeros(features.size(), features.size())),
        pulls_(std::move(pulls)) {
    for (std::size_t f = 0; f < features.size(); ++f) {
      for (std::size_t g = f; g < features.size(); ++g)
        matrix_(f, g) = matrix_(g, f) = 2 * moments.row(features[f])[features[g]];
    }
  }

  [[nodiscard]] double curvature(std::size_t f) const { return matrix_(f, f); }
  [[nodiscard]] double pull(std::size_t f) const { return pulls_[f]; }

  void move(std::size_t f, double step) {
    add_multiple(-step, &matrix_(f, 0), pulls_.size(), pulls_.data());
    work_ += static_cast<double>(pulls_.size()) + linear_policy::row_overhead;
  }

  /// Descent crawls where features are alike. So whenever it has cost as much as a factorisation,
  /// the weights in use take exact steps, each as far as the first weight that reaches zero.
  /// Returns the gain.
  double accelerate(std::vector<double>& weights) {
    if (work_ < SquareMatrix::factor_work(static_cast<double>(weights.size()))) return 0;
    const std::vector<double> weights_before = weights;
    const std::vector<double> pulls_before = pulls_;
    constexpr int most_exact_steps = 4;
    for (int step = 0; step < most_exact_steps && take_exact_step(weights);) ++step;
    work_ = 0;
    double gain = 0;
    for (std::size_t f = 0; f < weights.size(); ++f) {
      const double slope =
          (pulls_[f] + pulls_before[f]) / 2 - std::copysign(1.0, weights_before[f]);
      gain += slope * (weights[f] - weights_before[f]);
    }
    return gain;
  }

 private:
  /// Returns whether a weight reached zero.
  bool take_exact_step(std::vector<double>& weights) {
    std::vector<std::size_t> used;
    std::vector<double> slopes;
    for (std::size_t f = 0; f < weights.size(); ++f) {
      if (weights[f] == 0) continue;
      used.push_back(f);
      slopes.push_back(pulls_[f] - std::copysign(1.0, weights[f]));
    }
    // With this much more on the diagonal, equal features give a long step and not an endless one.
    constexpr double ridge = 1e-12;
    SquareMatrix factor(used.size());
    for (std::size_t a = 0; a < used.size(); ++a) {
      for (std::size_t b = a; b < used.size(); ++b) factor.row(a)[b] = matrix_(used[a], used[b]);
      factor.row(a)[a] *= 1 + ridge;
    }
    factor.factorise(runtime_);
    factor.solve(slopes);
    if (!all_finite(slopes)) return false;
    double length = 1;
    std::size_t blocked = used.size();
    for (std::size_t a = 0; a < used.size(); ++a) {
      const double reach = -weights[used[a]] / slopes[a];
      if (!(reach > 0 && reach < length)) continue;
      length = reach;
      blocked = a;
    }
    for (std::size_t a = 0; a < used.size(); ++a) {
      const double step = a == blocked ? -weights[used[a]] : length * slopes[a];
      weights[used[a]] += step;
      move(used[a], step);
    }
    return blocked < used.size();
  }

  const Runtime& runtime_;
  Matrix matrix_;
  std::vector<double> pulls_;
  double work_ = 0;  ///< Since the last exact step.
};

/// How far a weight's pull is from the slope of the penalty.
double lasso_violation(double weight, double pull) {
  return weight == 0 ? std::abs(pull) - 1 : std::abs(pull - std::copysign(1.0, weight));
}

struct Sweep {
  double worst = 0;  ///< The largest violation that it met.
  double gain = 0;   ///< At most what it gained.
};

template <class Model>
Sweep sweep_over(Model& model, std::span<const Index> order, std::vector<double>& weights) {
  Sweep sweep;
  for (const Index f : order) {
    const double pull = model.pull(f);
    const double violation = lasso_violation(weights[f], pull);
    if (violation <= 0) continue;
    sweep.worst = std::max(sweep.worst, violation);
    // A feature that no curved row has is left with just its penalty, and so goes to zero.
    const double curvature = model.curvature(f);
    const double drawn = pull + curvature * weights[f];
    const double best = curvature > 0 ? (drawn - std::clamp(drawn, -1.0, 1.0)) / curvature : 0;
    const double step = best - std::exchange(weights[f], best);
    model.move(f, step);
    sweep.gain += curvature * step * step / 2;
  }
  return sweep;
}

/// Stops once no violation is above `target`, or a cycle adds less than that share to the gain.
template <class Model>
void descend_on(Model& model, double target, double least_gain_share, std::vector<double>& weights,
                std::mt19937_64& random, const Runtime& runtime) {
  std::vector<Index> order = all_indices(weights.size());
  double total = 0;
  for (int cycle = 0; cycle < linear_policy::most_lasso_cycles; ++cycle) {
    double gain = 0;
    for (int count = 0; count < linear_policy::sweeps_per_lasso_cycle; ++count) {
      runtime.check_stop();
      shuffle(order, random);
      const Sweep sweep = sweep_over(model, order, weights);
      if (!(sweep.worst > target)) return;
      gain += sweep.gain;
    }
    if (gain < least_gain_share * total) return;
    total += gain + model.accelerate(weights);
  }
}

}  // namespace

std::vector<double> Lasso::step(std::span<const Index> curved, std::span<const Index> features,
                                std::span<const double> weights, std::span<const double> pulls) {
  const FeatureTable& rows = problem_.rows;
  std::vector<double> own_weights;
  std::vector<double> own_pulls;
  double worst = 0;
  for (const Index j : features) {
    own_weights.push_back(weights[j]);
    own_pulls.push_back(pulls[j]);
    worst = std::max(worst, lasso_violation(weights[j], pulls[j]));
  }
  const double target = linear_policy::lasso_reduction * worst;
  const double pass = static_cast<double>(curved.size()) * rows.row_work();
  const double moment_work = static_cast<double>(curved.size()) * RowMoments::row_work(rows) +
                             SquareMatrix::factor_work(static_cast<double>(features.size()));
  uses_moments_ |= rows.width() <= linear_policy::widest_hessian &&
                   moment_work < column_work_ + linear_policy::usual_lasso_passes * pass;
  if (uses_moments_) {
    MatrixModel model(moments_.of(curved, runtime_), features, std::move(own_pulls), runtime_);
    descend_on(model, target, 0, own_weights, random_, runtime_);
  } else {
    columns_.assign(curved, features);
    ColumnModel model(columns_, std::move(own_pulls), runtime_);
    descend_on(model, target, linear_policy::least_cycle_gain, own_weights, random_, runtime_);
    column_work_ +=
        2 * (model.values_read() * rows.row_work() / (rows.row_length() + 1) + 4 * pass);
  }
  std::vector<double> direction(rows.width());
  for (std::size_t f = 0; f < features.size(); ++f)
    direction[features[f]] = own_weights[f] - weights[features[f]];
  return direction;
}

}  // namespace gramian
