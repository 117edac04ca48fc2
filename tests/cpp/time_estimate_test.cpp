#include "base/time_estimate.h"

#include <gtest/gtest.h>

#include <cmath>
#include <thread>

#include "base/pass_meter.h"
#include "learn/could_be_approximate.h"
#include "solver/solver_meter.h"
#include "table/fit/fit_progress.h"

namespace gramian {
namespace {

/// An estimate on a clock that the test moves.
class TimeLeft : public testing::Test {
 protected:
  Progress at(double seconds) {
    now = seconds;
    Progress progress;
    estimate.describe(progress);
    return progress;
  }
  /// -1 if there is no estimate.
  double left_at(double seconds) { return at(seconds).seconds_left.value_or(-1); }

  double now = 0;
  TimeEstimate estimate{[this] { return now; }};
};

TEST_F(TimeLeft, SteadyWorkIsCountedDownWithoutItsPreparation) {
  const TimedFit fit(&estimate, true);
  EXPECT_EQ(left_at(30), -1);
  WorkMeter meter(&estimate);
  for (int second = 1; second <= 90; ++second) {
    now = 30 + second;
    if (second % 10 == 1) meter.report(second / 100.0);
    EXPECT_NEAR(left_at(30 + second), 100 - second, 1e-6);
  }
  EXPECT_EQ(at(121).seconds, 121);
}

TEST_F(TimeLeft, ThereIsNoEstimateOutsideAFitOrInItsFirstMoments) {
  WorkMeter outside(&estimate);
  EXPECT_TRUE(outside.is_idle());
  {
    const TimedFit fit(&estimate, true);
    EXPECT_TRUE(WorkMeter(nullptr).is_idle());
    WorkMeter meter(&estimate);
    EXPECT_TRUE(WorkMeter(&estimate).is_idle());
    meter.add(0.5);
    EXPECT_EQ(left_at(0.1), -1);
    EXPECT_EQ(left_at(5), 5);
  }
  EXPECT_EQ(left_at(6), -1);
}

TEST_F(TimeLeft, PartsCountByTheirSharesAndTheirOwnMeters) {
  const TimedFit fit(&estimate, true);
  WorkMeter pairs(&estimate);
  {
    const WorkPart small(pairs, 0.1);
    now = 10;
  }
  const WorkPart large(pairs, 0.9);
  WorkMeter solver(&estimate);
  solver.add(1.0 / 3);
  EXPECT_NEAR(left_at(40), 60, 1e-6);
}

TEST_F(TimeLeft, PartsOnSeveralThreadsAddUp) {
  const TimedFit fit(&estimate, true);
  WorkMeter folds(&estimate);
  const WorkPart first(folds, 0.5);
  WorkMeter solver(&estimate);
  solver.add(0.1);
  std::thread([&] {
    EXPECT_TRUE(WorkMeter(&estimate).is_idle());
    const WorkPart second(folds, 0.5);
    WorkMeter other(&estimate);
    other.add(0.3);
    EXPECT_NEAR(left_at(20), 80, 1e-6);
  }).join();
}

TEST_F(TimeLeft, JumpyReportsGiveASmoothEstimate) {
  const TimedFit fit(&estimate, true);
  WorkMeter meter(&estimate);
  double last = 0;
  for (int tick = 10; tick < 5000; ++tick) {
    const double spent = tick / 10.0;
    const double reported_left = (1000 - spent) * (tick % 2 == 0 ? 4 : 0.25);
    now = spent;
    meter.report(spent / (spent + reported_left));
    const double left = left_at(spent);
    if (spent > 100) {
      EXPECT_NEAR(left / (1000 - spent), 1, 0.05);
      EXPECT_NEAR(left / last, 1, 0.05);
    }
    last = left;
  }
}

TEST_F(TimeLeft, WorkThatOutlastsItsEstimateIsNotShownAsOver) {
  const TimedFit fit(&estimate, true);
  WorkMeter meter(&estimate);
  meter.report(1);
  EXPECT_EQ(left_at(2), 1);
  EXPECT_GT(left_at(1000), 30);
}

TEST_F(TimeLeft, ApproximationIsSuggestedOnlyForLongFitsThatAllowIt) {
  const auto suggests = [this](bool allowed, double spent, double whole) {
    now = 0;
    const TimedFit fit(&estimate, allowed);
    const TimedFit ignored(&estimate, !allowed);
    WorkMeter meter(&estimate);
    meter.add(spent / whole);
    return at(spent).suggests_approximation;
  };
  EXPECT_TRUE(suggests(true, 10, 650));
  EXPECT_FALSE(suggests(true, 10, 550));
  EXPECT_FALSE(suggests(true, 2, 1e5));
  EXPECT_FALSE(suggests(false, 10, 1e5));

  const Rows numbers = Rows::dense({0, 1, 1, 0}, 2);
  EXPECT_TRUE(could_be_approximate(numbers, Kernel::rbf(), 256));
  EXPECT_FALSE(could_be_approximate(numbers, Kernel::rbf(), 257));
  EXPECT_FALSE(could_be_approximate(numbers, Kernel::precomputed(), 2));
}

TEST_F(TimeLeft, PassesAreForeseenFromTheFallOfTheError) {
  constexpr double seconds_per_pass = 60;
  for (const int passes : {20, 60, 200}) {
    now = 0;
    const TimedFit fit(&estimate, true);
    PassMeter meter(&estimate, 1e-6);
    for (int pass = 0; pass < passes * 9 / 10; ++pass) {
      {
        const WorkPart part = meter.begin_pass();
        WorkMeter bands(&estimate);
        bands.add(0.25);
        const double left = left_at((pass + 0.25) * seconds_per_pass);
        const double ratio = left / (passes * seconds_per_pass - now);
        // Even the first pass gives an estimate.
        EXPECT_GT(ratio, pass < passes / 10 ? 0.1 : 0.4);
        EXPECT_LT(ratio, 2.5);
        now = (pass + 1) * seconds_per_pass;
      }
      meter.note_error(std::pow(1e-6, (pass + 1.0) / passes));
    }
  }
}

TEST_F(TimeLeft, AReportIsOverdueOnlyDuringAFit) {
  now = 5;
  EXPECT_FALSE(estimate.is_overdue());
  {
    const TimedFit fit(&estimate, true);
    EXPECT_FALSE(estimate.is_overdue());
    now = 7;
    EXPECT_TRUE(estimate.is_overdue());
    at(7);
    EXPECT_FALSE(estimate.is_overdue());
  }
  now = 100;
  EXPECT_FALSE(estimate.is_overdue());
}

// In this made-up solve, two in five of the rows become support vectors at a steady pace. Each
// updates every gradient once, and satisfies some other rows. The gap stays at 2 throughout.
TEST_F(TimeLeft, ASolveIsForeseenFromItsViolators) {
  constexpr std::size_t rows = 100000;
  constexpr double whole = 1000;
  constexpr double entry_cost = 20;
  const TimedFit fit(&estimate, true);
  SolverMeter meter(rows, 1e-3, {.entry_cost = entry_cost}, &estimate);
  for (const double share : {0.02, 0.1, 0.3, 0.5}) {
    Variables variables;
    for (std::size_t i = 0; i < rows; ++i) {
      const double sign = i % 2 == 0 ? 1 : -1;
      const double place = static_cast<double>(i) / rows;
      const bool is_support = place < 0.4 * share;
      variables.rows.push_back(static_cast<Index>(i));
      variables.beta.push_back(is_support ? sign : 0);
      variables.gradient.push_back(is_support || place >= share ? sign : -sign);
      variables.lower.push_back(std::min(sign, 0.0));
      variables.upper.push_back(std::max(sign, 0.0));
    }
    variables.first_group = rows;
    // Real solves spend about half of their time in these rounds, and the rest in the proof.
    now = share * whole / 2;
    meter.note_round(variables, 2, 0.4 * share * rows * rows * entry_cost);
    const double ratio = left_at(now) / (whole - now);
    EXPECT_GT(ratio, 0.5) << share;
    EXPECT_LT(ratio, 2) << share;
  }
}

TEST_F(TimeLeft, OnlyALongStartIsRehearsed) {
  const auto rehearsed_moves = [this](std::size_t rows) {
    Moves moves;
    for (std::size_t i = 0; i < rows / 2; ++i) moves.add(static_cast<Index>(i), 0, 1);
    now = 0;
    const TimedFit fit(&estimate, true);
    SolverMeter meter(rows, 1e-3, {.entry_cost = 20}, &estimate);
    std::size_t count = 0;
    meter.note_start(moves, [&](const Moves& few) {
      count = few.rows.size();
      now = 0.01 * static_cast<double>(count);
    });
    // At that pace the start alone takes 0.01 s a move.
    if (count > 0) {
      EXPECT_GT(left_at(now), 0.01 * static_cast<double>(moves.rows.size()));
    }
    return count;
  };
  EXPECT_EQ(rehearsed_moves(10000), 0U);
  const std::size_t of_many = rehearsed_moves(200000);
  EXPECT_GT(of_many, 0U);
  EXPECT_LT(of_many, 1000U);
}

TEST(TableProgress, PassesOnTheEstimateOfThePresentCall) {
  Progress seen;
  const Context context = {.on_progress = [&seen](const Progress& progress) { seen = progress; }};
  const FitObserver observer;
  const FitProgress whole(context, observer);
  whole.context().on_progress({.seconds_left = 900, .suggests_approximation = true});
  EXPECT_EQ(seen.seconds_left, 900);
  EXPECT_TRUE(seen.suggests_approximation);
}

}  // namespace
}  // namespace gramian
