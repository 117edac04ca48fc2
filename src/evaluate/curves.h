#ifndef GRAMIAN_EVALUATE_CURVES_H
#define GRAMIAN_EVALUATE_CURVES_H

#include <cstddef>
#include <span>
#include <vector>

// How well one class is told from the rest, at one threshold and at all of them, and how sure such
// figures are. Every row counts once. Classes are places, as in Comparison.

namespace gramian {

/// The rows, by whether they are of a class and whether they were predicted to be.
struct Outcomes {
  std::size_t found = 0;
  std::size_t missed = 0;
  std::size_t false_alarms = 0;
  std::size_t others = 0;

  [[nodiscard]] std::size_t members() const { return found + missed; }
  [[nodiscard]] std::size_t flagged() const { return found + false_alarms; }
  // Each of these is NaN if it is a share of no rows.
  [[nodiscard]] double precision() const;
  [[nodiscard]] double recall() const;
  [[nodiscard]] double false_alarm_rate() const;
};

/// One for each class.
std::vector<Outcomes> outcomes_by_class(std::span<const double> truth,
                                        std::span<const double> predicted, std::size_t classes);

/// The outcomes of flagging each row whose score is at least some threshold.
class ThresholdCurve {
 public:
  ThresholdCurve(std::span<const double> truth, std::size_t positive,
                 std::span<const double> scores);

  /// From flagging no row to flagging all, with one step for each different score.
  [[nodiscard]] const std::vector<Outcomes>& steps() const { return steps_; }
  [[nodiscard]] const Outcomes& at(double threshold) const;
  /// NaN without a row of the class.
  [[nodiscard]] double average_precision() const;

 private:
  std::vector<double> thresholds_;  ///< Falling; one for each step but the first.
  std::vector<Outcomes> steps_;
};

struct ShareRange {
  double low = 0;
  double high = 1;
};

/// Wilson's interval for the chance behind `count` of `total`. A `z` of 1.96 gives 95%.
ShareRange wilson_range(std::size_t count, std::size_t total, double z = 1.96);

/// Rows that were given about the same probability of something.
struct ReliabilityBin {
  std::size_t rows = 0;
  std::size_t came_true = 0;
  double probability = 0;  ///< Their mean.
};

/// Tenths of probability, joined with their neighbours until each has enough rows to say something.
std::vector<ReliabilityBin> reliability_bins(std::span<const double> probabilities,
                                             const std::vector<bool>& came_true);

/// Half the width of the 95% intervals of two scores of a regression, by the normal approximation.
struct RegressionMargins {
  double mae = 0;
  double r2 = 0;  ///< NaN if the truth does not vary.
};

RegressionMargins regression_margins(std::span<const double> truth,
                                     std::span<const double> predicted);

}  // namespace gramian

#endif
