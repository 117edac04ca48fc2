#include "learn/calibration.h"

#include <gtest/gtest.h>

#include "data/row_storage.h"
#include "gram/cpu/cpu_gram.h"
#include "learn/folds.h"
#include "model/probabilities.h"
#include "reference.h"

namespace gramian::testing {
namespace {

TEST(Calibration, PlattsFitRecoversTheSigmoidThatMadeTheLabels) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> uniform(0, 1);
  std::vector<double> decisions;
  std::vector<double> signs;
  for (int k = 0; k < 40000; ++k) {
    decisions.push_back(6 * uniform(random) - 3);
    signs.push_back(uniform(random) < 1 / (1 + std::exp(-1.5 * decisions.back() + 0.4)) ? 1 : -1);
  }
  const Sigmoid fitted = fit_sigmoid(decisions, signs, std::vector<double>(signs.size(), 1));
  EXPECT_NEAR(fitted.a, -1.5, 0.05);
  EXPECT_NEAR(fitted.b, 0.4, 0.05);
}

TEST(Calibration, CouplingRecoversConsistentProbabilities) {
  const std::vector<double> truth = {0.5, 0.05, 0.3, 0.15};
  ModelData model;
  model.probability_a.assign(6, -1);
  model.probability_b.assign(6, 0);
  std::vector<double> decisions;
  for (std::size_t i = 0; i < 4; ++i) {
    for (std::size_t j = i + 1; j < 4; ++j) decisions.push_back(std::log(truth[i] / truth[j]));
  }
  std::vector<double> found(4);
  write_probabilities(model, decisions, found);
  for (std::size_t i = 0; i < 4; ++i) EXPECT_NEAR(found[i], truth[i], 1e-12);
}

TEST(Calibration, LaplaceScaleIgnoresAnOutlier) {
  std::vector<double> predictions(100, 2);
  predictions[0] = 1000;
  EXPECT_DOUBLE_EQ(
      laplace_scale(predictions, std::vector<double>(100), std::vector<double>(100, 1)), 2);
}

TEST(Calibration, HeldOutValuesAreCloseToThoseOfExactFolds) {
  const Dataset data = noisy_data(1500, 3, 2, 1);
  const Runtime runtime({});
  const Options options = {.kernel = Kernel::rbf(1), .c = 5};
  const auto gram = make_cpu_gram(options.kernel, data.rows, RowRole::training, runtime);
  Task task = {all_indices(1500), {}, std::vector<double>(1500, 1)};
  std::vector<std::vector<Index>> sides(2);
  for (Index k = 0; k < 1500; ++k) {
    task.targets.push_back(2 * data.targets[k] - 1);
    sides[task.targets[k] < 0 ? 1 : 0].push_back(k);
  }
  std::vector<double> exact(1500);
  for (const auto& fold : deal_folds(sides, 5, 9)) {
    Task part = task;
    for (const Index k : fold) part.weights[k] = 0;
    const Machine machine = fit_machine(part, options, {}, *gram, runtime);
    for (const Index k : fold) exact[k] = machine.decisions[k];
  }
  const Machine whole = fit_machine(task, options, {}, *gram, runtime);
  const Sigmoid found = fit_sigmoid(held_out_decisions(task, whole, options, 9, *gram, runtime),
                                    task.targets, task.weights);
  const Sigmoid expected = fit_sigmoid(exact, task.targets, task.weights);
  EXPECT_NEAR(found.a, expected.a, 0.02 * -expected.a);
  // This much moves a probability by one percentage point at most.
  EXPECT_NEAR(found.b, expected.b, 0.04);
}

TEST(WarmStart, ReachesTheColdSolutionInFewerSteps) {
  const Dataset data = noisy_data(1500, 3, 2, 1);
  const Runtime runtime({});
  const Options options = {.kernel = Kernel::rbf(2), .c = 2};
  const auto gram = make_cpu_gram(options.kernel, data.rows, RowRole::training, runtime);
  Task task = {all_indices(1500), {}, std::vector<double>(1500, 1)};
  for (const double label : data.targets) task.targets.push_back(2 * label - 1);
  const Machine whole = fit_machine(task, options, {}, *gram, runtime);
  EXPECT_EQ(fit_machine(task, options, whole.restart, *gram, runtime).report.iterations, 0);

  std::fill_n(task.weights.begin(), 30, 0);
  const Machine cold = fit_machine(task, options, {}, *gram, runtime);
  const Machine warm = fit_machine(task, options, whole.restart, *gram, runtime);
  EXPECT_LT(warm.report.iterations, cold.report.iterations);
  EXPECT_NEAR(warm.report.objective, cold.report.objective, 1e-3);
  for (std::size_t k = 0; k < 1500; ++k) ASSERT_NEAR(warm.decisions[k], cold.decisions[k], 0.01);
}

}  // namespace
}  // namespace gramian::testing
