#include "table/fit/exact_time.h"

#include <algorithm>
#include <cmath>

namespace gramian {
namespace {

constexpr std::size_t rows_of_first_timing = 2000;
/// The time is taken to grow as a power of the rows, which lies between these. The square is usual,
/// and a full cache adds a little.
constexpr double gentlest_power = 1;
constexpr double steepest_power = 2.3;
/// The timing ends once two samples in a row have each taken this share of the allowed seconds.
constexpr double costly_timing_share = 0.01;
/// Samples that take less than this share are too noisy to give a power.
constexpr double telling_timing_share = 0.001;
/// The timing also ends once slower samples predict so many times the allowed seconds.
constexpr double clear_overrun = 3;

struct SampleTiming {
  std::size_t rows = 0;
  double seconds = 0;

  [[nodiscard]] double seconds_for(std::size_t all, double power) const {
    return seconds * std::pow(static_cast<double>(all) / static_cast<double>(rows), power);
  }
};

}  // namespace

bool would_take_over(double seconds, std::size_t rows, const SampleTimer& time_sample) {
  double predicted = 0;
  SampleTiming last;
  for (std::size_t size = rows_of_first_timing; 2 * size <= rows; size *= 2) {
    const SampleTiming now = {size, time_sample(size)};
    if (std::isnan(now.seconds)) continue;
    if (std::isinf(now.seconds)) return true;
    if (now.seconds_for(rows, steepest_power) <= seconds) return false;
    // One slow timing may be a stall of the computer, so it takes two to say yes.
    if (last.rows > 0) {
      const double power =
          std::clamp(std::log2(now.seconds / last.seconds), gentlest_power, steepest_power);
      predicted = std::min(now.seconds_for(rows, power), last.seconds_for(rows, steepest_power));
      const double least =
          std::min(now.seconds_for(rows, gentlest_power), last.seconds_for(rows, gentlest_power));
      const double share = std::min(now.seconds, last.seconds) / seconds;
      const bool is_clear =
          least > seconds || (share > telling_timing_share && predicted > clear_overrun * seconds);
      if (is_clear || share > costly_timing_share) break;
    }
    last = now;
  }
  return predicted > seconds;
}

}  // namespace gramian
