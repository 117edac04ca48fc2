#include <gtest/gtest.h>

#include <set>

#include "data/row_storage.h"
#include "gram/cached_gram.h"
#include "gram/cpu/cpu_gram.h"
#include "gram/cpu/integer_measure.h"
#include "gram/cpu/integer_ops.h"
#include "gram/cpu/tile_ops.h"
#include "gram/row_store.h"
#include "gram_checks.h"

namespace gramian::test {
namespace {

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
  check_tiles(sizes_of(random_dense(13, 9, 1)), sizes_of(random_dense(70, 7, 2)), further_cases());
  check_tiles(sizes_of(random_dense(13, 60, 1, 0.2)), sizes_of(random_dense(70, 60, 2, 0.2)),
              further_cases());
  check_tiles(random_text(13, 6e4, 1), random_text(200, 6e4, 2), further_cases());
}

TEST(Tiles, WeightedLeavesOnEveryLayout) {
  check_tiles(random_dense(13, 9, 1), random_dense(70, 9, 2), weighted_cases(9));
  check_tiles(random_dense(13, 60, 1, 0.2), random_dense(70, 60, 2, 0.2), weighted_cases(60));
  check_tiles(random_text(13, 3000, 1), random_text(200, 3000, 2), weighted_cases(3000));
  // The right rows end early, so some weights are for columns that only the left rows have.
  check_tiles(random_dense(9, 7, 1), sparse_from(points_of(random_dense(20, 4, 2)), 4),
              weighted_cases(7));
}

TEST(Tiles, LeavesShareAMeasureOnlyIfTheirWeightsAreEqual) {
  const Kernel first = Kernel::laplacian(1, {1, 0, 2});
  const TileProgram shared = compile(2 * first + Kernel::laplacian(0.1, first.weights()));
  ASSERT_EQ(shared.measures.size(), 1U);
  EXPECT_EQ(shared.measures[0].columns, (std::vector<Index>{0, 2})) << "a zero drops its column";
  EXPECT_EQ(compile(first + Kernel::laplacian(1, {1, 0, 3})).measures.size(), 2U);
}

TEST(Tiles, WeightsMustMatchTheFeatures) {
  const Rows dense = random_dense(5, 3, 1);
  const Rows sparse = sparse_from(points_of(dense), 3);
  EXPECT_THROW((void)Kernel::rbf(1, {}), InputError);
  EXPECT_THROW((void)Kernel::rbf(1, {1, 1, 1, 1})(dense, dense), InputError);
  EXPECT_THROW((void)Kernel::rbf(1, {1, 1})(sparse, sparse), InputError);
}

/// Rows of whole numbers from `least` to `greatest`, times `step`. A share of `zeros` is zero.
std::vector<double> random_levels(std::size_t count, int least, int greatest, double step,
                                  double zeros, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<double> values(count);
  for (double& value : values) {
    const int level = std::uniform_int_distribution(least, greatest)(random);
    value = std::bernoulli_distribution(zeros)(random) ? 0 : level * step;
  }
  return values;
}

/// Checks own rows and new rows, some of which do not fit the packing.
void check_integer_tiles(const std::vector<double>& values, std::size_t columns,
                         IntegerPacking packing) {
  const Rows rows = Rows::dense(values, columns);
  const double largest = std::ranges::max(values);
  std::vector<double> strays(values.begin(),
                             values.begin() + static_cast<std::ptrdiff_t>(9 * columns));
  strays[columns + 1] = 0.3141 * largest;
  strays[3 * columns] = -largest;
  strays[4 * columns + 2] = 2 * largest;
  std::fill_n(&strays[6 * columns], columns, largest);
  const Rows new_rows = Rows::dense(strays, columns);
  const Rows sparse_rows = sparse_from(points_of(new_rows), columns);
  const Runtime runtime({});
  const double scale = 1 / (largest * largest * static_cast<double>(columns));
  for (const KernelCase& test :
       {KernelCase{Kernel::rbf(scale), plain_rbf(scale)},
        KernelCase{Kernel::poly(1, scale / 8, 1), plain_poly(1, scale / 8, 1)}}) {
    const Matrix own = plain_matrix(test.plain, rows.select(all_indices(51)), rows);
    const Matrix other = plain_matrix(test.plain, new_rows, rows);
    for_each_simd_target([&](const char* target) {
      SCOPED_TRACE(target);
      const auto found = find_quantization(rows, runtime);
      ASSERT_EQ(found.has_value(), integer_ops() != nullptr);
      if (found) {
        const bool lacks_bytes =
            packing == IntegerPacking::bytes && !integer_ops()->multiplies_bytes;
        EXPECT_EQ(found->packing, lacks_bytes ? IntegerPacking::pairs : packing);
      }
      const auto gram = make_cpu_gram(test.kernel, rows, RowRole::training, runtime);
      for (const std::size_t count : {1U, 6U, 51U}) {
        check_operations<float>(*gram, rows, count, own, runtime);
        check_operations<double>(*gram, rows, count, own, runtime);
      }
      for (const Rows& left : {new_rows, sparse_rows}) {
        check_operations<float>(*gram, left, left.size(), other, runtime);
        check_operations<double>(*gram, left, left.size(), other, runtime);
      }
    });
  }
}

TEST(Tiles, SignedLevelsAreMultipliedInPairs) {
  std::vector<double> values = random_levels(std::size_t{260} * 67, -40, 215, 1.0 / 1275, 0, 1);
  check_integer_tiles(values, 67, IntegerPacking::pairs);
  for (const double stray : {0.01234, 1000.0}) {
    values[67] = stray;
    EXPECT_FALSE(find_quantization(Rows::dense(values, 67), Runtime({})));
  }
}

TEST(Tiles, PixelsAreMultipliedAsBytes) {
  check_integer_tiles(random_levels(std::size_t{260} * 67, 0, 255, 1.0 / 255, 0.3, 1), 67,
                      IntegerPacking::bytes);
}

TEST(Tiles, OnesAreCounted) {
  check_integer_tiles(random_levels(std::size_t{260} * 17, 1, 1, 1, 0.5, 1), 17,
                      IntegerPacking::flags);
  check_integer_tiles(random_levels(std::size_t{260} * 123, 1, 1, 0.5, 0.9, 2), 123,
                      IntegerPacking::flags);
  // A count of this many ones would not fit a byte.
  check_integer_tiles(random_levels(std::size_t{260} * 300, 1, 1, 1, 0.05, 3), 300,
                      IntegerPacking::bytes);
}

/// Some columns are never zero, and the others seldom are not. So rows differ in length.
Rows mixed_rows(std::size_t count, unsigned seed) {
  std::vector<Point> points = points_of(random_dense(count, 90, seed, 0.12));
  const std::vector<Point> full = points_of(random_dense(count, 7, seed + 1));
  for (std::size_t r = 0; r < count; ++r) {
    for (const auto& [column, value] : full[r]) points[r][3 * column] = value;
  }
  return sparse_from(points, 90);
}

TEST(Tiles, RowsWithFullAndSparseColumns) { check_tiles(mixed_rows(51, 1), mixed_rows(300, 3)); }

template <class T>
void check_rbf_rounds_alike(const Rows& rows) {
  const Runtime runtime({});
  const std::vector<Index> all = all_indices(rows.size());
  const auto columns = make_cpu_gram(Kernel::rbf(0.2), rows, RowRole::training, runtime);
  const auto packed = columns->columns<T>(all, Reuse::likely, runtime);
  const auto together = block_of(*packed, {&rows, all}, all.size(), runtime);
  ColumnWeights<T> weights(all.size(), 1);
  weights.add_run(0, 0, random_levels(all.size(), -9, 9, 0.1, 0, 1));
  std::vector<double> sums(all.size());
  packed->project({&rows, all}, weights, sums, runtime);
  for (const Index row : all) {
    ASSERT_EQ(block_of(*packed, {&rows, {&row, 1}}, all.size(), runtime)[0], together[row]);
    double alone = 0;
    packed->project({&rows, {&row, 1}}, weights, {&alone, 1}, runtime);
    ASSERT_EQ(alone, sums[row]);
  }
}

/// One long row sends its whole tile to the separate loops, while its neighbours alone are fused.
TEST(Tiles, FusedAndSeparateLoopsRoundAlike) {
  const Rows mixed = mixed_rows(300, 1);
  const Rows dense = random_dense(300, 11, 1);
  for_each_simd_target([&](const char* target) {
    SCOPED_TRACE(target);
    for (const Rows& rows : {mixed, dense}) {
      check_rbf_rounds_alike<float>(rows);
      check_rbf_rounds_alike<double>(rows);
    }
  });
}

TEST(Tiles, TheDecayInDoubleIsWithinAFewRoundings) {
  const Buffer<double> inputs(1 << 14);
  const Buffer<double> outputs(inputs.size());
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    inputs[k] = 690 * std::pow(static_cast<double>(k) / (1 << 14), 4);
  }
  for_each_simd_target([&](const char* target) {
    tile_ops<double>().apply({.kind = StepKind::decay, .a = 1}, inputs.data(), nullptr,
                             outputs.data(), inputs.size());
    for (std::size_t k = 0; k < inputs.size(); ++k) {
      const double allowed = rounding_of<double>.after(6 + 2 * inputs[k]) * outputs[k];
      ASSERT_NEAR(outputs[k], std::exp(-inputs[k]), allowed) << target << " at " << inputs[k];
    }
  });
}

TEST(Tiles, NeglectedEntriesAreBelowTheSizeThatWasAllowed) {
  const Rows rows = random_dense(4200, 2, 1);
  const Runtime runtime({});
  const auto gram = make_cpu_gram(Kernel::rbf(40), rows, RowRole::training, runtime);
  ASSERT_TRUE(gram->traits().skips_far_entries);
  std::vector<Index> order = all_indices(rows.size());
  std::ranges::sort(order, {}, [&](Index row) { return gram->ranks()[row]; });
  const auto some = std::span(order).subspan(1000, 200);
  const Matrix exact = plain_matrix(plain_rbf(40), rows.select(some), rows.select(order));
  std::vector<double> sums(order.size());
  gram->accumulate<double>(some, std::vector<double>(some.size(), 1), order, sums, Reuse::unlikely,
                           runtime, 1e-4);
  double most_missing = 0;
  for (std::size_t c = 0; c < order.size(); ++c) {
    double missing = -sums[c];
    for (std::size_t r = 0; r < some.size(); ++r) missing += exact(r, c);
    ASSERT_GT(missing, -1e-10);
    most_missing = std::max(most_missing, missing);
  }
  EXPECT_GT(most_missing, 1e-8);
  EXPECT_LT(most_missing, 200 * 1e-4);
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

TEST(RowCache, AClearedShelfHandsItsMemoryOn) {
  RowStore store(std::size_t{1} << 30);
  const std::weak_ptr<void> kept = store.allocate(4096);
  const std::weak_ptr<void> dropped = store.allocate(4096, 7);
  const void* place = dropped.lock().get();
  store.clear(7);
  EXPECT_FALSE(kept.expired());
  EXPECT_TRUE(dropped.expired());
  EXPECT_EQ(store.allocate(4096, 8).get(), place);
  EXPECT_FALSE(store.has_evicted());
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
}  // namespace gramian::test
