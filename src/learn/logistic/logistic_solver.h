#ifndef GRAMIAN_LEARN_LOGISTIC_LOGISTIC_SOLVER_H
#define GRAMIAN_LEARN_LOGISTIC_LOGISTIC_SOLVER_H

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/pass_meter.h"
#include "gramian/logistic.h"
#include "learn/logistic/logistic_loss.h"
#include "learn/logistic/logistic_preconditioner.h"
#include "solver/solver.h"

namespace gramian {

struct LogisticLimits {
  double tolerance = 1e-3;  ///< On the duality gap, as a share of the objective.
  std::int64_t max_steps = 100;
  /// If it is `estimated`, the gap may be computed in float, which saves a pass in double.
  Rigour rigour = Rigour::proved;
};

struct LogisticReport {
  std::int64_t steps = 0;
  std::int64_t passes = 0;  ///< Over the Gram matrix.
  double gap = 0;           ///< As a share of the objective. Infinite if the kernel is indefinite.
  std::vector<Warning> warnings = {};  ///< One, if it stopped short of the tolerance.
};

/// Logistic regression on some rows of a Gram, by Newton steps. It keeps the matrix and the last
/// solution, so it is best asked for rising values of C. docs/internals/logistic.md has the method.
class LogisticSolver {
 public:
  /// The targets' rows are rows of the training Gram `gram`. It and `runtime` must outlive this.
  /// The budget is in bytes.
  LogisticSolver(const Gram& gram, LogisticTargets targets, std::size_t budget,
                 const Runtime& runtime);

  /// Throws InputError if C is infinite, or the objective overflows.
  LogisticReport solve(double c, const LogisticLimits& limits);

  [[nodiscard]] const LogisticTargets& targets() const { return targets_; }
  /// The last solution's functions at any rows of the Gram.
  [[nodiscard]] Matrix scores(std::span<const Index> rows) const;
  /// The last solution, given the kernel and the rows that the Gram was made of.
  [[nodiscard]] LogisticModel model(const Kernel& kernel, const Rows& rows) const;

 private:
  /// A change of the functions, with the Gram matrix times its coefficients.
  struct Direction : LogisticFunctions {
    RowMajorMatrix sums;
  };

  [[nodiscard]] LogisticLoss present_loss(double c) const;
  [[nodiscard]] double objective(const LogisticLoss& loss) const;
  /// Makes the intercepts the best for the coefficients. Returns about how much is left to gain.
  double fit_intercepts(LogisticLoss& loss);
  /// Returns about how much it lowered the objective, which is 0 if it found no way down.
  double take_step(LogisticLoss& loss, bool renews_curvatures);
  [[nodiscard]] Direction newton_direction(const LogisticLoss& loss);
  [[nodiscard]] double estimated_gap(const LogisticLoss& loss);
  /// Also replaces the sums and the loss by ones that are computed afresh, in double.
  [[nodiscard]] double gap_in_double(LogisticLoss& loss);
  [[nodiscard]] Warning shortfall(const LogisticLimits& limits) const;

  /// Whether the functions are so few that a pass for each is faster than one for all.
  [[nodiscard]] bool multiplies_singly() const;
  /// The Gram matrix times some coefficients. In float, they must be a column for each function.
  [[nodiscard]] RowMajorMatrix times(const RowMajorMatrix& vectors, Precision precision);
  void use_precision(Precision precision);
  void choose_rank();

  const Gram& source_;
  const LogisticTargets targets_;
  const std::size_t budget_;
  const Runtime& runtime_;
  const std::unique_ptr<Gram> gram_;  ///< Of the targets' rows.
  double trace_ = 0;                  ///< The sum of the magnitudes on its diagonal.
  GramOperator matrix_;
  Precision precision_ = Precision::in_double;
  std::size_t spare_bytes_ = 0;  ///< What the matrix leaves of the budget.
  std::optional<LogisticPreconditioner> preconditioner_;
  std::size_t asked_rank_ = 0;
  std::int64_t last_passes_ = 0;  ///< Those of the last step.
  PassMeter* meter_ = nullptr;    ///< Valid only during solve().
  bool is_indefinite_ = false;
  Direction solution_;
  LogisticReport report_;
};

/// Throws InputError. The options that other machines have too are checked with theirs.
void check_logistic_options(const LogisticOptions& options);

}  // namespace gramian

#endif
