#ifndef GRAMIAN_LEARN_APPROXIMATE_LOW_RANK_SOLVER_H
#define GRAMIAN_LEARN_APPROXIMATE_LOW_RANK_SOLVER_H

#include <cstdint>
#include <deque>

#include "learn/approximate/low_rank_objective.h"

namespace gramian {

/// Fits a low-rank model by Newton steps, with a Hessian that is estimated from a sample of the
/// rows and corrected by L-BFGS. Each step is one pass over the rows. It keeps its solution, so
/// each call starts where the last one ended. docs/internals/approximate.md has the method.
class LowRankSolver {
 public:
  /// The references must outlive this. Requires a landmark, and C-SVC, ε-SVR or one class.
  LowRankSolver(const ApproximateProblem& problem, const RowSummary& summary, Landmarks landmarks,
                RowSource& source, const Runtime& runtime);

  /// Finds the width of the loss's corners, and a rough solution, on a sample that takes no more
  /// than `most_share` of any class.
  void start(double most_share = 1);

  /// Requires start(). Returns whether the tolerance was reached.
  bool solve(RowFilter rows);

  /// The model's functions.
  [[nodiscard]] Expansion functions() const;
  [[nodiscard]] const Landmarks& landmarks() const { return objective_.landmarks(); }
  [[nodiscard]] std::int64_t steps() const { return steps_; }

 private:
  using Point = LowRankObjective::Point;

  /// A step, and what it did to the gradient.
  struct Change {
    EigenMatrix weights;
    EigenMatrix gradient;
  };

  struct Limits {
    double tolerance = 0;  ///< On what is left to gain, as a share of the objective.
    double steps_per_renewal = 0;
  };

  [[nodiscard]] double first_width();
  [[nodiscard]] double final_width() const;
  bool minimise(Limits limits);
  [[nodiscard]] Point fresh_start();
  void renew_hessians(Point& here);
  [[nodiscard]] EigenMatrix newton_step(const EigenMatrix& gradient) const;
  [[nodiscard]] std::optional<Point> search_line(const Point& here, const EigenMatrix& step,
                                                 bool draws);

  const ApproximateProblem& problem_;
  const RowSummary& summary_;
  const Runtime& runtime_;
  LowRankObjective objective_;
  EigenMatrix weights_;
  double usual_distance_ = 0;   ///< At the last solution.
  std::deque<Change> changes_;  ///< The latest is last.
  std::int64_t steps_ = 0;
  double damping_ = 0;
  double shortest_length_ = 1;  ///< Of the steps since the Hessians were renewed.
};

}  // namespace gramian

#endif
