#include "table/fit/background.h"

#include <algorithm>
#include <random>

#include "analysis/explain/shapley.h"
#include "base/random.h"

namespace gramian {

std::vector<Index> background_rows(const DetailedPlan& plan, std::span<const Index> rows) {
  std::vector<Index> order(rows.begin(), rows.end());
  if (plan.weights.empty() && rows.size() <= usual_background_rows) return order;
  std::mt19937_64 random(plan.request.seed);
  shuffle(order, random);
  // Even steps along the sorted target give each class, or each range of numbers, its true share.
  if (plan.task != TableTask::anomaly) {
    std::ranges::stable_sort(order, {}, [&plan](Index row) { return plan.targets[row]; });
  }
  const auto weight_of = [&](Index row) { return plan.weights.empty() ? 1 : plan.weights[row]; };
  double total = 0;
  for (const Index row : order) total += weight_of(row);
  const double step = total / usual_background_rows;
  std::vector<Index> chosen;
  double passed = 0;
  for (const Index row : order) {
    passed += weight_of(row);
    while (chosen.size() < usual_background_rows &&
           (static_cast<double>(chosen.size()) + 0.5) * step < passed) {
      chosen.push_back(row);
    }
  }
  std::ranges::sort(chosen);
  return chosen;
}

}  // namespace gramian
