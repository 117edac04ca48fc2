#include "analysis/explain/quadrature.h"

#include <cmath>
#include <numbers>
#include <utility>

namespace gramian {
namespace {

constexpr double quadrature_tolerance = 1e-9;

/// The Legendre polynomial of this degree at x, and its slope.
std::pair<double, double> legendre(std::size_t degree, double x) {
  double value = x;
  double before = 1;
  for (std::size_t step = 2; step <= degree; ++step) {
    const auto k = static_cast<double>(step);
    before = std::exchange(value, ((2 * k - 1) * x * value - (k - 1) * before) / k);
  }
  return {value, static_cast<double>(degree) * (x * value - before) / (x * x - 1)};
}

/// With u = 2t - 1, the product is at most exp(spread · |u|) times its value at u = 0. On the
/// Bernstein ellipse of ρ = 4n / spread >= 2, the error of n nodes is therefore below
/// 3 exp(spread (ρ + 1/ρ) / 2) / ρ^2n. See Trefethen, Approximation Theory and Approximation
/// Practice, theorem 19.3.
double widest_spread(std::size_t nodes) {
  const auto n = static_cast<double>(nodes);
  double low = 0;
  double high = 2 * n;
  for (int halving = 0; halving < 30; ++halving) {
    const double spread = (low + high) / 2;
    const double rho = 4 * n / spread;
    const double log_error = spread * (rho + 1 / rho) / 2 - 2 * n * std::log(rho);
    (log_error <= std::log(quadrature_tolerance / 3) ? low : high) = spread;
  }
  return low;
}

}  // namespace

std::span<const QuadratureNode> Quadrature::rule(std::size_t nodes) {
  std::vector<QuadratureNode>& rule = rules_[nodes];
  while (rule.size() < nodes) {
    const auto k = static_cast<double>(rule.size());
    double root = std::cos(std::numbers::pi * (k + 0.75) / (static_cast<double>(nodes) + 0.5));
    // From this start, Newton's method doubles the digits at each step.
    for (int step = 0; step < 5; ++step) {
      const auto [value, slope] = legendre(nodes, root);
      root -= value / slope;
    }
    const double slope = legendre(nodes, root).second;
    rule.push_back({(1 + root) / 2, 1 / ((1 - root * root) * slope * slope)});
  }
  return rule;
}

std::size_t Quadrature::nodes_for(double spread, std::size_t most) {
  for (std::size_t nodes = 0; nodes < most; ++nodes) {
    if (nodes == widest_spreads_.size()) widest_spreads_.push_back(widest_spread(nodes));
    if (spread <= widest_spreads_[nodes]) return nodes;
  }
  return most;
}

}  // namespace gramian
