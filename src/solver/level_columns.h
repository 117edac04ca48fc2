#ifndef GRAMIAN_SOLVER_LEVEL_COLUMNS_H
#define GRAMIAN_SOLVER_LEVEL_COLUMNS_H

#include <algorithm>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "solver/passes.h"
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
        width_(padded_width(distinct_.rows.size())) {
    const std::span<const double> diagonal = gram.diagonal();
    const double first = diagonal[distinct_.rows[0]];
    if (std::ranges::all_of(distinct_.rows, [&](Index row) { return diagonal[row] == first; }))
      return;
    for (const Index row : distinct_.rows)
      half_diagonal_.push_back(static_cast<T>((diagonal[row] - first) / 2));
  }

  /// Updates every gradient.
  void apply(const Moves& moves, Variables& variables) {
    std::vector<double>& gradient = variables.gradient;
    const std::size_t count = gradient.size();
    if (distinct_.places.empty()) {
      gradient.resize(width_);
      columns_->accumulate(gram_.own_rows(moves.rows), moves.coefficients, gradient, runtime_);
      gradient.resize(count);
      return;
    }
    change_.resize(width_);
    for_all(width_, [this](std::size_t c) { change_[c] = 0; });
    columns_->accumulate(gram_.own_rows(moves.rows), moves.coefficients, change_, runtime_);
    for_all(count, [&](std::size_t i) { gradient[i] += change_[distinct_.places[i]]; });
  }

  /// Room for closeness(), which the caller keeps for the next round.
  struct Scratch {
    Buffer<T> entries;
    Buffer<float> closeness;
  };

  /// For each variable, a number that falls with its distance from `row` in feature space. Several
  /// threads may call it at once.
  std::span<const float> closeness(Index row, Scratch& scratch) const {
    const std::size_t count =
        distinct_.places.empty() ? distinct_.rows.size() : distinct_.places.size();
    scratch.entries.reserve(width_);
    T* entries = scratch.entries.data();
    columns_->block(gram_.own_rows({&row, 1}), {&entries, 1}, runtime_);
    for (std::size_t c = 0; c < half_diagonal_.size(); ++c) entries[c] -= half_diagonal_[c];
    if constexpr (std::is_same_v<T, float>) {
      if (distinct_.places.empty()) return {entries, count};
    }
    scratch.closeness.reserve(count);
    float* out = scratch.closeness.data();
    for (std::size_t i = 0; i < count; ++i)
      out[i] = static_cast<float>(entries[distinct_.place_of(i)]);
    return {out, count};
  }

 private:
  template <class Visit>
  void for_all(std::size_t count, const Visit& visit) const {
    runtime_.for_ranges(count, policy::pass_share(count),
                        [&visit](std::size_t begin, std::size_t end) {
                          for (std::size_t i = begin; i < end; ++i) visit(i);
                        });
  }

  const Gram& gram_;
  const Runtime& runtime_;
  DistinctRows distinct_;
  std::unique_ptr<GramColumns<T>> columns_;
  std::size_t width_;
  std::vector<double> change_;
  /// Half of each column's K(z, z), less that of the first. Empty if all are equal.
  std::vector<T> half_diagonal_;
};

}  // namespace gramian

#endif
