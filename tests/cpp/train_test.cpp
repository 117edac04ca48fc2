#include <gtest/gtest.h>

#include <iostream>
#include <numeric>
#include <stop_token>
#include <thread>

#include "reference.h"

namespace gramian::test {
namespace {

constexpr Formulation all_formulations[] = {Formulation::c_svc, Formulation::nu_svc,
                                            Formulation::one_class, Formulation::epsilon_svr,
                                            Formulation::nu_svr};

// An object, so that it hides gramian::train from argument-dependent lookup too.
const auto train = [](const Dataset& data, const Options& options, const Context& context = {}) {
  return gramian::train(data, options, on_test_device(context));
};

Dataset data_for(Formulation kind, std::size_t rows, std::size_t columns, unsigned seed) {
  return noisy_data(rows, columns, kind <= Formulation::nu_svc ? 2 : 0, seed);
}

std::vector<double> decisions(const Model& model, const Rows& rows) {
  return model.evaluate(rows, {.decision_values = true}, on_test_device()).decision_values.values;
}

void expect_same_model(const ModelData& a, const ModelData& b) {
  EXPECT_EQ(a.support_indices, b.support_indices);
  EXPECT_EQ(a.coefficients.values, b.coefficients.values);
  EXPECT_EQ(a.rho, b.rho);
  EXPECT_EQ(a.probability_a, b.probability_a);
}

TEST(Train, TwoPointsGiveTheClosedForm) {
  const Dataset data = {Rows::dense({1, 1, 3, 3}, 2), {-1, 1}};
  const Model model = train(data, {.kernel = Kernel::linear(), .c = 100});
  EXPECT_EQ(model.data().classes, (std::vector<double>{1, -1}));
  EXPECT_NEAR(model.data().coefficients(0, 0), 0.25, 1e-12);
  EXPECT_NEAR(model.data().rho[0], 2, 1e-12);
  EXPECT_NEAR(model.data().reports[0].objective, -0.25, 1e-12);
}

TEST(Train, EveryFormulationReachesItsTolerance) {
  for (const Formulation kind : all_formulations) {
    for (const std::size_t rows : {80U, 2600U}) {
      SCOPED_TRACE(static_cast<int>(kind) * 10000 + rows);
      const Dataset data = data_for(kind, rows, 3, 5);
      const Options options = {.formulation = kind, .kernel = Kernel::rbf(2), .c = 10, .nu = 0.4};
      const Model model = train(data, options);
      const FitReport& report = model.data().reports[0];
      const double gap = true_gap(data, options, model.data(), plain_rbf(2));
      EXPECT_LE(gap, report.kkt_gap + 1e-11);
      EXPECT_LE(report.kkt_gap, 1e-3);
      const auto& beta = model.data().coefficients.values;
      const double scale = kind == Formulation::nu_svc ? report.equivalent_parameter : 1;
      EXPECT_NEAR(std::accumulate(beta.begin(), beta.end(), 0.0),
                  kind == Formulation::one_class ? 0.4 * static_cast<double>(rows) : 0,
                  1e-7 * scale);
    }
  }
}

TEST(Train, EverySimdTargetReachesTheTolerance) {
  for_each_simd_target([](const char* target) {
    std::cout << "SIMD target: " << target << '\n';
    for (const std::size_t rows : {60U, 500U}) {
      const Dataset data = noisy_data(rows, 3, 2, 1);
      const Options options = {.kernel = Kernel::rbf(2), .c = 10};
      EXPECT_LE(true_gap(data, options, train(data, options).data(), plain_rbf(2)), 1e-3) << target;
    }
  });
}

TEST(Train, AnIndefiniteKernelEndsAtAStationaryPoint) {
  const auto plain = [](const Point& x, const Point& z) { return std::tanh(2 * dot(x, z) - 0.5); };
  for (const Formulation kind : all_formulations) {
    const Dataset data = data_for(kind, 700, 3, 5);
    const Options options = {.formulation = kind, .kernel = Kernel::sigmoid(2, -0.5), .nu = 0.7};
    EXPECT_LE(true_gap(data, options, train(data, options).data(), plain), 1e-3);
  }
}

TEST(Train, RefinesWhereFloatDrifts) {
  const Dataset data = noisy_data(1500, 2, 2, 3);
  const Options options = {.kernel = Kernel::rbf(1), .c = 1000, .tolerance = 1e-5};
  EXPECT_LE(true_gap(data, options, train(data, options).data(), plain_rbf(1)), 2e-5);
}

/// Here far tiles are skipped, and a round solves several working sets.
TEST(Train, ANarrowKernelKeepsTheToleranceOnAnyThreads) {
  for (const Formulation kind :
       {Formulation::c_svc, Formulation::nu_svc, Formulation::epsilon_svr}) {
    SCOPED_TRACE(static_cast<int>(kind));
    const Dataset data = data_for(kind, 4500, 2, 3);
    const Options options = {.formulation = kind, .kernel = Kernel::rbf(40), .c = 10};
    const Model model = train(data, options);
    const double reported = model.data().reports[0].kkt_gap;
    EXPECT_LE(true_gap(data, options, model.data(), plain_rbf(40)), reported);
    EXPECT_LE(reported, 1e-3);
    expect_same_model(model.data(), train(data, options, {.threads = 1}).data());
  }
}

TEST(Train, AViewOfAMatrixMayBeRefilledBetweenFits) {
  std::vector<double> values = {1, 0, 0, 1};
  const Dataset data = {Rows::view(std::span<const double>(values), 2), {1, -1}};
  const Options options = {.kernel = Kernel::precomputed(), .c = 10};
  EXPECT_NEAR(gramian::train(data, options).data().coefficients(0, 0), 1, 1e-9);
  values[1] = 0.5;
  EXPECT_THROW(gramian::train(data, options), InputError);
  values[2] = 0.5;
  EXPECT_NEAR(gramian::train(data, options).data().coefficients(0, 0), 2, 1e-9);
}

TEST(Train, EqualRowsShareTheirCoefficientWithinBounds) {
  for (const Formulation kind : all_formulations) {
    const Dataset distinct = data_for(kind, 40, 2, 3);
    Dataset data;
    std::vector<Index> copies;
    for (Index row = 0; row < 130; ++row) {
      copies.push_back(row % 40);
      data.targets.push_back(distinct.targets[row < 120 ? row % 40 : 0]);
      data.weights.push_back(0.1 * (1 + row % 7));
    }
    data.rows = distinct.rows.select(copies);
    const Options options = {.formulation = kind, .c = 3, .nu = 0.5};
    EXPECT_LE(true_gap(data, options, train(data, options).data(), plain_rbf(1)), 1e-3);
  }
}

TEST(Train, ThreadsAndMemoryChangeNothing) {
  for (const std::size_t columns : {4U, 120U}) {
    for (const int classes : {2, 3}) {
      const Dataset data = noisy_data(2500, columns, classes, 2);
      const Options options = {.kernel = Kernel::rbf(1), .c = 4, .probability = classes == 3};
      const Model one = train(data, options, {.threads = 1});
      expect_same_model(one.data(), train(data, options, {.threads = 2}).data());
      expect_same_model(one.data(), train(data, options, {.memory_budget = 6000000}).data());
    }
  }
}

TEST(Train, DenseAndSparseStorageGiveOneModel) {
  Dataset data = noisy_data(600, 40, 2, 4);
  data.rows = random_dense(600, 40, 4, 0.2);
  const Model dense = train(data, {});
  data.rows = sparse_from(points_of(data.rows), 40);
  expect_same_model(dense.data(), train(data, {}).data());
}

TEST(Train, AWeightIsSoManyCopies) {
  for (const Formulation kind : all_formulations) {
    Dataset weighted = data_for(kind, 90, 3, 6);
    std::vector<Index> copies;
    Dataset repeated;
    for (Index row = 0; row < 90; ++row) {
      weighted.weights.push_back(row % 4);
      copies.insert(copies.end(), row % 4, row);
      repeated.targets.insert(repeated.targets.end(), row % 4, weighted.targets[row]);
    }
    repeated.rows = weighted.rows.select(copies);
    const Options options = {.formulation = kind, .nu = 0.45, .tolerance = 1e-9};
    const Model model = train(weighted, options);
    for (const Index row : model.data().support_indices) EXPECT_NE(row % 4, 0);
    const auto expected = decisions(train(repeated, options), weighted.rows);
    const auto found = decisions(model, weighted.rows);
    for (std::size_t r = 0; r < 90; ++r)
      ASSERT_NEAR(found[r], expected[r], 1e-5) << static_cast<int>(kind);
  }
}

TEST(Train, EachClassPairIsItsOwnTwoClassProblem) {
  const Dataset data = noisy_data(300, 3, 4, 7);
  const Options options = {
      .c = 5, .tolerance = 1e-9, .class_weights = {{2, 3}}, .class_order = ClassOrder::sorted};
  const Matrix all =
      train(data, options).evaluate(data.rows, {.decision_values = true}).decision_values;
  std::size_t pair = 0;
  for (int first = 0; first < 4; ++first) {
    for (int second = first + 1; second < 4; ++second, ++pair) {
      Dataset two = data;
      for (const double label : data.targets) {
        two.weights.push_back(label != first && label != second ? 0 : label == 2 ? 3 : 1);
      }
      Options plain = options;
      plain.class_weights = {};
      const auto expected = decisions(train(two, plain), data.rows);
      for (std::size_t r = 0; r < 300; ++r) ASSERT_NEAR(all(r, pair), expected[r], 1e-5);
    }
  }
}

TEST(Train, StopsAtTheStepLimitAndSaysSo) {
  const Model model = train(noisy_data(200, 3, 2, 1), {.max_iterations = 7});
  EXPECT_EQ(model.data().reports[0].iterations, 7);
  EXPECT_FALSE(model.data().reports[0].converged);
  ASSERT_EQ(model.data().warnings.size(), 1U);
  EXPECT_EQ(model.data().warnings[0].kind, Warning::Kind::convergence);
}

TEST(Train, CanBeCancelledFromItsOwnProgressReport) {
  std::stop_source source;
  Progress last;
  const auto on_progress = [&](const Progress& progress) {
    last = progress;
    if (progress.iterations > 0) source.request_stop();
  };
  EXPECT_THROW(train(noisy_data(100000, 4, 3, 1), {.c = 1000},
                     {.on_progress = on_progress, .stop = source.get_token()}),
               Cancelled);
  EXPECT_EQ(last.problems, 3U);
  EXPECT_GT(last.iterations, 0);
}

TEST(Train, RefusesWhatItCannotLearnFrom) {
  const Rows rows = Rows::dense({0, 1, 2}, 1);
  EXPECT_THROW(train({}, {}), InputError);
  EXPECT_THROW(train(noisy_data(200, 2, 0, 1), {}), InputError);
  EXPECT_THROW(train({rows, {0, 1}}, {}), InputError);
  EXPECT_THROW(train({rows, {0, 1, NAN}}, {}), InputError);
  EXPECT_THROW(train({rows, {0, 1, 1}, {1, -1, 1}}, {}), InputError);
  EXPECT_THROW(train({rows, {0, 1, 1}, {0, 0, 0}}, {}), InputError);
  EXPECT_THROW(train({rows, {0, 1, 1}}, {.c = 0}), InputError);
  EXPECT_THROW(train({rows, {0, 1, 1}}, {.kernel = Kernel::precomputed()}), InputError);
  EXPECT_THROW(train({rows, {0, 1, 1}}, {.formulation = Formulation::nu_svc, .nu = 0.7}),
               InputError);
  EXPECT_THROW(Rows::dense({0, INFINITY}, 1), InputError);
  EXPECT_THROW(Rows::sparse({0, 2}, {1, 1}, {1, 2}, 3), InputError);
  EXPECT_THROW(Kernel::rbf(-1), InputError);
}

TEST(Predict, MatchesThePlainSumAndIgnoresTheBatch) {
  const Dataset data = noisy_data(3000, 20, 2, 8);
  const Model model = train(data, {.kernel = Kernel::rbf(1)});
  const Rows test = random_dense(70, 20, 9);
  const auto batch = decisions(model, test);
  const auto vectors = points_of(model.data().support_vectors);
  const auto points = points_of(test);
  for (Index r = 0; r < 70; ++r) {
    double expected = -model.data().rho[0];
    for (std::size_t v = 0; v < vectors.size(); ++v) {
      expected += model.data().coefficients(0, v) * plain_rbf(1)(vectors[v], points[r]);
    }
    ASSERT_NEAR(batch[r], expected, 5e-4);
    ASSERT_EQ(decisions(model, test.select({&r, 1}))[0], batch[r]);
  }
  EXPECT_THROW(static_cast<void>(model.predict(random_dense(1, 19, 1))), InputError);
}

TEST(CrossValidate, LeaveOneOutEqualsTrainingWithoutEachRow) {
  const Dataset data = noisy_data(25, 2, 0, 3);
  const Options options = {.formulation = Formulation::epsilon_svr, .tolerance = 1e-9};
  const CrossValidation result = cross_validate(data, options, 25, on_test_device());
  for (Index row = 0; row < 25; ++row) {
    Dataset others = data;
    others.weights.assign(25, 1);
    others.weights[row] = 0;
    EXPECT_NEAR(result.predictions[row], train(others, options).predict(data.rows)[row], 1e-7);
  }
}

}  // namespace
}  // namespace gramian::test
