#include "learn/svm/merged_subproblem.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "data/row_storage.h"

namespace gramian {

MergedSubproblem::MergedSubproblem(const Subproblem& original, bool signs, const Gram& gram)
    : place(original.rows.size()) {
  struct Key {
    bool negative;
    Index rank;
    double target;
    Index position;
    [[nodiscard]] auto identity() const { return std::tie(negative, rank, target); }
  };
  const std::span<const Index> ranks = gram.ranks();
  std::vector<Key> keys(place.size());
  for (std::size_t k = 0; k < keys.size(); ++k) {
    const double target = original.targets.empty() ? 0 : original.targets[k];
    keys[k] = {signs && target < 0, ranks[original.rows[k]], target, static_cast<Index>(k)};
  }
  const auto before = [](const Key& a, const Key& b) { return a.identity() < b.identity(); };
  if (!std::is_sorted(keys.begin(), keys.end(), before)) {
    std::stable_sort(keys.begin(), keys.end(), before);
  }
  data.rows.reserve(keys.size());
  data.targets.reserve(keys.size());
  data.weights.reserve(keys.size());
  for (std::size_t k = 0; k < keys.size(); ++k) {
    const Index position = keys[k].position;
    if (k == 0 || keys[k].identity() != keys[k - 1].identity()) {
      data.rows.push_back(original.rows[position]);
      data.targets.push_back(keys[k].target);
      data.weights.push_back(0);
    }
    data.weights.back() += original.weights[position];
    place[position] = static_cast<Index>(data.rows.size() - 1);
  }
}

std::vector<double> MergedSubproblem::share_out(std::vector<double> coefficients,
                                                std::span<const double> weights,
                                                double unit) const {
  const std::vector<double> whole = coefficients;
  std::vector<double> shares(place.size());
  for (std::size_t k = 0; k < place.size(); ++k) {
    if (weights[k] == 0) continue;
    const double bound = unit * weights[k];
    // If the coefficient is at the joint bound, each share is set to its own bound. Subtracting the
    // shares one by one would not give that exactly.
    if (std::abs(whole[place[k]]) >= unit * data.weights[place[k]]) {
      shares[k] = std::copysign(bound, whole[place[k]]);
      continue;
    }
    double& left = coefficients[place[k]];
    if (left == 0) continue;
    // The joint bound was rounded, so a share within rounding of its own bound is at it.
    const double slack = share_error * std::abs(whole[place[k]]);
    const bool full = std::isfinite(bound) && std::abs(left) >= bound - slack;
    shares[k] = full ? std::copysign(bound, left) : left;
    left = full && std::abs(left) > bound + slack ? left - shares[k] : 0;
  }
  return shares;
}

}  // namespace gramian
