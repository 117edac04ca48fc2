#include "solver/exact_gradients.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "gram/cpu/tile_ops.h"
#include "solver/policy.h"

namespace gramian {
namespace {

constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

/// Orders the moves so that their running sum stays near zero. Otherwise all of one class would be
/// summed first, and the rounding of that large partial sum would swamp the small total.
Moves balanced(const Moves& moves) {
  std::vector<std::size_t> by_sign[2];
  for (std::size_t k = 0; k < moves.rows.size(); ++k)
    by_sign[moves.coefficients[k] < 0 ? 1 : 0].push_back(k);
  Moves mixed;
  std::size_t taken[2] = {};
  double sum = 0;
  while (mixed.rows.size() < moves.rows.size()) {
    std::size_t side = sum > 0 ? 1 : 0;
    if (taken[side] == by_sign[side].size()) side = 1 - side;
    const std::size_t k = by_sign[side][taken[side]++];
    mixed.add(moves.rows[k], moves.coefficients[k], 0);
    sum += moves.coefficients[k];
  }
  return mixed;
}

/// The effect of `moves` on `rows`, summed a few moves at a time. The rounding error of adding each
/// part is carried along (Kahan's summation), so it does not grow with the size of the running sum.
std::vector<double> effect_in_parts(const Moves& moves, std::span<const Index> rows,
                                    const Gram& gram, const Runtime& runtime) {
  std::vector<double> sums(rows.size());
  std::vector<double> lost(rows.size());
  std::vector<double> part(rows.size());
  for (std::size_t first = 0; first < moves.rows.size(); first += rows_per_sum) {
    const std::size_t count = std::min(rows_per_sum, moves.rows.size() - first);
    part = lost;
    gram.accumulate<double>(std::span(moves.rows).subspan(first, count),
                            std::span(moves.coefficients).subspan(first, count), rows, part,
                            Reuse::unlikely, runtime);
    for (std::size_t k = 0; k < rows.size(); ++k) {
      const double before = std::exchange(sums[k], sums[k] + part[k]);
      lost[k] = part[k] - (sums[k] - before);
    }
  }
  return sums;
}

/// The effect of some moves on their own rows. By symmetry, only half the entries are computed.
std::vector<double> effect_on_themselves(const Moves& moves, const Gram& gram,
                                         const Runtime& runtime) {
  constexpr std::size_t block_side = policy::symmetric_block_side;
  const std::span<const Index> rows = moves.rows;
  const double* coefficients = moves.coefficients.data();
  std::vector<double> sums(round_up(rows.size(), block_side));
  const Buffer<double> entries(block_side * block_side);
  std::vector<double*> starts(block_side);
  for (std::size_t r = 0; r < block_side; ++r) starts[r] = &entries[r * block_side];
  for (std::size_t left = 0; left < rows.size(); left += block_side) {
    const std::size_t width = std::min(block_side, rows.size() - left);
    const auto columns = gram.columns<double>(rows.subspan(left, width), Reuse::unlikely, runtime);
    for (std::size_t top = left; top < rows.size(); top += block_side) {
      const std::size_t height = std::min(block_side, rows.size() - top);
      columns->block(gram.own_rows(rows.subspan(top, height)), std::span(starts).first(height),
                     runtime);
      tile_ops<double>().add_rows(starts.data(), coefficients + top, height, padded_width(width),
                                  &sums[left]);
      // A block below the diagonal is never in the last, narrow, band of columns.
      if (top == left) continue;
      tile_ops<double>().add_row_dots({entries.data(), height, block_side}, 0, coefficients + left,
                                      block_side, &sums[top], 1);
    }
  }
  return sums;
}

/// The effect of `moves` on `rows`, where many of those are among the rows that moved.
std::vector<double> effect_by_symmetry(const Moves& moves, std::span<const Index> rows,
                                       const Gram& gram, const Runtime& runtime) {
  constexpr Index absent = -1;
  std::vector<Index> place_of_row(gram.size(), absent);
  for (std::size_t k = 0; k < rows.size(); ++k) place_of_row[rows[k]] = static_cast<Index>(k);
  Moves shared;
  Moves others;
  for (std::size_t k = 0; k < moves.rows.size(); ++k) {
    (place_of_row[moves.rows[k]] == absent ? others : shared)
        .add(moves.rows[k], moves.coefficients[k], 0);
  }
  std::vector<double> effect(rows.size());
  gram.accumulate<double>(others.rows, others.coefficients, rows, effect, Reuse::unlikely, runtime);
  const std::vector<double> own = effect_on_themselves(shared, gram, runtime);
  for (std::size_t k = 0; k < shared.rows.size(); ++k) {
    effect[std::exchange(place_of_row[shared.rows[k]], absent)] += own[k];
  }
  std::vector<Index> still(rows.begin(), rows.end());
  std::erase_if(still, [&](Index row) { return place_of_row[row] == absent; });
  std::vector<double> rest(still.size());
  gram.accumulate<double>(shared.rows, shared.coefficients, still, rest, Reuse::unlikely, runtime);
  for (std::size_t k = 0; k < still.size(); ++k) effect[place_of_row[still[k]]] += rest[k];
  return effect;
}

/// Σ|coefficient| · sqrt(K(z, z)). A long row's terms are large even if its coefficient is tiny.
double size_of_terms(const Moves& moves, const Gram& gram) {
  double size = 0;
  for (std::size_t k = 0; k < moves.rows.size(); ++k) {
    size += std::abs(moves.coefficients[k]) * std::sqrt(std::abs(gram.diagonal()[moves.rows[k]]));
  }
  return size;
}

}  // namespace

std::vector<double> ExactGradients::at(const Variables& variables, std::span<const Index> members) {
  gradient_.resize(variables.size(), unknown);
  const Moves support = variables.moves_since(std::vector<double>(variables.size()));
  if (beta_ != variables.beta) catch_up(variables, support);
  std::vector<Index> missing(members.begin(), members.end());
  std::erase_if(missing, [this](Index i) { return !std::isnan(gradient_[i]); });
  for (const Index i : missing) gradient_[i] = problem_.linear[i];
  neglected_ = std::max(neglected_, add_effect(support, missing, policy::share_to_neglect));
  known_.insert(known_.end(), missing.begin(), missing.end());
  return gather(gradient_, members);
}

void ExactGradients::forget() {
  for (const Index i : known_) gradient_[i] = unknown;
  known_.clear();
  neglected_ = 0;
}

void ExactGradients::catch_up(const Variables& variables, const Moves& support) {
  const Moves moves = known_.empty() ? Moves() : variables.moves_since(beta_);
  // A gradient keeps the rounding error of every term that it was ever summed from.
  const double needed = size_of_terms(support, gram_);
  summed_terms_ += size_of_terms(moves, gram_);
  if (!known_.empty() && moves.rows.size() < support.rows.size() &&
      summed_terms_ < policy::most_terms_when_updating * needed) {
    // Updates add up, so each may neglect only a small part of what a fresh sum may.
    neglected_ += add_effect(moves, known_, policy::share_to_neglect_in_update);
  } else {
    forget();
    summed_terms_ = needed;
  }
  beta_ = variables.beta;
}

double ExactGradients::add_effect(const Moves& moves, std::span<const Index> members,
                                  double share_to_neglect) {
  if (moves.rows.empty() || members.empty()) return 0;
  const GramTraits& traits = gram_.traits();
  const DistinctRows columns(gather(problem_.rows, members), problem_.shares_rows);
  // Careful sums cost time, so they are used only where the terms dwarf the tolerance.
  const double terms_over_tolerance = mass_of(moves.coefficients) * traits.magnitude / tolerance_;
  const bool cancels = terms_over_tolerance > policy::terms_to_balance;
  std::vector<double> effect(columns.rows.size());
  double neglected = 0;
  if (terms_over_tolerance > policy::terms_to_compensate) {
    effect = effect_in_parts(balanced(moves), columns.rows, gram_, runtime_);
  } else if (traits.can_cache_rows() && traits.entry_cost > policy::least_cost_for_symmetry &&
             !traits.skips_far_entries && traits.is_symmetric && !traits.sums_are_cheap &&
             !cancels &&
             std::min(moves.rows.size(), members.size()) > policy::symmetric_block_side) {
    effect = effect_by_symmetry(moves, columns.rows, gram_, runtime_);
  } else {
    const Moves ordered = cancels ? balanced(moves) : moves;
    const double negligible =
        traits.skips_far_entries ? share_to_neglect / terms_over_tolerance : 0;
    gram_.accumulate<double>(ordered.rows, ordered.coefficients, columns.rows, effect,
                             Reuse::unlikely, runtime_, negligible);
    neglected = negligible * mass_of(moves.coefficients);
  }
  for (std::size_t k = 0; k < members.size(); ++k) {
    gradient_[members[k]] += effect[columns.place_of(k)];
  }
  return neglected;
}

}  // namespace gramian
