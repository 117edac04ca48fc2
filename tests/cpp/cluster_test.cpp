#include "gramian/front/cluster.h"

#include <gmock/gmock.h>

#include "cluster/shard.h"
#include "cluster/sharded_gram.h"
#include "gram_checks.h"
#include "gramian/train.h"

namespace gramian::test {
namespace {

/// Shards in this process. After every `lifetime` exchanges, one is replaced by a new one.
class Cluster {
 public:
  Cluster(const Rows& rows, std::vector<Index> owners, std::size_t lifetime = 0)
      : shard_of_row(std::move(owners)), lifetime_(lifetime) {
    std::map<Index, std::vector<Index>> members;
    for (const Index row : all_indices(rows.size())) members[shard_of_row[row]].push_back(row);
    for (const auto& [shard, ids] : members) parts_.push_back(rows.select(ids));
    shards_.resize(parts_.size());
  }

  Exchange exchange() {
    return [this](const std::vector<std::string>& requests) {
      if (lifetime_ > 0 && ++exchanges_ % lifetime_ == 0) shards_[losses++ % shards_.size()] = {};
      std::vector<std::string> replies(requests.size());
      for (std::size_t k = 0; k < requests.size(); ++k) {
        if (!shards_[k]) shards_[k] = std::make_unique<Shard>(parts_[k], Context{.threads = 1});
        if (!requests[k].empty()) replies[k] = shards_[k]->answer(requests[k]);
        if (requests[k].starts_with(static_cast<char>(Question::rows)))
          fetched += replies[k].size();
      }
      return replies;
    };
  }

  Model train(const Dataset& data, const Options& options) {
    return train_sharded({shard_of_row, exchange(), data.targets, data.weights}, options, {});
  }

  std::vector<Index> shard_of_row;
  std::size_t losses = 0;
  std::size_t fetched = 0;  ///< Bytes of rows.

 private:
  std::size_t lifetime_;
  std::size_t exchanges_ = 0;
  std::vector<Rows> parts_;
  std::vector<std::unique_ptr<Shard>> shards_;
};

/// Three shards of unequal size, each with several runs of rows.
std::vector<Index> interleaved(std::size_t rows) {
  std::vector<Index> owners(rows);
  for (std::size_t row = 0; row < rows; ++row) owners[row] = std::min<Index>(row / 7 % 5, 2);
  return owners;
}

/// The sharded Gram, but with every column left on its shard, however few there are.
class AlwaysRemote final : public Gram {
 public:
  AlwaysRemote(const Gram& gram, ShardedRows& table, Kernel kernel)
      : Gram(gram), gram_(gram), table_(table), kernel_(std::move(kernel)) {}

  void bound_entries(RowSet some, const Rounding& rounding,
                     std::span<EntryBound> out) const override {
    gram_.bound_entries(some, rounding, out);
  }

 private:
  [[nodiscard]] AnyColumns make_columns(Precision precision, std::span<const Index> ids, Reuse,
                                        const Runtime&) const override {
    return make_remote_columns(precision, table_, kernel_, ids);
  }

  const Gram& gram_;
  ShardedRows& table_;
  Kernel kernel_;
};

void check_sharded(const Rows& left, const Rows& right, const std::vector<KernelCase>& cases) {
  const Runtime runtime({});
  for (const KernelCase& test : cases) {
    SCOPED_TRACE(test.kernel.str());
    Cluster cluster(right, interleaved(right.size()), 2);
    ShardedRows table(cluster.shard_of_row, cluster.exchange());
    const auto fetched = make_sharded_gram(test.kernel, table, runtime);
    const AlwaysRemote remote(*fetched, table, test.kernel);
    const Matrix foreign = plain_matrix(test.plain, left, right);
    const Matrix own = plain_matrix(test.plain, right.select(all_indices(20)), right);
    const std::vector<Index> first_rows = all_indices(20);
    EXPECT_EQ(fetched->local_rows(), nullptr);
    EXPECT_FALSE(fetched->traits().can_cache_rows());
    EXPECT_NEAR(fetched->diagonal()[19], own(19, 19), 1e-13 * fetched->traits().magnitude);
    for (const Gram* gram : std::array<const Gram*, 2>{fetched.get(), &remote}) {
      if (gram->traits().fits_float) {
        check_operations<float>(*gram, left, left.size(), foreign, runtime);
        check_operations<float>(*gram, gram->own_rows(first_rows), own, runtime);
      }
      check_operations<double>(*gram, left, left.size(), foreign, runtime);
      check_operations<double>(*gram, gram->own_rows(first_rows), own, runtime);
    }
  }
}

TEST(ShardedGram, ConformsOnDenseAndSparseRowsWhileShardsAreLost) {
  check_sharded(random_dense(59, 5, 1), random_dense(331, 5, 2), kernel_cases());
  check_sharded(random_dense(9, 90, 1, 0.2), random_dense(70, 90, 2, 0.2), kernel_cases());
  check_sharded(random_dense(9, 90, 1, 0.2), random_dense(70, 90, 2, 0.2), weighted_cases(90));
  check_sharded(random_text(9, 2e9, 1), random_text(100, 2e9, 2), kernel_cases());
  check_sharded(sizes_of(random_dense(13, 9, 1)), sizes_of(random_dense(70, 7, 2)),
                further_cases());
}

TEST(ShardedGram, ShardsThatLieFarApartRuleOutFloat) {
  std::vector<Point> points = points_of(random_dense(210, 3, 1));
  const std::vector<Index> owners = interleaved(points.size());
  for (std::size_t row = 0; row < points.size(); ++row) points[row][0] += 1e7 * owners[row];
  const Rows rows = sparse_from(points, 3);
  check_sharded(rows.select(all_indices(30)), rows, {{Kernel::rbf(0.5), plain_rbf(0.5)}});
}

TEST(ShardedRows, GivesBackExactRowsInTheirOwnStorage) {
  const std::vector<float> floats = {0.1F, 0, 0, 0, 0, 0, 1, 2, 3};
  for (const Rows& rows :
       {Rows::view(floats, 3), random_dense(20000, 3, 1, 0.5), random_text(50, 6e4, 1)}) {
    Cluster cluster(rows, interleaved(rows.size()));
    ShardedRows table(cluster.shard_of_row, cluster.exchange());
    std::vector<Index> ids = all_indices(rows.size());
    std::shuffle(ids.begin(), ids.end(), std::mt19937(1));
    ids.push_back(ids[0]);
    const Rows found = table.select(ids);
    EXPECT_EQ(points_of(found), points_of(rows.select(ids)));
    EXPECT_EQ(found.is_sparse(), rows.is_sparse());
    EXPECT_EQ(found.storage().floats.empty(), rows.storage().floats.empty());
  }
}

TEST(ShardedRows, RefusesAShardWithOtherRows) {
  Cluster cluster(random_dense(30, 2, 1), interleaved(30));
  EXPECT_THROW(ShardedRows(interleaved(29), cluster.exchange()), InputError);
}

/// Two classes without noise, so that few rows are support vectors.
Dataset easy_data(std::size_t rows) {
  Dataset data = {random_dense(rows, 2, 3)};
  for (Point& point : points_of(data.rows)) data.targets.push_back(point[0] > point[1] ? 1 : 0);
  return data;
}

TEST(ShardedTraining, ReachesTheToleranceAndALossChangesNothing) {
  const Dataset data = easy_data(most_fetched_columns + 1500);
  const Options options = {.kernel = Kernel::rbf(0.5), .c = 100};
  const Model model = Cluster(data.rows, interleaved(data.rows.size())).train(data, options);
  EXPECT_LE(true_gap(data, options, model.data(), plain_rbf(0.5)), 1e-3);
  EXPECT_EQ(points_of(model.data().support_vectors),
            points_of(data.rows.select(model.data().support_indices)));

  Cluster failing(data.rows, interleaved(data.rows.size()), 3);
  EXPECT_EQ(failing.train(data, options).data().coefficients.values,
            model.data().coefficients.values);
  EXPECT_GE(failing.losses, 3U);
}

TEST(ShardedTraining, FetchesFewOfTheRows) {
  const Dataset data = easy_data(60000);
  Cluster cluster(data.rows, interleaved(data.rows.size()));
  cluster.train(data, {.kernel = Kernel::rbf(0.5), .c = 100});
  EXPECT_LT(cluster.fetched, data.rows.size() * 2 * sizeof(double) / 2);
}

void expect_same_model(const ModelData& found, const ModelData& expected) {
  EXPECT_EQ(found.kernel.str(), expected.kernel.str());
  EXPECT_EQ(found.support_indices, expected.support_indices);
  EXPECT_EQ(found.coefficients.values, expected.coefficients.values);
  EXPECT_EQ(found.rho, expected.rho);
  EXPECT_EQ(found.probability_a, expected.probability_a);
  EXPECT_EQ(found.density_marks, expected.density_marks);
  EXPECT_EQ(found.warnings.size(), expected.warnings.size());
}

TEST(TrainingByParts, GivesTheModelOfOneProcess) {
  const Dataset data = noisy_data(300, 3, 4, 1);
  for (const Options& options :
       {Options{.kernel = Kernel::parse("?*rbf + ?*linear"), .probability = true},
        Options{.max_iterations = 5},
        Options{.formulation = Formulation::one_class, .probability = true}}) {
    for (const std::size_t count : {1U, 4U, 9U}) {
      std::vector<std::string> parts(count);
      for (std::size_t k = 0; k < count; ++k) parts[k] = train_part(data, options, k, count, {});
      expect_same_model(join_parts(data, options, parts, {}).data(), train(data, options).data());
    }
  }
}

}  // namespace
}  // namespace gramian::test
