#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "compress/draws.h"
#include "compress/kernel_tile.h"
#include "data/arrays.h"
#include "evaluate/metrics.h"
#include "gramian/gramian.h"
#include "model/votes.h"

namespace gramian::test {
namespace {

using ::testing::DoubleNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;

/// Points of a square. Their class is their ring around its middle, and some labels are wrong.
Dataset noisy_rings(std::size_t size, std::uint64_t seed, double classes = 2, double noise = 0.1) {
  std::mt19937_64 random(seed);
  std::vector<double> values;
  Dataset data;
  for (std::size_t row = 0; row < size; ++row) {
    const double x = 2 * draw_share(random) - 1;
    const double y = 2 * draw_share(random) - 1;
    values.insert(values.end(), {x, y});
    const double place = draw_share(random) < noise ? draw_share(random) : (x * x + y * y) / 1.3;
    data.targets.push_back(std::min(std::floor(classes * place), classes - 1));
  }
  data.rows = Rows::dense(std::move(values), 2);
  return data;
}

double share_alike(const std::vector<double>& first, const std::vector<double>& second) {
  return accuracy({first, second});
}

/// Σ weight · K(row, centre), by the library's evaluation in double precision.
double weighted_kernel_sum(const Kernel& kernel, const RowMajorFloats& rows,
                           const Eigen::MatrixXd& centres, const Eigen::ArrayXXf& weights) {
  const Matrix values = kernel(Rows::dense({rows.data(), rows.data() + rows.size()}, 3),
                               Rows::dense({centres.data(), centres.data() + centres.size()}, 3));
  const auto table = RowMajorMatrix::Map(values.values.data(), weights.rows(), weights.cols());
  return (table.array() * weights.cast<double>()).sum();
}

TEST(Compress, SlopesAreThoseOfFiniteDifferences) {
  std::mt19937_64 random(1);
  const auto draw = [&random] { return static_cast<float>(draw_share(random)); };
  const RowMajorFloats rows = RowMajorFloats::NullaryExpr(KernelBatch::size, 3, draw);
  const Eigen::MatrixXf centres = Eigen::MatrixXf::NullaryExpr(3, 2, draw);
  const Eigen::ArrayXXf weights = Eigen::ArrayXXf::NullaryExpr(KernelBatch::size, 2, draw);
  const Eigen::RowVectorXf origin = Eigen::RowVector3f(0.5F, 0.25F, 0.75F);
  const Narrowing narrowing(0.25F, -0.5F);
  for (const char* text :
       {"linear", "rbf(sigma=0.7)", "poly(degree=3, gamma=0.5, coef0=1)",
        "sigmoid(gamma=0.5, coef0=-0.2)", "laplacian(gamma=2, weights=[1, 0, 3])", "matern(nu=0.5)",
        "matern(nu=1.5)", "matern(nu=2.5)",
        "0.5*rbf(gamma=2, weights=[1, 2, 0.5]) + rbf(gamma=1) * laplacian(gamma=1) + 2",
        "exp(0.3*linear) * rbf(gamma=3, columns=[2, 0])^2"}) {
    SCOPED_TRACE(text);
    const Kernel kernel = Kernel::parse(text);
    ASSERT_TRUE(has_slopes(kernel));
    KernelBatch batch(kernel, origin);
    batch.set_rows(rows.rowwise() - origin, narrowing);
    KernelTile tile(batch, centres.cols());
    const double sum = (tile.evaluate(centres.colwise() - origin.transpose()) * weights).sum();
    tile.value_slopes() = weights;
    Eigen::MatrixXf slopes(3, 2);
    const Narrowing narrowing_slopes = tile.differentiate(slopes);

    const auto sum_at = [&](const Eigen::MatrixXd& moved, const Narrowing& factors) {
      return weighted_kernel_sum(narrowed_kernel(kernel, factors), rows, moved, weights);
    };
    const Eigen::MatrixXd here = centres.cast<double>();
    const double tolerance = 1e-3 * std::abs(sum);
    EXPECT_NEAR(sum, sum_at(here, narrowing), tolerance);
    for (Eigen::Index k = 0; k < here.size(); ++k) {
      Eigen::MatrixXd moved = here;
      moved(k) += 1e-7;
      EXPECT_NEAR(slopes(k), (sum_at(moved, narrowing) - sum_at(here, narrowing)) / 1e-7,
                  tolerance);
    }
    for (const Narrowing& step : {Narrowing(0.01F, 0), Narrowing(0, 0.01F)}) {
      EXPECT_NEAR((narrowing_slopes * step).sum() / 0.01,
                  (sum_at(here, narrowing + step) - sum_at(here, narrowing - step)) / 0.02,
                  tolerance);
    }
  }
  EXPECT_FALSE(has_slopes(Kernel::rbf() + Kernel::chi2()));
}

TEST(Compress, AFewVectorsKeepTheAnswersOnAnyNumberOfThreads) {
  const Dataset data = noisy_rings(600, 1, 3);
  const Dataset fresh = noisy_rings(1000, 2, 3);
  const Model model = train(data, {.kernel = Kernel::rbf(2), .c = 3, .probability = true});
  const CompressedModel small = compress(model, {data.rows}, {.vectors = 26}, {.threads = 2});
  EXPECT_EQ(small.expansion().centres().size(), 26U);
  EXPECT_GT(model.data().support_vectors.size(), 200U);
  EXPECT_GT(share_alike(small.predict(fresh.rows), model.predict(fresh.rows)), 0.97);
  EXPECT_EQ(small.compression().metric, "agreement");
  EXPECT_LT(5 * small.compression().after.bytes, small.compression().before.bytes);

  const Matrix wanted =
      model.with_sorted_classes().evaluate(fresh.rows, {.probabilities = true}).probabilities;
  const Matrix found = small.probabilities(fresh.rows);
  double distance = 0;
  for (std::size_t k = 0; k < found.values.size(); ++k)
    distance += std::abs(found.values[k] - wanted.values[k]);
  EXPECT_LT(distance / static_cast<double>(found.values.size()), 0.05);

  const CompressedModel again = compress(model, {data.rows}, {.vectors = 26}, {.threads = 1});
  EXPECT_EQ(again.decision_values(fresh.rows).values, small.decision_values(fresh.rows).values);
}

// The best student of one vector is known here, and is none of the rows.
TEST(Compress, ACentreMovesToWhereTheTeacherHasItsBump) {
  const Rows centres = Rows::dense({0.301, -0.2, 0.299, -0.2, 0.3, -0.201, 0.3, -0.199}, 2);
  const RidgeModel bump = {Expansion(Kernel::rbf(3), centres, {4, 1, {1, 1, 1, 1}}, {7})};
  const Expansion one = compress(bump, {noisy_rings(50, 1).rows}, {.vectors = 1}).expansion();
  EXPECT_THAT(as_matrix(one.centres()).values, Pointwise(DoubleNear(0.005), {0.3, -0.2}));
  EXPECT_NEAR(one.coefficients().values[0], 4, 0.05);
  EXPECT_NEAR(one.offsets()[0], 7, 0.05);
}

// This model has learnt its noise by heart, and so is right on nearly all of its training rows.
TEST(Compress, AStandInGivesTheScoreThatNewRowsWouldGive) {
  const Dataset data = noisy_rings(500, 1, 2, 0.5);
  const Dataset fresh = noisy_rings(2000, 2, 2, 0.5);
  const Options options = {.kernel = Kernel::laplacian(10), .c = 100};
  const Model model = train(data, options);
  const CompressedModel flattered = compress(model, data, {.vectors = 4});
  EXPECT_GT(flattered.compression().before.score, 0.98);
  const auto tells_of_training = ::testing::Contains(
      ::testing::Field(&Warning::message, HasSubstr("trained on some of these rows")));
  EXPECT_THAT(flattered.warnings(), tells_of_training);

  const CompressedModel honest = compress(model, data, {.vectors = 4, .training = options});
  EXPECT_THAT(honest.warnings(), ::testing::Not(tells_of_training));
  EXPECT_NEAR(honest.compression().before.score,
              share_alike(model.predict(fresh.rows), fresh.targets), 0.12);
  EXPECT_THAT(compress(model, fresh, {.vectors = 4}).warnings(), ::testing::Not(tells_of_training));
}

TEST(Compress, TheSearchStopsAtASmallModelWithinTheLoss) {
  const Model model = train(noisy_rings(500, 1), {.kernel = Kernel::rbf(2), .c = 3});
  const Compression done = compress(model, noisy_rings(1000, 2), {.max_loss = 0.02}).compression();
  EXPECT_LE(done.before.score - done.after.score, 0.02 + 1e-9);
  // One bump draws a ring.
  EXPECT_LE(done.after.vectors, 4U);
}

// A constant would be within this loss, since the three small clusters hold 3% of the rows.
TEST(Compress, ARareClassIsKeptOrItsLossIsTold) {
  Dataset data = noisy_rings(1000, 1);
  const Matrix points = as_matrix(data.rows);
  for (std::size_t row = 0; row < points.rows; ++row) {
    const double x = points(row, 0);
    const double y = points(row, 1);
    data.targets[row] =
        std::min({std::hypot(x - 0.6, y), std::hypot(x + 0.6, y), std::hypot(x, y - 0.6)}) < 0.11
            ? 1
            : 0;
  }
  const Model model = train(data, {.kernel = Kernel::rbf(10), .c = 100});
  const auto rare_rows = [&](const auto& machine) {
    return std::ranges::count(machine.predict(data.rows), 1);
  };
  const CompressedModel searched = compress(model, {data.rows}, {.max_loss = 0.08});
  EXPECT_GE(5 * rare_rows(searched), 4 * rare_rows(model));
  EXPECT_TRUE(searched.warnings().empty());
  EXPECT_THAT(compress(model, {data.rows}, {.vectors = 1}).warnings().at(0).message,
              HasSubstr("gives it to only"));

  Matrix unscaled = points;
  for (double& value : unscaled.values) value = 100 * value + 500;
  const CompressedModel blind = compress(model, {Rows::dense(unscaled.values, 2)}, {.vectors = 1});
  EXPECT_THAT(blind.warnings().at(0).message, HasSubstr("the same label"));
}

TEST(Compress, CentresThatCannotMoveAreChosenAmongTheRows) {
  const Dataset data = noisy_rings(400, 1);
  const Kernel kernel = normalize(Kernel::poly(4));
  const Model model = train(data, {.kernel = kernel, .c = 10});
  const CompressedModel small = compress(model, {data.rows}, {.vectors = 15});
  const Rows fresh = noisy_rings(1000, 2).rows;
  EXPECT_GT(share_alike(small.predict(fresh), model.predict(fresh)), 0.97);
  EXPECT_EQ(small.expansion().kernel().str(), kernel.str());
  EXPECT_THAT(as_matrix(small.expansion().centres()).values,
              ::testing::IsSubsetOf(as_matrix(data.rows).values));
}

TEST(Compress, SparseCentresStaySparseWhereThatLosesNothing) {
  // The rows are a few patterns of one feature each, so a few of them span every function.
  constexpr std::size_t patterns = 8;
  std::vector<double> values;
  Dataset data;
  for (std::size_t row = 0; row < 400; ++row) {
    for (std::size_t j = 0; j < patterns; ++j)
      values.push_back(j == row % patterns ? 1 + 1e-4 * static_cast<double>(row) : 0);
    data.targets.push_back(row % patterns < 3 ? 1 : 0);
  }
  data.rows = Rows::dense(std::move(values), patterns);
  const Model model = train(data, {.c = 0.03});
  const Rows centres = compress(model, {data.rows}, {.vectors = 10}).expansion().centres();
  for (std::size_t c = 0; c < centres.size(); ++c) EXPECT_EQ(centres.entries(c).size(), 1U);
}

TEST(Compress, ALeadIsCertainOnlyBeyondBothErrors) {
  EXPECT_TRUE(is_leader_certain(std::vector{1.0, 3.0, 2.0}, std::vector{0.4, 0.4, 0.4}));
  EXPECT_FALSE(is_leader_certain(std::vector{1.0, 3.0, 2.0}, std::vector{1.7, 0.4, 0.4}));
  EXPECT_FALSE(is_leader_certain(std::vector{-0.3}, std::vector{0.4}));
}

TEST(Compress, ADetectorStillFlagsFarRowsAndAsManyNearOnes) {
  const Dataset data = noisy_rings(1000, 1);
  const Model model =
      train(data, {.formulation = Formulation::one_class, .kernel = Kernel::rbf(1), .nu = 0.2});
  const CompressedModel small = compress(model, {data.rows}, {.vectors = 20});
  const Rows fresh = noisy_rings(1000, 2).rows;
  EXPECT_GT(share_alike(small.predict(fresh), model.predict(fresh)), 0.95);
  EXPECT_THAT(small.predict(Rows::dense({1.5, 0, -2, 2, 0, 4, 100, 100}, 2)), ::testing::Each(-1));
}

TEST(Compress, ALinearModelBecomesItsWeightVectorsWithoutLoss) {
  const Dataset data = noisy_rings(200, 1, 3);
  const Model model = train(data, {.kernel = Kernel::linear(), .class_order = ClassOrder::sorted});
  const CompressedModel small = compress(model, {data.rows});
  EXPECT_EQ(small.compression().after.vectors, 3U);
  EXPECT_THAT(small.expansion()(data.rows).values,
              Pointwise(DoubleNear(1e-9), model.expansion()(data.rows).values));
}

TEST(Compress, ASmallModelIsKeptAndBadRequestsAreRefused) {
  const Dataset data = noisy_rings(60, 1);
  const Model model = train(data, {});
  const CompressedModel kept = compress(model, {data.rows}, {.vectors = 60});
  EXPECT_EQ(kept.predict(data.rows), model.predict(data.rows));
  EXPECT_THAT(kept.warnings().at(0).message, HasSubstr("kept as it is"));
  EXPECT_THROW(std::ignore = kept.probabilities(data.rows), InputError);
  EXPECT_THROW(compress(model, data, {.vectors = 0}), InputError);
  EXPECT_THROW(compress(model, data, {.max_loss = 5}), InputError);
  EXPECT_THROW(compress(model, noisy_rings(9, 1)), InputError);
  EXPECT_THROW(compress(model, {data.rows, {1, 0}}), InputError);
  EXPECT_THROW(compress(model, {data.rows, std::vector(60, 7.0)}), InputError);
  EXPECT_THROW(compress(model, {Rows::dense(as_matrix(data.rows).values, 3)}), InputError);
}

}  // namespace
}  // namespace gramian::test
