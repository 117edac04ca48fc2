// These run the CUDA back end on the stand-in for CUDA, or on the GPU if GRAMIAN_TEST_CUDA is set.
// Those that watch or disturb the device always use the stand-in.
#include <gmock/gmock.h>

#include <cstring>
#include <numeric>
#include <thread>
#include <utility>

#include "bound_checks.h"
#include "cuda_stand_in/stand_in.h"
#include "gram/device/device_gram.h"
#include "gram_checks.h"
#include "learn/logistic/logistic_solver.h"
#include "learn/svm/formulations.h"
#include "learn/training_set.h"

namespace gramian::test {
namespace {

using device::DeviceBudget;

constexpr DeviceBudget ample = {.rows = std::size_t{1} << 29, .workspace = std::size_t{1} << 26};
/// So little that most of these tables are streamed, in several tiles. Smaller tiles would make the
/// tests slow, since the stand-in runs a whole block of threads for each.
constexpr DeviceBudget scarce = {.rows = 15000, .workspace = 500000};

bool on_gpu() { return on_test_device().device == Device::cuda; }

device::QueuePool& test_queues() {
  if (on_gpu()) return device::cuda_queues();
  static device::QueuePool pool(stand_in::open_accelerator());
  return pool;
}

std::unique_ptr<Gram> device_gram(const Kernel& kernel, const Rows& rows, DeviceBudget budget,
                                  device::QueuePool& pool = test_queues()) {
  return device::make_device_gram(kernel, rows, RowRole::training, pool, budget, Runtime({}));
}

/// Sets other rows against the table, and then its own.
void check_device(const Rows& left, const Rows& right,
                  const std::vector<KernelCase>& cases = kernel_cases()) {
  const Runtime runtime({});
  for (const KernelCase& test : cases) {
    const Matrix foreign = plain_matrix(test.plain, left, right);
    const std::size_t own_rows = std::min(left.size(), right.size());
    const Matrix own = plain_matrix(test.plain, right.select(all_indices(own_rows)), right);
    for (const DeviceBudget budget : {ample, scarce}) {
      SCOPED_TRACE(test.kernel.str() + (budget.rows == scarce.rows ? " in scarce memory" : ""));
      const auto gram = device_gram(test.kernel, right, budget);
      EXPECT_NEAR(gram->diagonal()[0], own(0, 0), 1e-13 * gram->traits().magnitude);
      if (gram->traits().fits_float) {
        check_operations<float>(*gram, left, left.size(), foreign, runtime);
        check_operations<float>(*gram, right, own_rows, own, runtime);
        check_operations<float>(*gram, right, 1, own, runtime);
      }
      check_operations<double>(*gram, left, left.size(), foreign, runtime);
      check_operations<double>(*gram, right, own_rows, own, runtime);
    }
  }
}

TEST(DeviceTiles, KeepToTheirErrorBounds) {
  check_all_bounds([](const auto& check) {
    check([](const Kernel& kernel, const Rows& rows) { return device_gram(kernel, rows, ample); });
  });
}

TEST(DeviceTiles, NarrowDenseRows) {
  check_device(random_dense(139, 5, 1), random_dense(331, 5, 2));
}
TEST(DeviceTiles, SeveralSlicesOfFeatures) {
  check_device(random_dense(67, 37, 1), random_dense(131, 37, 2));
}
TEST(DeviceTiles, WideDenseRows) {
  check_device(random_dense(9, 601, 1), random_dense(70, 601, 2));
}
TEST(DeviceTiles, Text) { check_device(random_text(140, 6e4, 1), random_text(330, 6e4, 2)); }
TEST(DeviceTiles, IndicesUpToTwoBillion) {
  check_device(random_text(9, 2e9, 1), random_text(100, 2e9, 1));
}

TEST(DeviceTiles, ColumnsThatOnlyTheLeftRowsHave) {
  check_device(sparse_from(points_of(random_dense(9, 7, 1)), 7), random_dense(20, 4, 2));
}

TEST(DeviceTiles, NoCommonFeatureAndNoFeatureAtAll) {
  std::vector<Point> points(400);
  const std::vector<KernelCase> rbf = {{Kernel::rbf(0.7), plain_rbf(0.7)}};
  check_device(random_text(5, 900, 1), sparse_from(points, 900), rbf);
  for (Index r = 0; r < 400; ++r) points[r] = {{r, 0.5}, {r + 1, 0.25}};
  check_device(random_text(5, 900, 1), sparse_from(points, 900), rbf);
}

TEST(DeviceTiles, FurtherLeavesAndCombinatorsOnEveryLayout) {
  std::vector<KernelCase> cases = further_cases();
  cases.push_back({normalize(Kernel::poly(2, 1, 1)) * Kernel::matern(1, 1.5),
                   [](const Point& x, const Point& z) {
                     const double r = std::sqrt(3 * squared_distance(x, z));
                     const PlainKernel poly = plain_poly(2, 1, 1);
                     return poly(x, z) / std::sqrt(poly(x, x) * poly(z, z)) * (1 + r) *
                            std::exp(-r);
                   }});
  cases.push_back({Kernel::matern(2, 0.5), [](const Point& x, const Point& z) {
                     return std::exp(-std::sqrt(squared_distance(x, z)) / 2);
                   }});
  check_device(sizes_of(random_dense(13, 9, 1)), sizes_of(random_dense(70, 7, 2)), cases);
  check_device(sizes_of(random_dense(13, 90, 1, 0.2)), sizes_of(random_dense(70, 90, 2, 0.2)),
               cases);
  check_device(random_text(13, 6e4, 1), random_text(200, 6e4, 2), cases);
}

TEST(DeviceTiles, DistancesSurviveLargeOffsets) {
  const std::vector<KernelCase> rbf = {{Kernel::rbf(0.5), plain_rbf(0.5)}};
  const Rows shifted = random_dense(100, 3, 1, 1, 1.7e9);
  check_device(shifted, shifted, rbf);
  for (const Rows& rows : {random_dense(100, 3, 1), random_text(100, 6e4, 1)}) {
    std::vector<Point> points = points_of(rows);
    for (std::size_t r = 0; r < 5; ++r) points[r][static_cast<Index>(rows.columns()) - 1] += 1e9;
    const Rows clusters = sparse_from(points, rows.columns());
    check_device(clusters, clusters, rbf);
  }
}

TEST(DeviceTiles, WeightedLeavesOnEveryLayoutNearAndFar) {
  check_device(random_dense(13, 90, 1), random_dense(70, 90, 2), weighted_cases(90));
  check_device(random_text(13, 3000, 1), random_text(200, 3000, 2), weighted_cases(3000));
  for (const Rows& rows : far_tables()) {
    check_device(rows.select(all_indices(13)), rows, weighted_cases(rows.columns()));
  }
}

TEST(DeviceTiles, AHugeRareFeatureDoesNotSwampADistanceInDouble) {
  const Rows without = random_text(100, 6e4, 1);
  std::vector<Point> points = points_of(without);
  for (std::size_t r = 0; r < 2; ++r) points[r][59999] = 1e15;
  const Rows rows = sparse_from(points, 60000);
  const std::vector<Index> first = {0};
  const std::vector<Index> second = {1};
  const Runtime runtime({});
  for (const Kernel& kernel : {Kernel::laplacian(0.01), Kernel::chi2(0.01)}) {
    // The two rows agree in that feature, so it adds nothing to their distance.
    const double expected = kernel(without, without)(0, 1);
    std::vector<double> found(1);
    device_gram(kernel, rows, ample)
        ->accumulate<double>(first, std::vector{1.0}, second, found, Reuse::unlikely, runtime);
    EXPECT_NEAR(found[0], expected, 1e-13) << kernel.str();
  }
}

TEST(DeviceTiles, ManyColumnsInAnyOrderAndOneOutput) {
  const Rows rows = random_dense(20000, 3, 1);
  const std::vector<Point> points = points_of(rows);
  std::vector<Index> ids = all_indices(rows.size());
  std::shuffle(ids.begin(), ids.end(), std::mt19937(1));
  // More entries than one transfer holds.
  const std::vector<Index> some(ids.begin() + 7, ids.begin() + 67);
  ColumnWeights<double> weights(ids.size(), 1);
  weights.add_run(0, 100, std::vector<double>(ids.size() - 100, 0.5));
  const Runtime runtime({});
  for (const DeviceBudget budget : {ample, {.rows = ample.rows, .workspace = 2400000}}) {
    const auto gram = device_gram(Kernel::rbf(1), rows, budget);
    const auto columns = gram->columns<double>(ids, Reuse::likely, runtime);
    const auto block = block_of(*columns, {&rows, some}, ids.size(), runtime);
    std::vector<double> projected(some.size());
    columns->project({&rows, some}, weights, projected, runtime);
    for (const std::size_t r : {0U, 31U, 59U}) {
      double sum = 0;
      for (std::size_t c = 0; c < ids.size(); ++c) {
        const double expected = plain_rbf(1)(points[some[r]], points[ids[c]]);
        ASSERT_NEAR(block[r][c], expected, 1e-14);
        sum += c < 100 ? 0 : expected / 2;
      }
      EXPECT_NEAR(projected[r], sum, 1e-9);
    }
  }
}

TEST(DeviceTiles, ABlockOfThreadsSumsSeveralTilesOfRows) {
  const Rows rows = random_dense(1000, 3, 1);
  const std::vector<Index> some = all_indices(590);
  std::vector<double> weights(some.size());
  std::iota(weights.begin(), weights.end(), 1.0);
  std::vector<double> sums(rows.size());
  // This work space allows so few parts that each has 128 rows, but for the last.
  device_gram(Kernel::rbf(1), rows, {.rows = ample.rows, .workspace = 200000})
      ->accumulate<double>(some, weights, all_indices(rows.size()), sums, Reuse::likely,
                           Runtime({}));
  const Matrix entries = Kernel::rbf(1)(rows, rows.select(some));
  for (std::size_t c = 0; c < rows.size(); ++c) {
    const double* column = &entries.values[c * some.size()];
    ASSERT_NEAR(sums[c], std::inner_product(weights.begin(), weights.end(), column, 0.0), 1e-8);
  }
}

TEST(DeviceGram, TheSolverReachesItsToleranceEvenWhenStreaming) {
  const Dataset data = noisy_data(2200, 3, 2, 5);
  Subproblem task = {all_indices(2200), {}, std::vector<double>(2200, 1)};
  for (const double label : data.targets) task.targets.push_back(label == 0 ? 1 : -1);
  const Options options = {.kernel = Kernel::rbf(2), .c = 10};
  for (const DeviceBudget budget : {ample, scarce}) {
    const SubproblemFit machine = fit_subproblem(
        task, options, {}, *device_gram(options.kernel, data.rows, budget), Runtime({}));
    const ModelData model = {.classes = {0, 1},
                             .support_indices = task.rows,
                             .coefficients = {1, 2200, machine.coefficients}};
    EXPECT_LE(true_gap(data, options, model, plain_rbf(2)), 1e-3);
  }
}

TEST(DeviceGram, GivesLogisticRegressionOnSomeRowsTheScoresOfTheCpu) {
  const Runtime runtime({});
  Dataset data = {random_dense(60, 5, 1)};
  std::vector<Index> train;
  for (Index row = 0; row < 60; ++row) {
    data.targets.push_back(row % 3);
    if (row % 4 > 0) train.push_back(row);
  }
  const auto scores_on = [&](const Gram& gram) {
    LogisticSolver solver(gram, LogisticTargets(data, train), std::size_t{1} << 20, runtime);
    EXPECT_LE(solver.solve(1, {.tolerance = 1e-12}).gap, 1e-12);
    return solver.scores(all_indices(60)).values;
  };
  const Kernel kernel = Kernel::rbf(0.2);
  EXPECT_THAT(scores_on(*device_gram(kernel, data.rows, ample)),
              testing::Pointwise(testing::DoubleNear(1e-4),
                                 scores_on(*make_training_gram(kernel, data.rows, runtime))));
}

TEST(DeviceGram, ServesMoreThreadsThanItHasQueues) {
  const Rows rows = random_dense(70, 5, 1);
  const Matrix expected = plain_matrix(plain_rbf(1), rows, rows);
  const auto gram = device_gram(Kernel::rbf(1), rows, ample);
  std::vector<std::jthread> threads;
  for (std::size_t t = 0; t < device::QueuePool::max_queues + 4; ++t) {
    threads.emplace_back([&, t] {
      check_operations<float>(*gram, rows, rows.size() - t, expected, Runtime({.threads = 1}));
    });
  }
}

TEST(DeviceGram, KeepsToItsMemoryAndGivesItBack) {
  constexpr std::size_t memory = 1000000;
  for (const Rows& rows : {random_dense(1500, 200, 1), random_text(1500, 6e4, 1)}) {
    device::QueuePool pool(stand_in::open_accelerator());
    stand_in::usage.peak_bytes = 0;
    const std::vector<Index> ids = all_indices(rows.size());
    std::vector<double> sums(ids.size());
    device_gram(Kernel::rbf(1) + Kernel::linear(), rows, device::share_out(memory), pool)
        ->accumulate<double>(std::span(ids).first(20), std::vector<double>(20, 1), ids, sums,
                             Reuse::likely, Runtime({}));
    EXPECT_LE(stand_in::usage.peak_bytes, memory / 2 + memory / 2 / device::QueuePool::max_queues);
    EXPECT_EQ(stand_in::usage.used_bytes, 0U);
  }
}

TEST(DeviceGram, RefusesADeviceThatDiffersFromTheCpu) {
  device::QueuePool pool(stand_in::open_accelerator());
  const auto expect_refusal = [&]<class T>(T error) {
    // The check's tile is 24 by 24, so its size tells its precision.
    stand_in::faults.spoil_download = [&](std::span<std::byte> tile) {
      if (tile.size() == 24 * 24 * sizeof(T)) reinterpret_cast<T*>(tile.data())[100] += error;
    };
    EXPECT_THAT([&] { device_gram(Kernel::rbf(1), random_dense(50, 3, 1), ample, pool); },
                ::testing::ThrowsMessage<DeviceError>(::testing::HasSubstr("failed its check")));
    stand_in::faults = {};
  };
  expect_refusal(1e-3F);
  expect_refusal(1e-9);
}

TEST(DeviceGram, RefusesWhatOnlyTheCpuComputes) {
  EXPECT_THROW(device_gram(Kernel::precomputed(), Rows::dense({1, 0, 0, 1}, 2), ample), InputError);
  EXPECT_THROW(device_gram(Kernel::spectrum(2), Rows::strings({"abc", "bcd"}), ample), InputError);
}

/// Uses both cuBLAS and the back end's own kernels, on a back end that is opened for the purpose.
void check_fresh_back_end() {
  const Rows rows = random_dense(3, 70, 1);
  device::QueuePool pool(stand_in::open_accelerator());
  check_operations<float>(*device_gram(Kernel::rbf(1), rows, ample, pool), rows, rows.size(),
                          plain_matrix(plain_rbf(1), rows, rows), Runtime({}));
}

TEST(CudaBackEnd, ReportsEachFailedCallAndLeaksNothing) {
  const int open_before = stand_in::usage.open_resources;
  stand_in::faults.calls_to_failure = 1000;
  check_fresh_back_end();
  const int calls = 1000 - stand_in::faults.calls_to_failure;
  EXPECT_GT(calls, 30);
  for (int failing = 1; failing <= calls; ++failing) {
    SCOPED_TRACE(failing);
    stand_in::faults.calls_to_failure = failing;
    EXPECT_THAT(check_fresh_back_end,
                ::testing::ThrowsMessage<DeviceError>(::testing::HasSubstr("out of memory")));
    EXPECT_EQ(stand_in::usage.open_resources, open_before);
  }
  stand_in::faults = {};
}

TEST(CudaBackEnd, UsesTheFirstDeviceAndLeavesTheThreadsChoice) {
  stand_in::current_device = 1;
  check_fresh_back_end();
  EXPECT_EQ(stand_in::open_accelerator()->free_memory(), stand_in::device_bytes);
  EXPECT_EQ(std::exchange(stand_in::current_device, 0), 1);
}

TEST(CudaBackEnd, CountsKeptMemoryAsFreeAndTrimsIt) {
  constexpr std::size_t bytes = std::size_t{300} << 20;
  const auto accelerator = stand_in::open_accelerator();
  void* memory = accelerator->allocate(bytes);
  EXPECT_EQ(accelerator->free_memory(), stand_in::device_bytes - bytes);
  accelerator->release(memory);
  EXPECT_EQ(accelerator->free_memory(), stand_in::device_bytes);
  accelerator->trim();
  EXPECT_LT(stand_in::usage.reserved_bytes, bytes);
}

TEST(CudaBackEnd, KeepsUploadsThatTogetherExceedItsPinnedMemory) {
  std::vector<std::uint32_t> values(device::DeviceArray<std::uint32_t>::piece + 1000);
  std::iota(values.begin(), values.end(), 0);
  const device::QueuePool::Lease lease(test_queues());
  const device::DeviceArray<std::uint32_t> array(*lease, values);
  std::size_t equal = 0;
  array.download(*lease, [&](std::size_t offset, std::span<const std::uint32_t> some) {
    if (std::memcmp(some.data(), &values[offset], some.size_bytes()) == 0) equal += some.size();
  });
  EXPECT_EQ(equal, values.size());
}

}  // namespace
}  // namespace gramian::test
