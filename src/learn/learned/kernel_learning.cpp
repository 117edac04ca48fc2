#include "learn/learned/kernel_learning.h"

#include <algorithm>
#include <cmath>

#include "data/arrays.h"
#include "learn/learned/batch_loss.h"
#include "learn/learned/kernel_family.h"
#include "learn/learned/knob.h"
#include "learn/learned/left_out.h"

namespace gramian {
namespace {

// These were chosen by cross-validation on the training files of the table benchmark.
const auto rows_of_a_batch = static_cast<std::size_t>(knob("K_BATCH", 512));
const int learning_steps = static_cast<int>(knob("K_STEPS", 60));
const double first_step_size = knob("K_RATE", 0.15);

/// Adam (Kingma and Ba, 2015), with short memories because there are few steps.
class Adam {
 public:
  explicit Adam(std::size_t count) : means_(count), squares_(count) {}

  /// A parameter moves by about `size`, or by less if its prior is narrow.
  void step(const std::vector<double>& slopes, double size, const std::vector<double>& spreads,
            std::vector<double>& parameters) {
    const double mean_memory = knob("K_M1", 0.8);
    constexpr double square_memory = 0.95;
    const double negligible_slope = knob("K_EPS", 0.005);
    const double widest = knob("K_WIDE", 1.4);
    ++steps_;
    const double mean_mass = 1 - std::pow(mean_memory, steps_);
    const double square_mass = 1 - std::pow(square_memory, steps_);
    for (std::size_t k = 0; k < slopes.size(); ++k) {
      means_[k] = std::lerp(slopes[k], means_[k], mean_memory);
      squares_[k] = std::lerp(slopes[k] * slopes[k], squares_[k], square_memory);
      parameters[k] -= size * std::pow(std::min(spreads[k] / widest, 1.0), 2) * means_[k] / mean_mass /
                       (std::sqrt(squares_[k] / square_mass) + negligible_slope);
    }
  }

 private:
  std::vector<double> means_;
  std::vector<double> squares_;
  int steps_ = 0;
};

}  // namespace

LearnedKernel fit_kernel(const Dataset& data, const LearningPlan& plan, const Runtime& runtime) {
  KernelFamily family(data.rows, plan, runtime);
  std::vector<double> parameters(family.parameter_count());
  const auto loss = make_batch_loss(data, plan);
  Batches batches(data, plan, rows_of_a_batch);
  LeftOut left_out(runtime);
  Adam adam(parameters.size());
  for (int step = 1; step <= learning_steps && family.has_columns(); ++step) {
    runtime.check_stop();
    if (plan.deadline && std::chrono::steady_clock::now() >= *plan.deadline) break;
    const Batch batch = batches.next();
    std::vector<double> slopes;
    if (left_out.solve(family.system(parameters, batch), batch.group_ends, loss->targets(batch))) {
      slopes = family.slopes(parameters, batch,
                             left_out.system_slopes(loss->slopes(batch, left_out.errors())));
    }
    // Float could not resolve this system. More noise makes the next one easier.
    if (slopes.empty() || !all_finite(slopes)) {
      parameters[KernelFamily::noise_parameter] += 0.5;
      continue;
    }
    // The batch stands for all the rows, so it takes its share of the prior.
    const double share =
        std::pow(static_cast<double>(batch.rows.size()) / static_cast<double>(data.rows.size()), knob("K_PW", 1));
    const std::vector<double> pulls = family.prior_slopes(parameters);
    for (std::size_t k = 0; k < slopes.size(); ++k) slopes[k] += share * pulls[k];
    // The steps shrink over the second half, which averages out the chance of the batches.
    const double left = 1 - static_cast<double>(step) / learning_steps;
    adam.step(slopes, first_step_size * std::min(1.0, 2 * left + 0.05), family.spreads(),
              parameters);
  }
  LearnedKernel learned = family.kernel(parameters);
  learned.squaring = loss->squaring();
  return learned;
}

}  // namespace gramian
