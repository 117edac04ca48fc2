#ifndef GRAMIAN_LEARN_RIDGE_RIDGE_SOLVER_H
#define GRAMIAN_LEARN_RIDGE_RIDGE_SOLVER_H

#include <optional>
#include <vector>

#include "gramian/ridge.h"
#include "linalg/conjugate_gradients.h"
#include "linalg/low_rank.h"

namespace gramian {

/// Solves (S K S + alpha I) z = b for a diagonal S, by the method that promises to be fastest
/// within the memory budget. docs/internals/linear-algebra.md describes the choice.
class RidgeSolver {
 public:
  /// `gram`, `options` and `runtime` must outlive this. A `budget` in bytes replaces the runtime's.
  RidgeSolver(const Gram& gram, Eigen::VectorXd scales, const RidgeOptions& options,
              const Runtime& runtime, std::optional<std::size_t> budget = {});

  /// Each column of `sides` is a b. A system that is singular or indefinite may be solved in the
  /// sense of least squares, with a warning. It also warns if it stops short of the tolerance.
  IterativeSolution solve(const RowMajorMatrix& sides, double alpha,
                          std::vector<Warning>& warnings);

 private:
  /// What one call of solve() works on.
  struct Task {
    const RowMajorMatrix& sides;
    double alpha;
    std::vector<Warning>& warnings;
    std::int64_t passes = 0;  ///< Of all the methods that were tried.
  };

  RowMajorMatrix solve_small(const Task& task);
  RowMajorMatrix solve_least_squares(const Task& task);
  IterativeSolution solve_large(Task& task);
  IterativeSolution iterate_with_low_rank(Task& task, double worthwhile_cost);
  std::optional<IterativeSolution> factorise_in_float(Task& task);
  std::optional<IterativeSolution> factorise_in_double(Task& task);
  IterativeSolution iterate(Task& task, LinearSystem system, double worthwhile_passes,
                            const RowMajorMatrix& start = {});

  [[nodiscard]] std::size_t budget() const { return budget_ ? *budget_ : runtime_.memory_budget(); }
  [[nodiscard]] bool has_room_for_squares(std::size_t count) const;
  /// Whether the matrix is to be factorised in float before it is in double.
  [[nodiscard]] bool trusts_float_factor(const Task& task) const;
  template <class T>
  [[nodiscard]] bool has_room_for_factor() const;
  template <class T>
  [[nodiscard]] double cost_to_factorise(const Task& task) const;
  /// Frees other memory to make room.
  template <class T>
  std::optional<Cholesky<T>> factorise(double alpha, double least_pivot);

  const RidgeOptions& options_;
  const Runtime& runtime_;
  std::optional<std::size_t> budget_;
  Eigen::VectorXd scales_;
  Eigen::ArrayXd diagonal_;  ///< The magnitudes on the diagonal of S K S.
  std::size_t size_;
  GramOperator matrix_;
  std::optional<LowRank> low_rank_;
  std::optional<double> left_out_;  ///< By the low rank, which may have been freed since.
};

/// Throws InputError unless the options are in range, and suit so many targets.
void check_ridge_options(const RidgeOptions& options, std::size_t targets);

}  // namespace gramian

#endif
