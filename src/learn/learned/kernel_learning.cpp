#include "learn/learned/kernel_learning.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

#include "analysis/kernel_sample.h"
#include "base/random.h"
#include "data/arrays.h"
#include "data/row_storage.h"
#include "learn/learned/adam.h"
#include "learn/learned/batch_loss.h"
#include "learn/learned/kernel_family.h"
#include "learn/learned/left_out.h"

namespace gramian {
namespace {

// These were chosen by cross-validation. docs/internals/learned-kernel.md says on what.
constexpr int learning_steps = 80;
constexpr std::size_t rows_of_small_batch = 400;
constexpr std::size_t rows_of_large_batch = 768;
/// The first steps only find the rough weights, for which small batches are enough.
constexpr int steps_with_small_batches = 32;
/// Neighbours mean little until the weights are roughly right.
constexpr int steps_without_neighbours = 16;
constexpr int steps_between_searches = 8;
constexpr std::size_t neighbourhoods_of_a_batch = 3;
constexpr double share_of_neighbours = 0.7;
/// Neighbours are searched among no more rows than these two allow.
constexpr std::size_t most_rows_to_search = 32768;
constexpr std::size_t most_entries_to_search = std::size_t{1} << 23;

/// The parameters may travel further where there are more rows to hold them to the truth. The steps
/// shrink over the second half, which averages out the chance of the batches.
double step_size(int step, std::size_t rows) {
  const double reach = std::clamp(std::pow(static_cast<double>(rows) / 1500, 0.35), 1.0, 2.0);
  const double left = 1 - static_cast<double>(step) / learning_steps;
  return 0.13 * reach * std::min(1.0, 2 * left + 0.05);
}

/// A batch of nearly all the rows would let the parameters fit their noise.
std::size_t rows_of_batch(int step, std::size_t rows) {
  if (step <= steps_with_small_batches) return rows_of_small_batch;
  return std::clamp(rows / 3, rows_of_small_batch, rows_of_large_batch);
}

/// A batch stands for all the rows, so it takes its share of the prior, and a little more. With
/// under 60 rows to a column, the many parameters could fit noise, so the prior is made stronger.
double prior_share(std::size_t batch, std::size_t rows, std::size_t columns) {
  const auto per_row = [rows](std::size_t count) {
    return static_cast<double>(count) / static_cast<double>(rows);
  };
  return std::pow(per_row(batch), 0.8) * std::clamp(60 * per_row(columns), 1.0, 4.0);
}

class KernelLearner {
 public:
  KernelLearner(const Dataset& data, const LearningPlan& plan, const Runtime& runtime)
      : rows_(data.rows.size()),
        random_(plan.seed),
        family_(data.rows, plan, runtime),
        loss_(make_batch_loss(data, plan)),
        batches_(data, plan),
        left_out_(runtime),
        parameters_(family_.parameter_count()),
        adam_(parameters_.size()) {}

  [[nodiscard]] bool has_columns() const { return family_.column_count() > 0; }

  void take_step(int step) {
    const Batch batch = next_batch(step);
    std::vector<double> derivatives;
    if (left_out_.solve(family_.system(parameters_, batch), batch.group_ends,
                        loss_->targets(batch))) {
      derivatives = family_.derivatives(
          parameters_, batch,
          left_out_.system_derivatives(loss_->derivatives(batch, left_out_.errors())));
    }
    // Float could not resolve this system. More noise makes the next one easier.
    if (derivatives.empty() || !all_finite(derivatives)) {
      parameters_[KernelFamily::noise_parameter] += 0.5;
      return;
    }
    const double share = prior_share(batch.rows.size(), rows_, family_.column_count());
    const std::vector<double> pulls = family_.prior_derivatives(parameters_);
    for (std::size_t k = 0; k < derivatives.size(); ++k) derivatives[k] += share * pulls[k];
    const std::vector<double> moves = adam_.moves(derivatives);
    for (std::size_t k = 0; k < moves.size(); ++k)
      parameters_[k] += step_size(step, rows_) * family_.pace(k) * moves[k];
  }

  [[nodiscard]] LearnedKernel result() const {
    LearnedKernel learned = family_.kernel(parameters_);
    loss_->advise(learned);
    return learned;
  }

 private:
  /// Random rows lie further apart than all the rows do, so they would favour too wide a kernel.
  /// Most of a batch is therefore a few whole neighbourhoods.
  Batch next_batch(int step) {
    const std::size_t size = rows_of_batch(step, rows_);
    if (step <= steps_without_neighbours || rows_ <= 2 * size) return batches_.next(size, {});
    if (neighbours_.rows.empty() || step % steps_between_searches == 0) {
      const std::size_t count =
          std::min(most_rows_to_search, most_entries_to_search / family_.column_count());
      neighbours_ =
          family_.neighbours(parameters_, sample_of(all_indices(rows_), count, random_()));
    }
    // The centres come from a tiny batch, so that a rare class has its turn.
    std::vector<Index> centres = batches_.next(4 * neighbourhoods_of_a_batch, {}).rows;
    shuffle(centres, random_);
    centres.resize(std::min(centres.size(), neighbourhoods_of_a_batch));
    const auto each = static_cast<std::size_t>(share_of_neighbours * static_cast<double>(size)) /
                      neighbourhoods_of_a_batch;
    std::vector<Index> near;
    for (const Index centre : centres) append(neighbours_.nearest(centre, each, random_), near);
    const std::size_t random_rows = size - near.size();
    return batches_.next(random_rows, std::move(near));
  }

  const std::size_t rows_;
  std::mt19937_64 random_;
  KernelFamily family_;
  const std::unique_ptr<BatchLoss> loss_;
  Batches batches_;
  Neighbours neighbours_;
  LeftOut left_out_;
  std::vector<double> parameters_;
  Adam adam_;
};

}  // namespace

LearnedKernel fit_kernel(const Dataset& data, const LearningPlan& plan, const Runtime& runtime) {
  KernelLearner learner(data, plan, runtime);
  for (int step = 1; step <= learning_steps && learner.has_columns(); ++step) {
    runtime.check_stop();
    if (plan.deadline && std::chrono::steady_clock::now() >= *plan.deadline) break;
    learner.take_step(step);
  }
  return learner.result();
}

}  // namespace gramian
