#include "learn/learned/batches.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "base/random.h"
#include "data/arrays.h"
#include "evaluate/folds.h"
#include "evaluate/metrics.h"

namespace gramian {
namespace {

/// The classes other than the largest ask for at least this share of a batch between them.
constexpr double share_of_rare_classes = 0.4;
/// The rows of a group come in runs of up to so many. So a batch shows how alike they are, and
/// still has many groups.
constexpr std::size_t longest_run = 16;
/// A row counts as no more than so many typical rows, or a few could drown out a batch.
constexpr double heaviest_row = 1e4;

}  // namespace

Batches::Batches(const Dataset& data, const LearningPlan& plan)
    : groups_(plan.groups), weights_(data.weights), random_(plan.seed) {
  weights_.resize(data.rows.size(), 1);
  for (const std::vector<Index>& members :
       group_rows(data.rows.size(), plan.classes > 0 ? data.targets : std::span<const double>())) {
    const double heaviest = heaviest_row * median_of(gather(weights_, members));
    for (const Index row : members) weights_[row] = std::min(weights_[row], heaviest);
    // The quotas set the balance of the classes, so weights count only within a class.
    const double mean = moments_of(gather(weights_, members)).mean;
    for (const Index row : members) weights_[row] /= mean;
    queues_.push_back({members});
  }
}

std::vector<std::size_t> Batches::quotas(std::size_t size) const {
  const auto wanted = static_cast<double>(size);
  const double share = wanted / static_cast<double>(weights_.size());
  const double least =
      share_of_rare_classes * wanted / std::max(static_cast<double>(queues_.size()) - 1, 1.0);
  std::vector<double> wishes;
  double wished = 0;
  for (const Queue& queue : queues_) {
    const auto count = static_cast<double>(queue.rows.size());
    wished += wishes.emplace_back(std::min(count, std::max(share * count, least)));
  }
  std::vector<std::size_t> granted(queues_.size());
  for (std::size_t k = 0; k < granted.size(); ++k) {
    const auto quota = std::lround(wishes[k] * std::min(1.0, wanted / wished));
    granted[k] = std::min(std::max<std::size_t>(quota, 2), queues_[k].rows.size());
  }
  return granted;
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

Batch Batches::next(std::size_t size, std::vector<Index> others) {
  Batch batch = {std::move(others)};
  const std::vector<std::size_t> counts = quotas(size);
  for (std::size_t q = 0; q < queues_.size(); ++q) {
    Queue& queue = queues_[q];
    if (queue.unused < counts[q]) refill(queue);
    for (std::size_t k = 0; k < counts[q]; ++k) batch.rows.push_back(queue.rows[--queue.unused]);
  }
  std::ranges::sort(batch.rows);
  batch.rows.erase(std::unique(batch.rows.begin(), batch.rows.end()), batch.rows.end());
  std::ranges::stable_sort(batch.rows, {}, [&](Index row) { return group_of(row); });
  for (std::size_t end = 1; end <= batch.rows.size(); ++end) {
    if (end == batch.rows.size() || group_of(batch.rows[end]) != group_of(batch.rows[end - 1]))
      batch.group_ends.push_back(end);
  }
  batch.weights = gather(weights_, batch.rows);
  return batch;
}

}  // namespace gramian
