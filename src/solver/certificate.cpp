#include "solver/certificate.h"

#include <algorithm>
#include <cmath>

#include "data/row_storage.h"

namespace gramian {
namespace {

/// How far the worst drift of all is assumed to exceed the worst of a sample.
constexpr double unseen_factor = 2.5;

void append_evenly(std::span<const Index> from, std::size_t count, std::vector<Index>& out) {
  count = std::min(count, from.size());
  for (std::size_t k = 0; k < count; ++k) out.push_back(from[k * from.size() / count]);
}

}  // namespace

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
  const Moves support = variables.moves_since(std::vector<double>(variables.size()));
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
