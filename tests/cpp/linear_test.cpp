#include "gramian/linear.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <random>
#include <stop_token>

#include "gramian/error.h"
#include "reference.h"

namespace gramian::test {
namespace {

/// Random rows, with the classes 0 to `classes` - 1 in turn. A class shifts its own column.
Dataset shifted_classes(std::size_t rows, std::size_t columns, std::size_t classes) {
  std::mt19937_64 random(rows);
  std::normal_distribution<double> normal;
  std::vector<double> values(rows * columns);
  for (double& value : values) value = normal(random);
  std::vector<double> labels(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    labels[row] = static_cast<double>(row % classes);
    values[row * columns + row % classes] += 1;
  }
  return {Rows::dense(std::move(values), columns), std::move(labels)};
}

TEST(LinearModels, TheGradientVanishesOnEveryTarget) {
  for_each_simd_target([](const char* target) {
    for (const std::size_t columns : {3, 8, 13, 50, 170}) {
      const Dataset data = shifted_classes(101, columns, 2);
      const LinearModel model = train_linear(data, {.tolerance = 1e-14});
      const Matrix values = model.decision_values(data.rows);
      std::vector<double> gradient = model.weights.values;
      for (std::size_t row = 0; row < data.rows.size(); ++row) {
        double value = model.intercepts[0];
        for (const auto [column, x] : data.rows.entries(row)) value += x * model.weights(0, column);
        EXPECT_NEAR(values(row, 0), value, 1e-12) << target;
        const double sign = 2 * data.targets[row] - 1;
        const double slope = -2 * sign * std::max(0.0, 1 - sign * value);
        for (const auto [column, x] : data.rows.entries(row)) gradient[column] += slope * x;
      }
      EXPECT_THAT(gradient, ::testing::Each(::testing::DoubleNear(0, 1e-6))) << target << columns;
    }
  });
}

TEST(LinearModels, EveryLossReachesItsGapOnEveryTarget) {
  const Dataset data = shifted_classes(101, 9, 3);
  for_each_simd_target([&](const char* target) {
    for (const LinearLoss loss :
         {LinearLoss::hinge, LinearLoss::crammer_singer, LinearLoss::epsilon_insensitive,
          LinearLoss::squared_epsilon_insensitive}) {
      EXPECT_TRUE(train_linear(data, {.loss = loss, .c = 0.1, .epsilon = 0.1}).warnings.empty())
          << target;
    }
    EXPECT_TRUE(train_linear(data, {.penalty = LinearPenalty::l1}).warnings.empty()) << target;
  });
}

TEST(LinearModels, ASavedModelPredictsLabelsFromDenseAndSparseRows) {
  const std::filesystem::path path =
      ::testing::TempDir() + "gramian-" + std::to_string(getpid()) + ".linear";
  const Rows corners = Rows::dense({1, 0, 0, 0, 1, 0, 0, 0, 1}, 3);
  save_model(train_linear({corners, {7, -2, 3.5}}, {}), path);
  const LinearModel model = load_linear_model(path);
  std::filesystem::remove(path);
  EXPECT_THAT(model.predict(corners), ::testing::ElementsAre(7, -2, 3.5));
  EXPECT_THAT(model.predict(Rows::sparse({0, 2}, {1, 8}, {1, 5}, 9)), ::testing::ElementsAre(-2));
  EXPECT_THROW((void)model.predict(Rows::dense({1, 0}, 2)), InputError);
}

TEST(LinearModels, BadInputIsRefusedAndAFitCanBeStopped) {
  const Dataset data = shifted_classes(20, 3, 2);
  EXPECT_THROW(train_linear(data, {LinearLoss::hinge, LinearPenalty::l1}), InputError);
  EXPECT_THROW(train_linear(data, {.c = 0}), InputError);
  EXPECT_THROW(train_linear(data, {.intercept_scaling = -1}), InputError);
  EXPECT_THROW(train_linear(shifted_classes(20, 3, 1), {}), InputError);
  EXPECT_THROW(train_linear({data.rows, {0, 1}}, {}), InputError);
  EXPECT_THROW((void)LinearModel().predict(data.rows), InputError);
  std::stop_source stop;
  stop.request_stop();
  EXPECT_THROW(train_linear(data, {}, {.stop = stop.get_token()}), Cancelled);
}

}  // namespace
}  // namespace gramian::test
