#include "model/probabilities.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "model/model_shape.h"

namespace gramian {
namespace {

double inlier_probability(std::span<const double> marks, double decision) {
  if (decision < marks.front()) return 0.001;
  if (decision > marks.back()) return 0.999;
  const auto below = std::upper_bound(marks.begin(), marks.end() - 1, decision) - marks.begin();
  return static_cast<double>(below) / static_cast<double>(marks.size());
}

double pair_probability(const ModelData& model, std::size_t pair, double decision) {
  return std::clamp(
      platt_probability(decision, model.probability_a[pair], model.probability_b[pair]),
      least_pair_probability, 1 - least_pair_probability);
}

/// Solves q x = 1 by conjugate gradients, given the lower half of q. Scaled by its diagonal, q is
/// usually near the identity. Gives up once it has cost as much as factorising q would.
std::optional<Eigen::VectorXd> solve_by_iterating(const Eigen::MatrixXd& q) {
  constexpr double tolerance = 1e-13;
  const Eigen::Index classes = q.rows();
  const Eigen::VectorXd scales = q.diagonal().cwiseInverse();
  Eigen::VectorXd x = Eigen::VectorXd::Zero(classes);
  Eigen::VectorXd residual = Eigen::VectorXd::Ones(classes);
  Eigen::VectorXd direction = scales;
  Eigen::VectorXd image(classes);
  double size = scales.sum();
  const double small_enough = tolerance * tolerance * size;
  for (Eigen::Index iteration = 0; iteration < classes / 6; ++iteration) {
    image = q.diagonal().cwiseProduct(direction);
    for (Eigen::Index i = 0, below = classes - 1; below > 0; ++i, --below) {
      image[i] += q.col(i).tail(below).dot(direction.tail(below));
      image.tail(below) += direction[i] * q.col(i).tail(below);
    }
    const double step = size / direction.dot(image);
    x += step * direction;
    residual -= step * image;
    const double before = std::exchange(size, residual.cwiseAbs2().dot(scales));
    if (size <= small_enough) return x;
    direction = residual.cwiseProduct(scales) + size / before * direction;
  }
  return std::nullopt;
}

/// The second method of Wu, Lin and Weng (2004): minimise Σ (r_ji p_i - r_ij p_j)² = pᵀQp on Σp
/// = 1. Adding 1 to each entry of Q changes nothing on that plane, and makes it positive definite.
void couple(const ModelData& model, std::span<const double> decisions, std::span<double> out) {
  const auto classes = static_cast<Eigen::Index>(out.size());
  Eigen::MatrixXd q = Eigen::MatrixXd::Ones(classes, classes);
  std::size_t pair = 0;
  for (Eigen::Index i = 0; i < classes; ++i) {
    for (Eigen::Index j = i + 1; j < classes; ++j, ++pair) {
      const double r = pair_probability(model, pair, decisions[pair]);
      q(i, i) += (1 - r) * (1 - r);
      q(j, j) += r * r;
      q(j, i) -= r * (1 - r);
    }
  }
  constexpr Eigen::Index least_classes_to_iterate = 100;
  std::optional<Eigen::VectorXd> solution;
  if (classes >= least_classes_to_iterate) solution = solve_by_iterating(q);
  if (!solution) solution = q.llt().solve(Eigen::VectorXd::Ones(classes));
  const Eigen::VectorXd p = solution->cwiseMax(0);
  Eigen::Map<Eigen::VectorXd>(out.data(), classes) = p / p.sum();
}

}  // namespace

double platt_probability(double decision, double a, double b) {
  const double exponent = a * decision + b;
  const double small = std::exp(-std::abs(exponent));
  return (exponent >= 0 ? small : 1) / (1 + small);
}

void write_probabilities(const ModelData& model, std::span<const double> decisions,
                         std::span<double> out) {
  if (out.size() != 2) return couple(model, decisions, out);
  out[0] = is_classifier(model.formulation) ? pair_probability(model, 0, decisions[0])
                                            : inlier_probability(model.density_marks, decisions[0]);
  out[1] = 1 - out[0];
}

}  // namespace gramian
