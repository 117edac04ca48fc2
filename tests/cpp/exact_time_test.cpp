#include "table/fit/exact_time.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

namespace gramian {
namespace {

/// A pretended training, which takes `seconds` for all the rows.
struct PretendedTraining {
  std::size_t rows = 0;
  double seconds = 0;
  double power = 2;
  std::size_t stalled_rows = 0;  ///< The sample of this size takes a minute longer.
  double spent = 0;
  std::size_t largest = 0;

  bool would_take_over(double limit) {
    return gramian::would_take_over(limit, rows, [this](std::size_t sample) {
      const double share = static_cast<double>(sample) / static_cast<double>(rows);
      const double taken = seconds * std::pow(share, power) + (sample == stalled_rows ? 60 : 0);
      spent += taken;
      largest = std::max(largest, sample);
      return taken;
    });
  }
};

TEST(ExactTime, IsPredictedFromAFewSmallSamples) {
  for (const std::size_t rows : {25000U, 400000U, 10000000U}) {
    for (const double power : {1.0, 1.5, 2.0, 2.3}) {
      for (const double seconds : {1.0, 100.0, 280.0, 320.0, 1000.0, 1e5}) {
        SCOPED_TRACE(testing::Message() << rows << " rows, " << seconds << " s, power " << power);
        PretendedTraining training = {rows, seconds, power};
        EXPECT_EQ(training.would_take_over(300), seconds > 300);
        EXPECT_LE(training.largest, rows / 2);
        EXPECT_LE(training.spent, 0.3 * seconds);
      }
    }
  }
}

TEST(ExactTime, OneStallDoesNotMakeAQuickFitLookSlow) {
  for (const std::size_t stalled_rows : {2000U, 4000U, 8000U, 16000U}) {
    PretendedTraining training = {100000, 20, 2, stalled_rows};
    EXPECT_FALSE(training.would_take_over(300)) << stalled_rows;
  }
}

TEST(ExactTime, ASampleThatHadToBeStoppedSettlesIt) {
  EXPECT_TRUE(would_take_over(300, 100000, [](std::size_t) { return HUGE_VAL; }));
}

TEST(ExactTime, SamplesWithNothingToLearnArePassedOver) {
  EXPECT_TRUE(would_take_over(300, 1000000,
                              [](std::size_t rows) { return rows < 8000 ? std::nan("") : 100.0; }));
}

}  // namespace
}  // namespace gramian
