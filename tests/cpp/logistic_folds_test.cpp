#include <gmock/gmock.h>

#include <cmath>
#include <random>
#include <vector>

#include "gramian/error.h"
#include "learn/learner.h"
#include "learn/logistic/logistic_loss.h"

namespace gramian::test {
namespace {

TEST(LogisticFolds, PredictAlongRisingCAsFreshFitsDo) {
  constexpr Index rows = 300;
  std::mt19937_64 random(1);
  std::vector<double> values(2 * std::size_t{rows});
  for (double& value : values) value = static_cast<double>(random() % 1000) / 334;
  Dataset data = {Rows::dense(values, 2)};
  Split split;
  for (Index row = 0; row < rows; ++row) {
    data.targets.push_back(std::floor(values[2 * row]));
    data.weights.push_back(static_cast<double>(random() % 3));
    (row % 4 == 0 ? split.test : split.train).push_back(row);
  }
  split.train.insert(split.train.end(), {1, 2, 3});
  const Runtime runtime({});
  const Learner& learner = logistic_learner();
  Options options = {.kernel = Kernel::rbf(0.5), .tolerance = 1e-12, .class_weights = {{1, 2}}};
  const TrainingSet set(data, options, runtime);
  const SplitFitter warm = learner.split_fitter(set, split, options, Rigour::proved, runtime);
  const SplitFitter afresh = learner.Learner::split_fitter(set, split, options, {}, runtime);
  for (const double c : {0.1, 3.0, 100.0}) {
    options.c = c;
    const HeldOut shared = warm(options);
    const HeldOut fresh = afresh(options);
    EXPECT_THAT(shared.warnings, ::testing::IsEmpty());
    EXPECT_EQ(shared.classes, fresh.classes);
    EXPECT_EQ(shared.predictions, fresh.predictions);
    EXPECT_THAT(shared.decision_values.values,
                ::testing::Pointwise(::testing::DoubleNear(1e-4), fresh.decision_values.values));
  }
  const SplitFitter one_class = learner.split_fitter(set, {{1}, {2}}, options, {}, runtime);
  EXPECT_THROW(one_class(options), InputError);
}

TEST(LogisticLineSearch, RecoversAClassThatHasAlmostNoProbabilityLeft) {
  const Runtime runtime({});
  const Dataset data = {Rows::dense({0, 1, 2, 3}, 1), {0, 0, 0, 1}};
  const LogisticTargets targets(data, std::vector<Index>{0, 1, 2, 3});
  LogisticLoss loss(targets, 1, RowMajorMatrix::Constant(4, 1, -200), runtime);
  for (int step = 0; step < 10; ++step)
    descend_along({loss.intercept_step().replicate(4, 1)}, loss);
  EXPECT_NEAR(loss.scores()(0, 0), std::log(1.0 / 3), 1e-6);
}

}  // namespace
}  // namespace gramian::test
