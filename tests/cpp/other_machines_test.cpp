#include <gmock/gmock.h>
#include <unistd.h>

#include <cmath>
#include <filesystem>
#include <stop_token>

#include "gramian/gramian.h"
#include "gramian/train.h"

namespace gramian::test {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;

Rows line() { return Rows::dense({0, 1, 5}, 1); }

class OtherMachines : public ::testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove(path_); }

  const std::filesystem::path path_ =
      ::testing::TempDir() + "gramian-" + std::to_string(getpid()) + ".machine";
};

TEST_F(OtherMachines, RidgeShrinksTheSlope) {
  // The slope is x·y / (x·x + alpha) = 52 / 52.
  save_model(train_ridge(line(), {3, 1, {0, 2, 10}}, {}, {Kernel::linear(), {26}}), path_);
  EXPECT_NEAR(load_ridge_model(path_).predict(Rows::dense({3}, 1))(0, 0), 3, 1e-12);
  EXPECT_THROW(load_pca_model(path_), InputError);
  EXPECT_THROW(load_model(path_), InputError);
}

TEST_F(OtherMachines, PcaCentresTheLine) {
  save_model(train_pca(line(), {Kernel::linear()}), path_);
  const PcaModel model = load_pca_model(path_);
  EXPECT_THAT(model.eigenvalues, ElementsAre(DoubleNear(14, 1e-12)));
  EXPECT_NEAR(model.transform(Rows::dense({3}, 1))(0, 0), 1, 1e-12);
  EXPECT_THROW((void)model.transform(Rows::dense({3, 4}, 2)), InputError);
}

TEST_F(OtherMachines, APerceptronLearnsAClassLater) {
  save_model(train_perceptron({line(), {7, -1, 7}}, {.classes = {3}}), path_);
  const PerceptronModel model = load_perceptron_model(path_);
  EXPECT_THAT(model.predict(line()), ElementsAre(7, -1, 7));
  const Rows far = Rows::dense({20}, 1);
  EXPECT_THAT(continue_training(model, {far, {3}}, {.epochs = 500}).predict(far), ElementsAre(3));
  EXPECT_THROW(continue_training(model, {far, {4}}, {}), InputError);
}

TEST_F(OtherMachines, LogisticRegressionBalancesPenaltyAndLoss) {
  // The slope w solves w = 2 C / (1 + exp(w)), which is log 3 for this C.
  const Rows ends = Rows::dense({-1, 1}, 1);
  save_model(
      train_logistic({ends, {4, 7}},
                     {.kernel = Kernel::linear(), .c = 2 * std::log(3.0), .tolerance = 1e-20}),
      path_);
  const LogisticModel model = load_logistic_model(path_);
  EXPECT_THAT(model.predict(ends), ElementsAre(4, 7));
  EXPECT_THAT(model.probabilities(Rows::dense({2}, 1)).values,
              ElementsAre(DoubleNear(0.1, 1e-9), DoubleNear(0.9, 1e-9)));
  EXPECT_THROW(load_ridge_model(path_), InputError);
  EXPECT_THROW(train_logistic({ends, {4, 4}}, {}), InputError);
  EXPECT_THROW(train_logistic({ends, {4, 7}}, {.class_weights = {{4, 0}}}), InputError);
}

TEST_F(OtherMachines, AStopRequestCancels) {
  std::stop_source source;
  source.request_stop();
  const Context stopped = {.stop = source.get_token()};
  EXPECT_THROW(train_ridge(line(), {3, 1, {0, 2, 10}}, {}, {}, stopped), Cancelled);
  EXPECT_THROW(train_pca(line(), {}, stopped), Cancelled);
  EXPECT_THROW(train_perceptron({line(), {7, -1, 7}}, {}, stopped), Cancelled);
  EXPECT_THROW(train_logistic({line(), {7, -1, 7}}, {}, stopped), Cancelled);
}

TEST_F(OtherMachines, AnExpansionChecksItsParts) {
  EXPECT_THROW(Expansion(Kernel::rbf(), line(), {3, 1, {1, 2}}, {0}), InputError);
  EXPECT_THROW(Expansion(Kernel::precomputed(), Rows::dense({-1}, 1), {1, 1, {1}}, {0}),
               InputError);
}

TEST(Expansion, OfAClassifierGivesItsDecisionValuesFromItsOwnParts) {
  const Rows rows = Rows::dense({0, 1, 3, 4, 7, 9}, 1);
  const Model model = train({rows, {2, 2, 0, 0, 1, 1}}, {});
  const Expansion& own = model.expansion();
  const Matrix values =
      Expansion(own.kernel(), own.centres(), own.coefficients(), own.offsets())(rows);
  const Matrix decisions = model.evaluate(rows, {.decision_values = true}).decision_values;
  ASSERT_EQ(values.columns, 3);
  for (std::size_t k = 0; k < values.values.size(); ++k)
    EXPECT_NEAR(values.values[k], decisions.values[k], 1e-12);
}

}  // namespace
}  // namespace gramian::test
