#include "evaluate/row_links.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "data/arrays.h"
#include "evaluate/folds.h"
#include "evaluate/metrics.h"

namespace gramian {
namespace {

/// Twelve subjects, each seen on the same twenty days.
RowLinks panel_links() {
  RowLinks links;
  for (Index row = 0; row < 240; ++row) {
    links.groups.push_back(row / 20);
    links.times.push_back((7 * row) % 20);
  }
  return links;
}

void expect_apart(const RowLinks& links, const Split& split) {
  for (const Index group : gather(links.groups, split.test))
    EXPECT_EQ(std::ranges::count(gather(links.groups, split.train), group), 0);
  if (links.times.empty()) return;
  EXPECT_LT(std::ranges::max(gather(links.times, split.train)),
            std::ranges::min(gather(links.times, split.test)));
}

TEST(RowLinks, DealWholeGroupsWithALikeShareOfEachClass) {
  const RowLinks links = {.groups = panel_links().groups};
  std::vector<double> classes(240);
  std::fill_n(classes.begin(), 80, 1);
  const std::vector<Split> splits = links.splits(group_rows(240, classes), 4, 0);
  ASSERT_EQ(splits.size(), 4);
  for (const Split& split : splits) {
    expect_apart(links, split);
    EXPECT_EQ(split.test.size(), 60);
    EXPECT_EQ(std::ranges::count(gather(classes, split.test), 1), 20);
  }
}

TEST(RowLinks, TestLaterRowsAndNeverDivideATime) {
  const RowLinks links = {.times = {3, 1, 1, 3, 3, 2, 1, 3, 1, 1}};
  const std::vector<Split> splits = links.splits(group_rows(10, {}), 4, 0);
  ASSERT_EQ(splits.size(), 2);
  EXPECT_THAT(splits[0].test, testing::ElementsAre(0, 3, 4, 7));
  EXPECT_THAT(splits[1].test, testing::ElementsAre(5));
  for (const Split& split : splits) expect_apart(links, split);
}

TEST(RowLinks, TestLaterRowsOfOtherGroups) {
  const RowLinks links = panel_links();
  const std::vector<Split> splits = links.splits(group_rows(240, {}), 4, 0);
  ASSERT_EQ(splits.size(), 4);
  for (const Split& split : splits) expect_apart(links, split);
  EXPECT_EQ(splits[0].train.size(), 9 * 16);
  EXPECT_EQ(splits[0].test.size(), 3 * 4);
}

TEST(MetricLead, HasTheStandardErrorOfAPairedMean) {
  const std::vector<double> truth = {0, 0, 0, 0}, near = {1, 1, 2, 0}, far = {2, 4, 2, 4};
  const Metric mae = metrics_for(false)[2];
  const Lead lead = lead_of(mae, {truth, near}, {truth, far}, RowLinks().blocks(4, 20));
  // The differences are 1, 3, 0 and 4, whose variance is 10 / 3.
  EXPECT_DOUBLE_EQ(lead.size, 2);
  EXPECT_NEAR(lead.error, std::sqrt(10.0 / 3 / 4), 1e-12);
}

}  // namespace
}  // namespace gramian
