#include "evaluate/conformal.h"

#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "evaluate/error_scale.h"
#include "evaluate/row_links.h"

namespace gramian {
namespace {

/// Of the scores 1, 2, ... count.
ScoreRanks counting_ranks(std::size_t count, std::span<const double> weights = {},
                          std::span<const Index> groups = {}) {
  std::vector<double> scores(count);
  std::iota(scores.begin(), scores.end(), 1);
  return ScoreRanks::of(scores, weights, groups);
}

TEST(ScoreRanks, BoundIsTheConformalOrderStatistic) {
  for (std::size_t count = 1; count < 200; ++count) {
    for (const std::size_t percent : {50, 80, 90, 95, 99}) {
      const double level = static_cast<double>(percent) / 100;
      const std::size_t rank = ((count + 1) * percent + 99) / 100;
      const auto bound = counting_ranks(count).bound_at_level(level);
      EXPECT_EQ(bound.value_or(0), rank <= count ? rank : 0) << count << ' ' << percent;
      EXPECT_EQ(bound.has_value(), static_cast<double>(count) >= units_needed(level));
    }
  }
}

TEST(ScoreRanks, KeepsFewOfManyScoresAndErrsUpward) {
  const ScoreRanks ranks = counting_ranks(19999);
  EXPECT_LT(ranks.scores.size(), 1200U);
  for (int score = 1; score <= 20000; score += 7) {
    const double exact = (20001.0 - score) / 20000;
    EXPECT_GE(ranks.p_value(score), exact);
    EXPECT_LE(ranks.p_value(score), 1.011 * exact);
    EXPECT_EQ(ranks.p_value(score) <= 0.05, score > ranks.bound(0.05).value_or(0));
  }
}

TEST(ScoreRanks, CountsTiesWeightsAndGroups) {
  const ScoreRanks tied = ScoreRanks::of(std::vector<double>{1, 2, 2, 2}, {}, {});
  EXPECT_EQ(tied.p_value(2), 0.8);
  EXPECT_EQ(tied.p_value(2.5), 0.2);
  // Six rows in three groups are three pieces of evidence.
  const ScoreRanks grouped = counting_ranks(6, {}, std::vector<Index>{0, 0, 1, 1, 2, 2});
  EXPECT_EQ(grouped.bound_at_level(0.75), 6);
  EXPECT_EQ(grouped.bound_at_level(0.5), 4);
  EXPECT_FALSE(grouped.bound_at_level(0.8));
  // These count as 64 / 20 rows, and the two lowest have three quarters of the weight.
  const ScoreRanks weighted = counting_ranks(4, std::vector<double>{3, 3, 1, 1});
  EXPECT_EQ(weighted.units, 3U);
  EXPECT_EQ(weighted.bound_at_level(0.5), 2);
}

TEST(ErrorScale, FindsTheFeatureThatTheNoiseDependsOn) {
  constexpr std::size_t count = 600;
  std::mt19937_64 random(0);
  const auto uniform = [&random] { return static_cast<double>(random() % 2001) / 1000 - 1; };
  std::vector<double> features;
  std::vector<double> errors;
  for (std::size_t row = 0; row < count; ++row) {
    features.insert(features.end(), {uniform(), static_cast<double>(row % 2)});
    errors.push_back(uniform() * (row % 2 == 0 ? 1 : 8));
  }
  const CrossFittedScale fitted =
      learn_error_scale(Rows::dense(features, 2), std::vector<double>(count), errors,
                        RowLinks().blocks(count, 5), Runtime({}));
  ASSERT_TRUE(fitted.scale.is_valid(2));
  const std::vector<double> factors =
      fitted.scale.factors(Rows::dense({0, 0, 0, 1}, 2), std::vector<double>(2));
  EXPECT_NEAR(factors[0] * fitted.scale.above, 0.5, 0.1);
  EXPECT_NEAR(factors[1] * fitted.scale.below, 4, 0.8);
}

}  // namespace
}  // namespace gramian
