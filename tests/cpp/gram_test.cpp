#include <gtest/gtest.h>

#include <set>

#include "data/row_storage.h"
#include "gram/cached_gram.h"
#include "gram/cpu/cpu_gram.h"
#include "gram/cpu/grid_measure.h"
#include "gram/cpu/tile_ops.h"
#include "reference.h"

namespace gramian::testing {
namespace {

struct KernelCase {
  Kernel kernel;
  PlainKernel plain;
};

std::vector<KernelCase> kernel_cases() {
  return {
      {Kernel::linear(), dot},
      {Kernel::poly(3, 0.5, 1), plain_poly(3, 0.5, 1)},
      {Kernel::poly(5, 0.25, -0.5), plain_poly(5, 0.25, -0.5)},
      {Kernel::rbf(0.7), plain_rbf(0.7)},
      {Kernel::sigmoid(0.8, -0.2),
       [](const Point& x, const Point& z) { return std::tanh(0.8 * dot(x, z) - 0.2); }},
      {0.7 * Kernel::rbf(2) + Kernel::poly(2, 0.5, 1) * Kernel::rbf(0.1),
       [](const Point& x, const Point& z) {
         return 0.7 * plain_rbf(2)(x, z) + plain_poly(2, 0.5, 1)(x, z) * plain_rbf(0.1)(x, z);
       }},
  };
}

Point sizes_of(Point x) {
  for (auto& entry : x) entry.second = std::abs(entry.second);
  return x;
}

/// For non-negative rows.
std::vector<KernelCase> further_cases() {
  const auto summed = [](auto term) {
    return [term](const Point& x, const Point& z) { return sum_over_columns(x, z, term); };
  };
  const auto l1 = summed([](double a, double b) { return std::abs(a - b); });
  const auto chi2 = summed([](double a, double b) { return (a - b) * (a - b) / (a + b); });
  const auto two = [](Point x) { return Point{{0, x[2]}, {1, x[0]}}; };
  return {
      {Kernel::laplacian(0.3),
       [=](const Point& x, const Point& z) { return std::exp(-0.3 * l1(x, z)); }},
      {Kernel::chi2(0.4),
       [=](const Point& x, const Point& z) { return std::exp(-0.4 * chi2(x, z)); }},
      {Kernel::intersection(), summed([](double a, double b) { return std::min(a, b); })},
      {Kernel::matern(2, 2.5),
       [](const Point& x, const Point& z) {
         const double r = std::sqrt(5 * squared_distance(x, z)) / 2;
         return (1 + r + r * r / 3) * std::exp(-r);
       }},
      {pow(exp(Kernel::cosine()) + 1, 2),
       [](const Point& x, const Point& z) {
         return std::pow(std::exp(dot(x, z) / std::sqrt(dot(x, x) * dot(z, z))) + 1, 2);
       }},
      {on_columns(Kernel::rbf(1) + Kernel::linear(), {2, 0}),
       [=](const Point& x, const Point& z) {
         return plain_rbf(1)(two(x), two(z)) + dot(two(x), two(z));
       }},
  };
}

template <class T>
std::vector<std::vector<T>> block_of(const GramColumns<T>& columns, RowSet rows, std::size_t count,
                                     const Runtime& runtime) {
  std::vector<std::vector<T>> block(rows.size(), std::vector<T>(padded_width(count)));
  std::vector<T*> places;
  places.reserve(block.size());
  for (auto& row : block) places.push_back(row.data());
  columns.block(rows, places, runtime);
  for (auto& row : block) row.resize(count);
  return block;
}

Matrix plain_matrix(const PlainKernel& kernel, const Rows& left, const Rows& right) {
  Matrix matrix = {left.size(), right.size()};
  const auto columns = points_of(right);
  for (const Point& x : points_of(left)) {
    for (const Point& z : columns) matrix.values.push_back(kernel(x, z));
  }
  return matrix;
}

/// block, accumulate and project against `expected`, for the first `count` rows of `left`.
template <class T>
void check_operations(const Gram& gram, const Rows& left, std::size_t count, const Matrix& expected,
                      const Runtime& runtime) {
  const double tolerance = (sizeof(T) == sizeof(float) ? 2e-6 : 1e-14) * gram.traits().magnitude;
  const std::vector<Index> ids = all_indices(count);
  const std::size_t width = expected.columns;
  const auto columns = gram.columns<T>(all_indices(width), Reuse::likely, runtime);
  const auto block = block_of(*columns, {&left, ids}, width, runtime);
  const auto weight = [](std::size_t k) { return std::cos(static_cast<double>(k)); };
  std::vector<double> weights(std::max(count, width));
  for (std::size_t k = 0; k < weights.size(); ++k) weights[k] = weight(k);
  std::vector<double> sums(padded_width(width), 1);
  columns->accumulate({&left, ids}, std::span(weights).first(count), sums, runtime);
  const std::size_t split = width / 3;
  ColumnWeights<T> runs(width, 2);
  runs.add_run(1, 0, std::span(weights).first(split));
  runs.add_run(0, split, std::span(weights).subspan(split, width - split));
  std::vector<double> projected(2 * count);
  columns->project({&left, ids}, runs, projected, runtime);

  std::vector<double> true_projected(2 * count);
  double worst_entry = 0;
  for (std::size_t c = 0; c < width; ++c) {
    double sum = 1;
    for (std::size_t r = 0; r < count; ++r) {
      const double error = std::abs(block[r][c] - expected(r, c));
      if (!(error <= worst_entry)) worst_entry = error;
      sum += weight(r) * expected(r, c);
      true_projected[2 * r + (c < split ? 1 : 0)] += weight(c) * expected(r, c);
    }
    ASSERT_NEAR(sums[c], sum, 8 * tolerance);
  }
  ASSERT_LE(worst_entry, tolerance);
  for (std::size_t k = 0; k < projected.size(); ++k) {
    ASSERT_NEAR(projected[k], true_projected[k], 30 * tolerance);
  }
}

void check_tiles(const Rows& left, const Rows& right,
                 const std::vector<KernelCase>& cases = kernel_cases()) {
  const Runtime runtime({});
  for (const KernelCase& test : cases) {
    SCOPED_TRACE(test.kernel.str());
    const Matrix expected = plain_matrix(test.plain, left, right);
    const auto gram = make_cpu_gram(test.kernel, right, RowRole::training, runtime);
    const Point last = points_of(right).back();
    EXPECT_NEAR(gram->diagonal().back(), test.plain(last, last), 1e-13 * gram->traits().magnitude);
    for_each_simd_target([&](const char* target) {
      SCOPED_TRACE(target);
      for (const std::size_t count : {std::size_t{1}, std::size_t{8}, left.size()}) {
        check_operations<float>(*gram, left, count, expected, runtime);
        check_operations<double>(*gram, left, count, expected, runtime);
      }
    });
  }
}

TEST(Tiles, EveryTargetIsReallyReached) {
  std::set<const void*> tables;
  std::size_t targets = 0;
  for_each_simd_target([&](const char*) {
    tables.insert(&tile_ops<float>());
    ++targets;
  });
  EXPECT_EQ(tables.size(), targets);
}

TEST(Tiles, NarrowDenseRows) { check_tiles(random_dense(53, 5, 1), random_dense(331, 5, 2)); }
TEST(Tiles, WideDenseRows) { check_tiles(random_dense(9, 600, 1), random_dense(70, 600, 2)); }

TEST(Tiles, SparseRowsOnPanels) {
  check_tiles(random_dense(51, 60, 1, 0.15), random_dense(130, 60, 2, 0.15));
}

TEST(Tiles, TextOnAnInvertedIndex) {
  check_tiles(random_text(50, 6e4, 1), random_text(1030, 6e4, 2));
}

TEST(Tiles, IndicesUpToTwoBillion) {
  check_tiles(random_text(9, 2e9, 1), random_text(100, 2e9, 1));
}

TEST(Tiles, ColumnsThatOnlyTheLeftRowsHave) {
  check_tiles(sparse_from(points_of(random_dense(9, 7, 1)), 7), random_dense(20, 4, 2));
}

TEST(Tiles, FurtherLeavesAndCombinatorsOnEveryLayout) {
  const auto positive = [](const Rows& rows) {
    std::vector<Point> points = points_of(rows);
    std::transform(points.begin(), points.end(), points.begin(), sizes_of);
    return sparse_from(points, rows.columns());
  };
  check_tiles(positive(random_dense(13, 9, 1)), positive(random_dense(70, 7, 2)), further_cases());
  check_tiles(positive(random_dense(13, 60, 1, 0.2)), positive(random_dense(70, 60, 2, 0.2)),
              further_cases());
  check_tiles(random_text(13, 6e4, 1), random_text(200, 6e4, 2), further_cases());
}

TEST(Tiles, PixelsAreMultipliedAsIntegers) {
  std::mt19937 random(1);
  std::vector<double> values(260 * 67);
  for (double& value : values) value = (static_cast<double>(random() % 256) - 40) / 1275;
  const Rows rows = Rows::dense(values, 67);
  const Runtime runtime({});
  for (const KernelCase& test : kernel_cases()) {
    const Matrix expected = plain_matrix(test.plain, rows.select(all_indices(51)), rows);
    for_each_simd_target([&](const char* target) {
      SCOPED_TRACE(target);
      EXPECT_EQ(find_grid(rows, runtime).has_value(), grid_ops() != nullptr);
      const auto gram = make_cpu_gram(test.kernel, rows, RowRole::training, runtime);
      for (const std::size_t count : {1U, 6U, 51U})
        check_operations<float>(*gram, rows, count, expected, runtime);
    });
  }
  for (const double stray : {0.01234, 1000.0}) {
    values[67] = stray;
    EXPECT_FALSE(find_grid(Rows::dense(values, 67), runtime));
  }
}

TEST(Tiles, DistancesSurviveALargeOffset) {
  const Rows rows = random_dense(100, 3, 1, 1, 1.7e9);
  const Runtime runtime({});
  const auto gram = make_cpu_gram(Kernel::rbf(0.5), rows, RowRole::training, runtime);
  check_operations<float>(*gram, rows, 100, plain_matrix(plain_rbf(0.5), rows, rows), runtime);
}

TEST(Tiles, DistancesSurviveClustersFarApart) {
  std::vector<Point> points = points_of(random_dense(100, 3, 1));
  for (std::size_t r = 0; r < 50; ++r) points[r][0] += 1e9;
  const Rows rows = sparse_from(points, 3);
  const Runtime runtime({});
  const auto gram = make_cpu_gram(Kernel::rbf(0.5), rows, RowRole::training, runtime);
  EXPECT_FALSE(gram->traits().fits_float);
  check_operations<double>(*gram, rows, 100, plain_matrix(plain_rbf(0.5), rows, rows), runtime);
}

TEST(Tiles, PrecomputedValuesAreReadAsTheyStand) {
  const Rows points = random_dense(90, 3, 1);
  const Matrix matrix = plain_matrix(plain_rbf(1), points, points);
  const Rows rows = Rows::dense(matrix.values, 90);
  const Runtime runtime({});
  const auto gram = make_cpu_gram(Kernel::precomputed(), rows, RowRole::training, runtime);
  check_operations<float>(*gram, rows, 90, matrix, runtime);
  check_operations<double>(*gram, sparse_from(points_of(rows), 90), 90, matrix, runtime);
}

TEST(RowCache, ChangesNoBitEvenWhileEvicting) {
  const Rows rows = random_dense(2400, 8, 1);
  const Runtime runtime({});
  const auto plain = make_cpu_gram(Kernel::rbf(1), rows, RowRole::training, runtime);
  std::vector<std::vector<Index>> groups(3);
  for (Index row = 0; row < 2400; ++row) groups[row % 3].push_back(row);
  for (const std::size_t budget : {100U, 4000000U, 100000000U}) {
    const auto cached = with_row_cache(
        make_cpu_gram(Kernel::rbf(1), rows, RowRole::training, runtime), groups, budget);
    std::mt19937 random(7);
    for (int request = 0; request < 24; ++request) {
      const auto draw = [&random](std::size_t count) {
        std::vector<Index> ids = all_indices(2400);
        std::shuffle(ids.begin(), ids.end(), random);
        ids.resize(count);
        return ids;
      };
      const std::vector<Index> ids = draw(1 + random() % 300);
      const std::vector<Index> wanted = draw(request % 2 == 0 ? 2000 : 60);
      const auto ours = cached->columns<float>(
          wanted, request % 3 == 0 ? Reuse::unlikely : Reuse::likely, runtime);
      const auto theirs = plain->columns<float>(wanted, Reuse::likely, runtime);
      ASSERT_EQ(block_of(*ours, {&rows, ids}, wanted.size(), runtime),
                block_of(*theirs, {&rows, ids}, wanted.size(), runtime));
      const auto sums = [&](const GramColumns<float>& columns) {
        std::vector<double> out(padded_width(wanted.size()), 0.1);
        columns.accumulate({&rows, ids}, std::vector<double>(ids.begin(), ids.end()), out, runtime);
        out.resize(wanted.size());
        return out;
      };
      ASSERT_EQ(sums(*ours), sums(*theirs));
    }
  }
}

}  // namespace
}  // namespace gramian::testing
