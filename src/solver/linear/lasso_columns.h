// Some columns of the rows that have a loss. Each row is scaled by √(2 · cost), so the columns' dot
// products are the Hessian of the losses.
#ifndef GRAMIAN_SOLVER_LINEAR_LASSO_COLUMNS_H
#define GRAMIAN_SOLVER_LINEAR_LASSO_COLUMNS_H

#include "solver/linear/linear_problem.h"

namespace gramian {

class LassoColumns {
 public:
  explicit LassoColumns(const LinearProblem& problem) : problem_(problem) {}

  /// Column f becomes feature features[f] of the rows `curved`. Both lists must rise.
  void assign(std::span<const Index> curved, std::span<const Index> features);

  [[nodiscard]] std::size_t height() const { return height_; }
  [[nodiscard]] std::size_t stored_values(std::size_t f) const {
    return starts_[f + 1] - starts_[f];
  }
  [[nodiscard]] double squared_norm(std::size_t f) const;
  [[nodiscard]] double dot(std::size_t f, const double* vector) const;
  /// out += factor · column.
  void add(std::size_t f, double factor, double* out) const;

 private:
  void assign_dense(std::span<const Index> curved, std::span<const Index> features);
  void assign_sparse(std::span<const Index> curved, std::span<const Index> features);

  const LinearProblem& problem_;
  std::size_t height_ = 0;
  std::vector<std::size_t> starts_;
  // These only grow, so that their memory serves one step after another.
  std::vector<double> values_;
  std::vector<Index> places_;        ///< The row of each value. Unused if the rows are dense.
  std::vector<Rows::Entry> listed_;  ///< Work space.
};

}  // namespace gramian

#endif
