#include <gmock/gmock.h>

#include <cmath>
#include <random>
#include <utility>
#include <vector>

#include "learn/learner.h"

namespace gramian::test {
namespace {

TEST(RidgeFolds, PredictFromTheSharedMatrixAsFreshFitsDo) {
  constexpr Index rows = 90;
  std::mt19937_64 random(1);
  std::vector<double> values(2 * std::size_t{rows});
  for (double& value : values) value = static_cast<double>(random() % 1000) / 250;
  Dataset data = {Rows::dense(values, 2)};
  Split split;
  for (Index row = 0; row < rows; ++row) {
    data.targets.push_back(std::floor(values[2 * row]));
    data.weights.push_back(static_cast<double>(random() % 3));
    (row % 4 == 0 ? split.test : split.train).push_back(row);
  }
  const Runtime runtime({});
  const Learner& learner = ridge_learner();
  for (const Formulation formulation : {Formulation::c_svc, Formulation::epsilon_svr}) {
    // The linear kernel with a huge C has no factor.
    for (const auto& [kernel, c] : {std::pair(Kernel::rbf(0.5), 10.0), {Kernel::linear(), 1e15}}) {
      Options options = {.formulation = formulation, .kernel = kernel};
      options.c = c;
      const TrainingSet set(data, options, runtime);
      const HeldOut shared = learner.split_fitter(set, split, options, {}, runtime)(options);
      const HeldOut fresh =
          learner.Learner::split_fitter(set, split, options, {}, runtime)(options);
      EXPECT_EQ(shared.classes, fresh.classes);
      const auto near = ::testing::DoubleNear(1e-9);
      EXPECT_THAT(shared.predictions, ::testing::Pointwise(near, fresh.predictions));
      EXPECT_THAT(shared.decision_values.values,
                  ::testing::Pointwise(near, fresh.decision_values.values));
    }
  }
}

TEST(RidgeFolds, OfManyRowsFindTheSlopeThatTheFormulaGives) {
  constexpr Index rows = 2800;
  std::vector<double> values(rows);
  for (Index row = 0; row < rows; ++row) values[row] = row % 7 - 2.0;
  Dataset data = {Rows::dense(values, 1)};
  Split split;
  for (Index row = 0; row < rows; ++row) {
    data.targets.push_back(3 * values[row] + row % 5);
    data.weights.push_back(row % 3);
    (row % 10 == 0 ? split.test : split.train).push_back(row);
  }
  double total = 0;
  double mean = 0;
  for (const Index row : split.train) total += data.weights[row];
  for (const Index row : split.train) mean += data.weights[row] * data.targets[row] / total;
  const Runtime runtime({});
  Options options = {
      .formulation = Formulation::epsilon_svr, .kernel = Kernel::linear(), .tolerance = 1e-9};
  const TrainingSet set(data, options, runtime);
  const SplitFitter fitter = ridge_learner().split_fitter(set, split, options, {}, runtime);
  for (const double c : {1e-4, 1.0}) {
    double above = 0;
    double below = 1 / c;
    for (const Index row : split.train) {
      above += data.weights[row] * values[row] * (data.targets[row] - mean);
      below += data.weights[row] * values[row] * values[row];
    }
    std::vector<double> expected(split.test.size(), mean);
    for (std::size_t k = 0; k < expected.size(); ++k)
      expected[k] += above / below * values[split.test[k]];
    options.c = c;
    EXPECT_THAT(fitter(options).predictions,
                ::testing::Pointwise(::testing::DoubleNear(1e-6), expected));
  }
}

}  // namespace
}  // namespace gramian::test
