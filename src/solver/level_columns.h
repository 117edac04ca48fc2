#ifndef GRAMIAN_SOLVER_LEVEL_COLUMNS_H
#define GRAMIAN_SOLVER_LEVEL_COLUMNS_H

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "solver/variables.h"

namespace gramian {

/// The kernel columns of all the variables at one level of shrinking, packed once.
template <class T>
class LevelColumns {
 public:
  LevelColumns(const Variables& variables, const Gram& gram, const Runtime& runtime)
      : gram_(gram),
        runtime_(runtime),
        distinct_(variables.rows, variables.shares_rows),
        columns_(gram.columns<T>(distinct_.rows, Reuse::likely, runtime)),
        width_(padded_width(distinct_.rows.size())) {}

  /// Updates every gradient.
  void apply(const Moves& moves, Variables& variables) {
    std::vector<double>& gradient = variables.gradient;
    const std::size_t count = gradient.size();
    if (distinct_.places.empty()) {
      gradient.resize(width_);
      columns_->accumulate({&gram_.rows(), moves.rows}, moves.coefficients, gradient, runtime_);
      gradient.resize(count);
      return;
    }
    change_.assign(width_, 0);
    columns_->accumulate({&gram_.rows(), moves.rows}, moves.coefficients, change_, runtime_);
    for (std::size_t i = 0; i < count; ++i) gradient[i] += change_[distinct_.places[i]];
  }

  /// For each candidate, a number that falls with its distance from `row` in feature space.
  std::vector<float> closeness(Index row, const Variables& variables,
                               std::span<const Index> candidates) {
    entries_.reserve(width_);
    T* entries = entries_.data();
    columns_->block({&gram_.rows(), {&row, 1}}, {&entries, 1}, runtime_);
    const std::span<const double> diagonal = gram_.diagonal();
    std::vector<float> values(candidates.size());
    for (std::size_t k = 0; k < values.size(); ++k) {
      const Index i = candidates[k];
      values[k] = static_cast<float>(entries[distinct_.place_of(i)] -
                                     (diagonal[variables.rows[i]] - diagonal[row]) / 2);
    }
    return values;
  }

 private:
  const Gram& gram_;
  const Runtime& runtime_;
  DistinctRows distinct_;
  std::unique_ptr<GramColumns<T>> columns_;
  std::size_t width_;
  std::vector<double> change_;
  Buffer<T> entries_;
};

}  // namespace gramian

#endif
