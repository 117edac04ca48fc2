#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "data/arrays.h"
#include "data/row_storage.h"
#include "gramian/front/partitioned.h"
#include "gramian/gramian.h"
#include "learn/approximate/cell_rows.h"
#include "learn/approximate/smooth_loss.h"

namespace gramian::test {
namespace {

using ::testing::DoubleNear;
using ::testing::Pointwise;

/// Points of the unit square, in three vertical stripes that are the classes 2, 1 and 0.
Dataset striped_square(std::size_t size) {
  std::mt19937_64 random(7);
  std::vector<double> values;
  Dataset data;
  for (std::size_t k = 0; k < 2 * size; ++k)
    values.push_back(static_cast<double>(random() % 10000) / 1e4);
  for (std::size_t row = 0; row < size; ++row)
    data.targets.push_back(2 - std::floor(3 * values[2 * row]));
  data.rows = Rows::dense(std::move(values), 2);
  return data;
}

Options approximate_options(std::string_view method) {
  return {.kernel = Kernel::rbf(4), .c = 10, .approximate = parse_approximation(method)};
}

/// Answers the jobs in this process, from partitions that end at the given rows.
PartitionKeeper keeper_of(const Dataset& data, const std::vector<std::size_t>& ends) {
  std::vector<Partition> partitions;
  const std::vector<Index> all = all_indices(data.rows.size());
  for (std::size_t first = 0; const std::size_t end : ends) {
    partitions.push_back({gather(data, std::span(all).subspan(first, end - first)),
                          static_cast<std::int64_t>(first)});
    first = end;
  }
  PartitionKeeper keeper;
  keeper.ask = [partitions](const std::string& job) {
    std::vector<std::string> answers;
    answers.reserve(partitions.size());
    for (const Partition& partition : partitions) answers.push_back(answer_job(job, partition, {}));
    return merge_answers(answers);
  };
  keeper.fit_cells = [partitions](const std::string& job, std::size_t cells) {
    std::vector<std::vector<std::string>> pieces(std::min<std::size_t>(cells, 3));
    for (const Partition& partition : partitions) {
      const std::vector<std::string> own = split_for_cells(job, partition, pieces.size(), {});
      for (std::size_t group = 0; group < own.size(); ++group) pieces[group].push_back(own[group]);
    }
    std::vector<std::string> fitted;
    fitted.reserve(pieces.size());
    for (const auto& group : pieces) {
      const std::vector<std::string_view> views(group.begin(), group.end());
      fitted.push_back(fit_cell_group(job, views, {}));
    }
    return fitted;
  };
  keeper.share_out = [](const std::string& job, std::size_t most) {
    std::vector<std::string> shares(most);
    for (std::size_t k = 0; k < most; ++k) shares[k] = answer_share(job, k, most, {});
    return shares;
  };
  return keeper;
}

TEST(Approximate, EveryRowTrainsTheCellThatPredictsIt) {
  const Dataset data = striped_square(2000);
  const Runtime runtime({});
  ApproximateProblem problem;
  problem.classes = {0, 1, 2};
  CellSelection selection;
  // The sample that lays out the cells is not all of the rows.
  selection.layout = lay_out_cells(data.rows.select(all_indices(500)), 50, Kernel::rbf(1), runtime);
  const CellTree& tree = selection.layout.tree;
  selection.cells = all_indices(tree.cells());
  ASSERT_EQ(tree.cells(), 16);
  const auto by_cell = training_rows_by_cell({problem, data}, selection, runtime);
  for (Index row = 0; row < 2000; ++row) {
    ASSERT_TRUE(std::ranges::binary_search(by_cell[tree.cell_of(data.rows, row)], row));
  }
  std::size_t total = 0;
  for (const std::vector<Index>& rows : by_cell) total += rows.size();
  EXPECT_GT(total, 2100);
  EXPECT_LT(total, 2700);
}

TEST(Approximate, CellsAreCutOnlyAlongColumnsThatTheKernelReads) {
  const CellLayout layout = lay_out_cells(striped_square(200).rows, 30,
                                          Kernel::parse("rbf(gamma=1, columns=[1])"), Runtime({}));
  ASSERT_GT(layout.tree.splits(), 3);
  EXPECT_THAT(layout.tree.normals.storage().indices, ::testing::Each(1));
}

TEST(Approximate, TheLossesHaveTheDerivativesThatTheyReport) {
  std::vector<ApproximateProblem> problems;
  for (const MachineKind machine : {MachineKind::svm, MachineKind::logistic}) {
    problems.push_back({.machine = machine, .classes = {0, 1}});
    problems.push_back({.machine = machine, .classes = {0, 1, 2}});
  }
  problems.push_back({.options = {.formulation = Formulation::epsilon_svr}});
  problems.push_back({.options = {.formulation = Formulation::one_class, .nu = 0.2}});
  problems.push_back(ApproximateProblem::of(RidgeOptions(), 1));
  problems.back().target_scales = {3};
  const std::vector<double> target = {1};
  for (const ApproximateProblem& problem : problems) {
    const SmoothLoss loss(problem, 0.3);
    std::vector<double> scores = {0.7, 1.2, -0.4};
    scores.resize(SmoothLoss::scores_of(problem));
    std::vector<double> slopes = scores, curvatures = scores, unused = scores;
    const double here = loss(target, scores, slopes, curvatures).loss;
    for (std::size_t s = 0; s < scores.size(); ++s) {
      const auto moved = [&](double by) {
        std::vector<double> near = scores, other = scores;
        near[s] += by;
        return loss(target, near, other, unused).loss;
      };
      EXPECT_NEAR(slopes[s], (moved(1e-4) - moved(-1e-4)) / 2e-4, 1e-6);
      EXPECT_NEAR(curvatures[s], (moved(1e-4) - 2 * here + moved(-1e-4)) / 1e-8, 1e-5);
    }
  }
}

class ApproximateMethods : public ::testing::TestWithParam<const char*> {};
INSTANTIATE_TEST_SUITE_P(Both, ApproximateMethods, ::testing::Values("cells:100", "low_rank:24"));

TEST_P(ApproximateMethods, LearnsTheStripesAndIsStoredWhole) {
  const Dataset data = striped_square(600);
  Options options = approximate_options(GetParam());
  options.probability = true;
  const Model model = train(data, options);
  EXPECT_THAT(model.predict(Rows::dense({0.1, 0.2, 0.5, 0.5, 0.9, 0.7}, 2)),
              ::testing::ElementsAre(2, 1, 0));
  EXPECT_TRUE(std::isinf(model.data().reports[0].kkt_gap));
  Sections sections;
  put_model(model, sections);
  const Model loaded = get_model(decode_sections(encode_sections(sections), "bytes"));
  EXPECT_EQ(loaded.expansion().approximation(), options.approximate.method);
  EXPECT_EQ(loaded.evaluate(data.rows, {.probabilities = true}).probabilities.values,
            model.evaluate(data.rows, {.probabilities = true}).probabilities.values);
}

TEST_P(ApproximateMethods, PartitionsGiveTheModelOfOneProcess) {
  const Dataset data = striped_square(600);
  Options options = approximate_options(GetParam());
  options.class_weights = {{1, 2}};
  const Model shared = train_partitioned(keeper_of(data, {0, 70, 70, 600}), options, {});
  EXPECT_THAT(shared.expansion()(data.rows).values,
              Pointwise(DoubleNear(0.05), train(data, options).expansion()(data.rows).values));
}

TEST_P(ApproximateMethods, CrossValidatesAndRefusesWhatNeedsSupportVectors) {
  const Dataset data = striped_square(400);
  const Options options = approximate_options(GetParam());
  const std::vector<double> predicted = cross_validate(data, options, 2).predictions;
  std::size_t right = 0;
  for (std::size_t row = 0; row < predicted.size(); ++row)
    right += predicted[row] == data.targets[row] ? 1 : 0;
  EXPECT_GT(right, 370);
  const Model model = train(data, options);
  EXPECT_THROW(stream_after_training(model, 400, data.targets, {}, options), InputError);
  EXPECT_THROW(start_stream(data, {0, 1, 2}, options), InputError);
  EXPECT_EQ(train_from(model, data, approximate_options("none")).expansion().approximation(),
            ApproximateMethod::none);
}

TEST(Approximate, WarnsOfAClassWeightOnlyIfNoRowHasItsLabel) {
  Dataset data = striped_square(200);
  for (const double label : data.targets) data.weights.push_back(label == 1 ? 0 : 1);
  Options options = approximate_options("cells:100");
  options.class_weights = {{1, 2}, {7, 2}};
  for (const Model& model :
       {train(data, options), train_partitioned(keeper_of(data, {70, 200}), options, {})}) {
    EXPECT_THAT(model.data().classes, ::testing::ElementsAre(0, 2));
    ASSERT_EQ(model.data().warnings.size(), 1);
    EXPECT_THAT(model.data().warnings[0].message, ::testing::HasSubstr("class label 7 "));
  }
}

TEST(Approximate, ChecksTheOptionsOfLogisticRegressionOnPartitions) {
  LogisticOptions options;
  options.approximate = parse_approximation("low_rank:8");
  options.max_iterations = 0;
  EXPECT_THROW(train_partitioned(keeper_of(striped_square(200), {200}), options, {}), InputError);
}

TEST(Approximate, ReadsOnlyWellFormedNames) {
  EXPECT_EQ(parse_approximation("cells:16000").size, 16000);
  for (const char* text : {"", "cell", "cells:", "cells:-1", "cells:1e3", "cells:7", "auto:100",
                           "low_rank:0", "low_rank:9000", "low_rank:99999999999999999999999"}) {
    EXPECT_THROW(parse_approximation(text), InputError) << text;
  }
}

}  // namespace
}  // namespace gramian::test
