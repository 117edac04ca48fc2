#include "learn/learned/batches.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "base/random.h"
#include "data/arrays.h"
#include "evaluate/folds.h"
#include "evaluate/metrics.h"
#include "learn/learned/knob.h"

namespace gramian {
namespace {

/// The classes other than the largest ask for at least this share of a batch between them.
const double share_of_rare_classes = knob("K_RARE", 0.4);
/// The rows of a group come in runs of up to so many. So a batch shows how alike they are, and
/// still has many groups.
constexpr std::size_t longest_run = 16;

}  // namespace

Batches::Batches(const Dataset& data, const LearningPlan& plan, std::size_t size)
    : groups_(plan.groups), weights_(data.weights), random_(plan.seed) {
  const std::size_t rows = data.rows.size();
  weights_.resize(rows, 1);
  const auto by_class =
      group_rows(rows, plan.classes > 0 ? data.targets : std::span<const double>());
  const double share = std::min(1.0, static_cast<double>(size) / static_cast<double>(rows));
  const double least = share_of_rare_classes * static_cast<double>(size) /
                       std::max(static_cast<double>(by_class.size()) - 1, 1.0);
  std::vector<double> wishes;
  double wished = 0;
  for (const std::vector<Index>& members : by_class) {
    const auto count = static_cast<double>(members.size());
    wished += wishes.emplace_back(std::min(count, std::max(share * count, least)));
    // The quotas set the balance of the classes, so weights count only within a class.
    const double mean = moments_of(gather(weights_, members)).mean;
    for (const Index row : members) weights_[row] /= mean;
  }
  const double granted = std::min(1.0, static_cast<double>(size) / wished);
  for (std::size_t c = 0; c < by_class.size(); ++c) {
    const auto quota = std::max<std::size_t>(2, std::lround(granted * wishes[c]));
    queues_.push_back({by_class[c], std::min(quota, by_class[c].size())});
  }
}

void Batches::refill(Queue& queue) {
  shuffle(queue.rows, random_);
  queue.unused = queue.rows.size();
  if (groups_.empty()) return;
  std::ranges::stable_sort(queue.rows, {}, [&](Index row) { return groups_[row]; });
  std::vector<std::vector<Index>> runs;
  for (const Index row : queue.rows) {
    if (runs.empty() || runs.back().size() == longest_run ||
        groups_[runs.back()[0]] != groups_[row]) {
      runs.emplace_back();
    }
    runs.back().push_back(row);
  }
  shuffle(runs, random_);
  queue.rows.clear();
  for (const std::vector<Index>& run : runs) append(run, queue.rows);
}

Batch Batches::next() {
  Batch batch;
  for (Queue& queue : queues_) {
    if (queue.unused < queue.quota) refill(queue);
    for (std::size_t k = 0; k < queue.quota; ++k) batch.rows.push_back(queue.rows[--queue.unused]);
  }
  std::ranges::stable_sort(batch.rows, {}, [&](Index row) { return group_of(row); });
  for (std::size_t end = 1; end <= batch.rows.size(); ++end) {
    if (end == batch.rows.size() || group_of(batch.rows[end]) != group_of(batch.rows[end - 1]))
      batch.group_ends.push_back(end);
  }
  batch.weights = gather(weights_, batch.rows);
  return batch;
}

}  // namespace gramian
