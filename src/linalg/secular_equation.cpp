#include "linalg/secular_equation.h"

#include <cmath>
#include <limits>
#include <utility>

namespace gramian {
namespace {

constexpr std::size_t roots_per_task = 64;

/// The terms of some poles, summed at one point.
struct PoleSum {
  double value = 0;
  double slope = 0;
};

}  // namespace

SecularEquation::SecularEquation(Eigen::ArrayXd poles, const Eigen::ArrayXd& z,
                                 const Runtime& runtime)
    : poles_(std::move(poles)), near_poles_(z.size()), offsets_(z.size()), fitted_z_(z.size()) {
  const Eigen::Index size = z.size();
  runtime.for_ranges(size, roots_per_task, [&](std::size_t begin, std::size_t end) {
    runtime.check_stop();
    for (std::size_t i = begin; i < end; ++i) find_root(i, z);
  });
  // Eigenvectors that are made from the given z are not orthogonal where roots lie close. Those of
  // the fitted z are, which is the method of Gu and Eisenstat.
  runtime.for_ranges(size, roots_per_task, [&](std::size_t begin, std::size_t end) {
    Eigen::ArrayXd gaps(size);
    for (std::size_t j = begin; j < end; ++j) {
      gaps = poles_ - poles_[j];
      gaps[j] = 1;
      const double square = (((near_poles_ - poles_[j]) + offsets_) / gaps).prod();
      fitted_z_[j] = std::copysign(std::sqrt(square), z[j]);
    }
  });
}

Eigen::VectorXd SecularEquation::eigenvector(Eigen::Index i) const {
  Eigen::VectorXd vector = fitted_z_ / ((poles_ - near_poles_[i]) - offsets_[i]);
  vector *= 1 / vector.norm();
  return vector;
}

// Each step replaces the poles on either side by the nearest one plus a constant, with the same
// value and slope, and solves that model exactly. A bracket catches the steps that go astray.
void SecularEquation::find_root(Eigen::Index i, const Eigen::ArrayXd& z) {
  constexpr double epsilon = std::numeric_limits<double>::epsilon();
  constexpr int most_steps = 300;
  const Eigen::Index size = z.size();
  const bool is_last = i + 1 == size;
  const double gap = is_last ? 2 * z.square().sum() : poles_[i + 1] - poles_[i];
  // All positions are measured from the origin, which is one of the two poles beside the root.
  double origin = poles_[i];
  double left_pole = 0;
  double right_pole = gap;
  double low = 0;
  double high = gap;
  double at = gap / 2;
  Eigen::ArrayXd ratios(size);
  const auto sum_of = [&](Eigen::Index first, Eigen::Index count) {
    const auto some = ratios.segment(first, count);
    return PoleSum{(some * z.segment(first, count)).sum(), some.square().sum()};
  };
  for (int step = 0; step < most_steps; ++step) {
    ratios = z / ((poles_ - origin) - at);
    const PoleSum left = sum_of(0, i + 1);
    const PoleSum right = sum_of(i + 1, size - i - 1);
    const double value = 1 + left.value + right.value;
    if (std::abs(value) <= 2 * epsilon * (1 - left.value + right.value)) break;
    (value > 0 ? high : low) = at;
    if (step == 0 && value < 0 && !is_last) {
      origin = poles_[i + 1];
      for (double* position : {&left_pole, &right_pole, &low, &high, &at}) *position -= gap;
    }
    const double to_left = left_pole - at;
    const double to_right = right_pole - at;
    const double left_weight = left.slope * to_left * to_left;
    const double right_weight = right.slope * to_right * to_right;
    const double constant = value - left.slope * to_left - right.slope * to_right;
    double next = left_weight / constant;
    if (!is_last) {
      // The model's root solves constant · x² - b x + c = 0. Each form below avoids cancellation.
      const double b = constant * (left_pole + right_pole) + left_weight + right_weight;
      const double c = left_weight * right_pole + right_weight * left_pole;
      const double root = std::sqrt(std::max(0.0, b * b - 4 * constant * c));
      next = b > 0 ? 2 * c / (b + root) : (b - root) / (2 * constant);
    }
    if (std::abs(next - at) <= epsilon * std::abs(at)) break;
    if (!(next > low && next < high)) next = (low + high) / 2;
    if (next == low || next == high) break;
    at = next;
  }
  near_poles_[i] = origin;
  offsets_[i] = at;
}

}  // namespace gramian
