#include "solver/certificate.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "data/row_storage.h"

namespace gramian {
namespace {

/// How far the worst drift of all is assumed to exceed the worst of a sample.
constexpr double unseen_factor = 2.5;

void append_evenly(std::span<const Index> from, std::size_t count, std::vector<Index>& out) {
  count = std::min(count, from.size());
  for (std::size_t k = 0; k < count; ++k) out.push_back(from[k * from.size() / count]);
}

/// Takes either sign by turns. Otherwise all of one class would be summed first, and the
/// rounding of that large partial sum would swamp the small total.
Moves balanced(const Moves& moves) {
  std::vector<std::size_t> by_sign[2];
  for (std::size_t k = 0; k < moves.rows.size(); ++k)
    by_sign[moves.coefficients[k] < 0 ? 1 : 0].push_back(k);
  Moves mixed;
  std::size_t taken[2] = {};
  double sum = 0;
  while (mixed.rows.size() < moves.rows.size()) {
    std::size_t side = sum > 0 ? 1 : 0;
    if (taken[side] == by_sign[side].size()) side = 1 - side;
    const std::size_t k = by_sign[side][taken[side]++];
    mixed.add(moves.rows[k], moves.coefficients[k], 0);
    sum += moves.coefficients[k];
  }
  return mixed;
}

}  // namespace

double mass_of(std::span<const double> coefficients) {
  double mass = 0;
  for (const double coefficient : coefficients) mass += std::abs(coefficient);
  return mass;
}

double rounding_noise(const Variables& variables, const Extremes& extremes, const Gram& gram) {
  // An entry is rounded in proportion to sqrt(K(x,x) K(z,z)), and the errors add as a root of
  // squares.
  const std::span<const double> diagonal = gram.diagonal();
  double squares = 0;
  double longest = 0;
  for (std::size_t i = 0; i < variables.size(); ++i) {
    const double own = std::abs(diagonal[variables.rows[i]]);
    squares += variables.beta[i] * own * variables.beta[i];
    if (!variables.is_free(i) && !variables.is_candidate(i, extremes)) continue;
    longest = std::max(longest, own);
  }
  const double level = std::max(std::abs(extremes.middle(0)), std::abs(extremes.middle(1)));
  return std::numeric_limits<double>::epsilon() * (std::sqrt(squares) * std::sqrt(longest) + level);
}

bool is_unbounded(const Variables& variables, const Gram& gram) {
  const std::span<const double> diagonal = gram.diagonal();
  double mass = 0;
  double longest = 0;
  for (std::size_t i = 0; i < variables.size(); ++i) {
    if (variables.beta[i] == 0 || !std::isinf(variables.upper[i] - variables.lower[i])) continue;
    mass += std::abs(variables.beta[i]);
    longest = std::max(longest, std::abs(diagonal[variables.rows[i]]));
  }
  return mass * (longest > 0 ? longest : 1) > 1e14;
}

Auditor::Auditor(const DualProblem& problem, const Gram& gram, double tolerance,
                 const Runtime& runtime)
    : problem_(problem),
      gram_(gram),
      tolerance_(tolerance),
      runtime_(runtime),
      refreshed_(problem.size()) {}

void Auditor::audit(Variables& variables, double drift_bound) {
  // The gap is a difference of two gradients.
  const double harmless = std::max(tolerance_ - variables.extremes().gap() / 2, 0.0);
  if (drift_bound <= harmless) return;
  const double drift = refresh(variables, sample(variables));
  worst_drift_ = std::max(worst_drift_, drift);
  if (unseen_factor * worst_drift_ <= harmless) return;

  std::vector<bool> trusted = refreshed_;
  if (unseen_factor * drift > harmless) trusted.assign(trusted.size(), false);
  for (;;) {
    // The rest lie too far from the margin for their drift to matter.
    std::vector<Index> suspects =
        variables.candidates(variables.extremes(), 3 * unseen_factor * worst_drift_);
    std::erase_if(suspects, [&trusted](Index i) { return trusted[i]; });
    if (suspects.empty()) return;
    const double found = refresh(variables, suspects);
    for (const Index i : suspects) trusted[i] = true;
    if (found > 2 * worst_drift_) worst_drift_ = found;
  }
}

double Auditor::objective(Variables& variables) {
  const auto from_gradients = [&] {
    double sum = 0;
    for (std::size_t i = 0; i < variables.size(); ++i) {
      sum += variables.beta[i] * (problem_.linear[i] + variables.gradient[i]) / 2;
    }
    return sum;
  };
  std::vector<Index> drifted;
  double squares = 0;
  for (std::size_t i = 0; i < variables.size(); ++i) {
    if (variables.beta[i] == 0 || refreshed_[i]) continue;
    drifted.push_back(static_cast<Index>(i));
    squares += variables.beta[i] * variables.beta[i];
  }
  if (worst_drift_ * std::sqrt(squares) > 5e-5 * std::abs(from_gradients()))
    refresh(variables, drifted);
  return from_gradients();
}

double Auditor::refresh(Variables& variables, std::span<const Index> members) {
  const std::vector<double> before = gather(variables.gradient, members);
  for (const Index i : members) variables.gradient[i] = problem_.linear[i];
  Moves support = variables.moves_since(std::vector<double>(variables.size()));
  const double mass = mass_of(support.coefficients);
  // Mixing the order costs time where far tiles are skipped, so it is done only where it matters.
  if (mass * gram_.traits().magnitude > 1e12 * tolerance_) support = balanced(support);
  apply_moves<double>(support, members, variables, gram_, Reuse::unlikely, runtime_);
  double drift = 0;
  for (std::size_t k = 0; k < members.size(); ++k) {
    drift = std::max(drift, std::abs(variables.gradient[members[k]] - before[k]));
    refreshed_[members[k]] = true;
  }
  return drift;
}

/// One panel of variables: mostly those that decide the gap, and the longest row among them.
std::vector<Index> Auditor::sample(const Variables& variables) const {
  const std::vector<Index> deciding = variables.candidates(variables.extremes(), tolerance_);
  std::vector<Index> members;
  append_evenly(deciding, panel_width * 3 / 4, members);
  const auto shorter = [&, diagonal = gram_.diagonal()](Index a, Index b) {
    return diagonal[variables.rows[a]] < diagonal[variables.rows[b]];
  };
  if (!deciding.empty()) {
    members.push_back(*std::max_element(deciding.begin(), deciding.end(), shorter));
  }
  if (worst_drift_ == 0) {
    append_evenly(all_indices(variables.size()), panel_width - members.size(), members);
  }
  std::sort(members.begin(), members.end());
  members.erase(std::unique(members.begin(), members.end()), members.end());
  return members;
}

}  // namespace gramian
