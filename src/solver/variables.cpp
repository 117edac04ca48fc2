#include "solver/variables.h"

#include <cmath>

#include "gramian/error.h"

namespace gramian {

double Extremes::middle(std::size_t group) const {
  const bool has_top = std::isfinite(top[group]);
  const bool has_bottom = std::isfinite(bottom[group]);
  if (has_top && has_bottom) return (top[group] + bottom[group]) / 2;
  if (has_top) return top[group];
  return has_bottom ? bottom[group] : 0;
}

Extremes Variables::extremes() const {
  // Which bound a variable is at cannot be predicted, so a table stands in for the branches.
  constexpr double barrier[2] = {infinity, 0};
  Extremes found;
  double zero_if_finite = 0;
  for (std::size_t i = 0; i < size(); ++i) {
    const double rising = gradient[i] - barrier[can_rise(i) ? 1 : 0];
    const double falling = gradient[i] + barrier[can_fall(i) ? 1 : 0];
    if (rising > found.top[group[i]]) found.top[group[i]] = rising;
    if (falling < found.bottom[group[i]]) found.bottom[group[i]] = falling;
    zero_if_finite += gradient[i] * 0;
  }
  if (zero_if_finite != 0) {
    throw InputError(
        "overflow: the kernel's values, times their coefficients, do not fit a double; scale the "
        "features, or lower gamma, the degree or C");
  }
  return found;
}

std::vector<Index> Variables::beyond(std::array<double, 2> rise_above,
                                     std::array<double, 2> fall_below) const {
  std::vector<Index> found(size());
  std::size_t count = 0;
  for (std::size_t i = 0; i < size(); ++i) {
    const auto rises = static_cast<unsigned>(can_rise(i)) &
                       static_cast<unsigned>(gradient[i] > rise_above[group[i]]);
    const auto falls = static_cast<unsigned>(can_fall(i)) &
                       static_cast<unsigned>(gradient[i] < fall_below[group[i]]);
    found[count] = static_cast<Index>(i);
    count += rises | falls;
  }
  found.resize(count);
  return found;
}

std::vector<Index> Variables::candidates(const Extremes& extremes, double margin) const {
  return beyond({extremes.bottom[0] - margin, extremes.bottom[1] - margin},
                {extremes.top[0] + margin, extremes.top[1] + margin});
}

Variables Variables::subset(std::span<const Index> members) const {
  return {gather(rows, members),
          gather(beta, members),
          gather(gradient, members),
          gather(lower, members),
          gather(upper, members),
          gather(group, members),
          shares_rows};
}

void Variables::make_feasible(std::array<double, 2> sums) {
  std::array<double, 2> missing = sums;
  double scale = 0;
  for (std::size_t i = 0; i < size(); ++i) {
    beta[i] = std::clamp(beta[i], lower[i], upper[i]);
    missing[group[i]] -= beta[i];
    scale += std::abs(beta[i]);
  }
  // Rounding must not leave a speck that would count as a support vector.
  const double speck =
      4 * std::numeric_limits<double>::epsilon() * (scale + std::abs(sums[0]) + std::abs(sums[1]));
  for (const bool only_free : {true, false}) {
    for (std::size_t i = 0; i < size(); ++i) {
      double& wanted = missing[group[i]];
      if (std::abs(wanted) <= speck || (only_free && !is_free(i))) continue;
      const double bound = wanted > 0 ? upper[i] : lower[i];
      const double moved =
          std::abs(wanted) + speck >= std::abs(bound - beta[i]) ? bound : beta[i] + wanted;
      wanted -= moved - beta[i];
      beta[i] = moved;
    }
  }
}

Moves Variables::moves_since(std::span<const double> earlier) const {
  Moves moves;
  for (std::size_t i = 0; i < size(); ++i) moves.add(rows[i], earlier[i], beta[i]);
  if (!shares_rows) return moves;
  const DistinctRows distinct(moves.rows, true);
  std::vector<double> sums(distinct.rows.size());
  for (std::size_t k = 0; k < moves.rows.size(); ++k) {
    sums[distinct.place_of(k)] += moves.coefficients[k];
  }
  Moves merged;
  for (std::size_t k = 0; k < sums.size(); ++k) merged.add(distinct.rows[k], sums[k], 0);
  return merged;
}

DistinctRows::DistinctRows(std::span<const Index> variable_rows, bool may_repeat) {
  if (!may_repeat || variable_rows.empty()) {
    rows.assign(variable_rows.begin(), variable_rows.end());
    return;
  }
  const Index last = *std::max_element(variable_rows.begin(), variable_rows.end());
  std::vector<Index> place_of_row(static_cast<std::size_t>(last) + 1, -1);
  places.reserve(variable_rows.size());
  for (const Index row : variable_rows) {
    if (place_of_row[row] < 0) {
      place_of_row[row] = static_cast<Index>(rows.size());
      rows.push_back(row);
    }
    places.push_back(place_of_row[row]);
  }
  if (rows.size() == places.size()) places.clear();
}

}  // namespace gramian
