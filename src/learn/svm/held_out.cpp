#include "learn/svm/held_out.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <numeric>
#include <utility>

#include "base/time_estimate.h"
#include "data/row_storage.h"
#include "evaluate/folds.h"
#include "gram/block_gram.h"
#include "learn/svm/merged_subproblem.h"
#include "learn/training_set.h"
#include "model/model_shape.h"
#include "solver/certificate.h"

namespace gramian {
namespace {

using Folds = std::vector<std::vector<Index>>;

/// Larger problems are solved in working sets, and never need all of their block.
constexpr std::size_t largest_shared_block = 2048;

/// Positions of rows, by how likely they are to be support vectors once a fifth of the rows is
/// gone.
struct Tiers {
  std::vector<Index> core;     ///< Every fold trains on these.
  std::vector<Index> watched;  ///< A fold takes in those that come to violate its margin.
};

/// A class's rows are in the core if their margin is below this. That takes in the support vectors,
/// and about a quarter as many of the nearest other rows.
double core_edge(const Subproblem& data, const SubproblemFit& full_fit, double sign) {
  std::vector<double> margins;
  margins.reserve(data.rows.size());
  std::size_t support = 0;
  for (std::size_t k = 0; k < data.rows.size(); ++k) {
    if (data.targets[k] != sign) continue;
    if (full_fit.coefficients[k] != 0) {
      ++support;
    } else {
      margins.push_back(sign * full_fit.decisions[k]);
    }
  }
  const std::size_t more = support / 4 + 32;
  // A narrow core pays only if its block is shared. Otherwise each row taken in costs a new solve.
  if (more >= margins.size() || full_fit.report.support_vectors > largest_shared_block)
    return infinity;
  std::ranges::nth_element(margins, margins.begin() + static_cast<std::ptrdiff_t>(more));
  return margins[more];
}

/// Rows far beyond the margin seldom become support vectors, so they are in neither tier. The
/// exception is a fit with few support vectors, where the loss of one moves the boundary far. There
/// all rows are watched, which is cheap.
Tiers tiers_of(const Subproblem& data, const SubproblemFit& full_fit, const Folds& folds) {
  const double well_clear = full_fit.report.support_vectors <= 128 ? infinity : 1.5;
  const std::array<double, 2> edges = {std::min(well_clear, core_edge(data, full_fit, 1)),
                                       std::min(well_clear, core_edge(data, full_fit, -1))};
  const auto side = [&](Index k) { return data.targets[k] > 0 ? 0 : 1; };
  const auto margin = [&](Index k) { return data.targets[k] * full_fit.decisions[k]; };
  const auto in_core = [&](Index k) {
    return full_fit.coefficients[k] != 0 || margin(k) < edges[side(k)];
  };
  // A class that some fold would leave without a row is all in the core.
  std::array<int, 2> folds_with = {};
  for (const std::vector<Index>& fold : folds) {
    for (const int s : {0, 1}) {
      const auto counts = [&](Index k) {
        return side(k) == s && data.weights[k] > 0 && in_core(k);
      };
      folds_with[s] += std::ranges::any_of(fold, counts) ? 1 : 0;
    }
  }
  Tiers tiers;
  for (Index k = 0; static_cast<std::size_t>(k) < data.rows.size(); ++k) {
    if (in_core(k) || folds_with[side(k)] < 2) {
      tiers.core.push_back(k);
    } else if (margin(k) < well_clear) {
      tiers.watched.push_back(k);
    }
  }
  return tiers;
}

/// Fits the folds of one subproblem, each from the fit to all rows. T is the precision in which a
/// fold's moves are applied to the rows that it does not train on.
template <class T>
class FoldFitter {
 public:
  FoldFitter(const Subproblem& whole, const SubproblemFit& full_fit, Tiers tiers,
             const Options& options, const Gram& gram, const Runtime& runtime)
      : whole_(whole),
        full_fit_(full_fit),
        tiers_(std::move(tiers)),
        options_(options),
        gram_(gram),
        runtime_(runtime),
        weight_(mass_of(whole.weights)) {
    if (starts_in_float(gram) && tiers_.core.size() <= largest_shared_block) {
      const MergedSubproblem core(part(tiers_.core), is_classifier(options.formulation), gram);
      block_ = with_stored_block(gram, core.data.rows, runtime);
    }
    if (tiers_.watched.empty()) return;
    watched_columns_ = gram.columns<T>(gather(whole.rows, tiers_.watched), reuse, runtime);
  }

  /// Writes the decision values of the positions `held_out`.
  void fit(std::span<const Index> held_out, std::span<double> decisions) const {
    Fold fold = start_fold(held_out);
    SubproblemFit fitted = improve(fold, block_ ? *block_ : gram_);
    while (take_in_violators(fold, fitted)) fitted = improve(fold, gram_);

    const auto report = [&](std::span<const Index> positions, std::span<const double> sums) {
      for (std::size_t c = 0; c < positions.size(); ++c) {
        const Index k = positions[c];
        if (std::exchange(fold.roles[k], Role::member) == Role::held_out) {
          decisions[k] = fitted.decision(sums[c]);
        }
      }
    };
    report(fold.members, fold.restart.kernel_sums);
    report(tiers_.watched, fold.watched_sums);
    std::vector<Index> clear(held_out.begin(), held_out.end());
    std::erase_if(clear, [&](Index k) { return fold.roles[k] != Role::held_out; });
    const Moves moves = rises(fold, gather(full_fit_.restart.coefficients, fold.members));
    std::vector<double> sums = gather(full_fit_.restart.kernel_sums, clear);
    gram_.accumulate<T>(moves.rows, moves.coefficients, gather(whole_.rows, clear), sums, reuse,
                        runtime_);
    report(clear, sums);
  }

 private:
  /// A row cache is worth filling only in the precision that the solver mostly uses.
  static constexpr Reuse reuse = sizeof(T) == sizeof(float) ? Reuse::likely : Reuse::unlikely;

  enum class Role : std::uint8_t { spare, member, held_out };

  struct Fold {
    std::vector<Role> roles;  ///< The role of each row of the whole subproblem.
    double weight = 0;        ///< The total weight of the rows that are not held out.
    /// The positions that are solved for. The held-out among them have a weight of zero.
    std::vector<Index> members;
    Restart restart;  ///< Where the members' fit left off.
    std::vector<double> watched_sums;
    std::vector<double> watched_drift;
  };

  [[nodiscard]] Subproblem part(std::span<const Index> members) const {
    return {gather(whole_.rows, members), gather(whole_.targets, members),
            gather(whole_.weights, members)};
  }

  [[nodiscard]] Fold start_fold(std::span<const Index> held_out) const {
    const Restart& start = full_fit_.restart;
    Fold fold = {std::vector(whole_.rows.size(), Role::spare),
                 weight_ - mass_of(gather(whole_.weights, held_out)),
                 tiers_.core,
                 {gather(start.coefficients, tiers_.core), gather(start.kernel_sums, tiers_.core),
                  gather(start.drift, tiers_.core)},
                 gather(start.kernel_sums, tiers_.watched),
                 gather(start.drift, tiers_.watched)};
    fold.watched_sums.resize(padded_width(tiers_.watched.size()));
    for (const Index k : held_out) fold.roles[k] = Role::held_out;
    return fold;
  }

  /// The change of the members' coefficients since `earlier`.
  [[nodiscard]] Moves rises(const Fold& fold, std::span<const double> earlier) const {
    Moves moves;
    for (std::size_t c = 0; c < earlier.size(); ++c) {
      moves.add(whole_.rows[fold.members[c]], fold.restart.coefficients[c], earlier[c]);
    }
    return moves;
  }

  /// Solves for the members, and brings the watched rows' sums up to date.
  SubproblemFit improve(Fold& fold, const Gram& gram) const {
    Subproblem data = part(fold.members);
    for (std::size_t c = 0; c < fold.members.size(); ++c) {
      if (fold.roles[fold.members[c]] == Role::held_out) data.weights[c] = 0;
    }
    Options options = options_;
    if (options.formulation == Formulation::nu_svc) {
      // ν is a share of all the fold's rows, members or not.
      options.nu =
          std::min(options.nu * fold.weight / mass_of(data.weights), largest_feasible_nu(data));
    }
    SubproblemFit fitted =
        fit_subproblem(data, options, fold.restart, gram, runtime_, Rigour::estimated);
    const Restart earlier = std::exchange(fold.restart, std::move(fitted.restart));
    if (!watched_columns_) return fitted;
    const Moves moves = rises(fold, earlier.coefficients);
    if (moves.rows.empty()) return fitted;
    watched_columns_->accumulate(gram_.own_rows(moves.rows), moves.coefficients, fold.watched_sums,
                                 runtime_);
    const double mass = mass_of(moves.coefficients);
    add_drift(gather(whole_.rows, tiers_.watched), {mass, mass}, rounding_of<T>, gram_,
              fold.watched_drift, runtime_);
    return fitted;
  }

  /// Makes members of the worst violators among the watched rows. Returns whether there were any.
  bool take_in_violators(Fold& fold, const SubproblemFit& fitted) const {
    if (fitted.outcome.reason != StopReason::converged) return false;
    std::vector<std::pair<double, std::size_t>> violators;
    for (std::size_t c = 0; c < tiers_.watched.size(); ++c) {
      const Index k = tiers_.watched[c];
      const double margin = whole_.targets[k] * fitted.decision(fold.watched_sums[c]);
      if (margin < 1 - options_.tolerance && fold.roles[k] == Role::spare) {
        violators.emplace_back(margin, c);
      }
    }
    // Training on the worst few usually moves the others back beyond the margin.
    const std::size_t count = std::min(violators.size(), fold.members.size());
    std::ranges::partial_sort(violators, violators.begin() + static_cast<std::ptrdiff_t>(count));
    for (const auto& [margin, c] : std::span(violators).first(count)) {
      fold.roles[tiers_.watched[c]] = Role::member;
      fold.members.push_back(tiers_.watched[c]);
      fold.restart.coefficients.push_back(0);
      fold.restart.kernel_sums.push_back(fold.watched_sums[c]);
      fold.restart.drift.push_back(fold.watched_drift[c]);
    }
    return count > 0;
  }

  const Subproblem& whole_;
  const SubproblemFit& full_fit_;
  Tiers tiers_;
  const Options& options_;
  const Gram& gram_;
  const Runtime& runtime_;
  double weight_;
  std::unique_ptr<Gram> block_;  ///< The stored entries of the core, if that is small.
  std::unique_ptr<GramColumns<T>> watched_columns_;
};

template <class T>
std::vector<double> fit_folds(const Subproblem& data, const SubproblemFit& full_fit,
                              const Folds& folds, const Options& options, const Gram& gram,
                              const Runtime& runtime) {
  const std::size_t size = data.rows.size();
  const bool in_tiers = is_classifier(options.formulation) && size > 256;
  const FoldFitter<T> fitter(
      data, full_fit, in_tiers ? tiers_of(data, full_fit, folds) : Tiers{all_indices(size), {}},
      options, gram, runtime);
  std::vector<double> decisions(size);
  runtime.add_problems(folds.size());
  // Class pairs already run in parallel. The folds do so only if this subproblem has all the rows.
  const bool alone = size == gram.size();
  const std::size_t width = alone ? parallel_problems(2 * size, gram, runtime) : 1;
  WorkMeter meter(runtime.time_estimate());
  runtime.for_each_job(folds.size(), width, [&](std::size_t fold) {
    const WorkPart part(meter, 1 / static_cast<double>(folds.size()));
    fitter.fit(folds[fold], decisions);
    runtime.finish_problem();
  });
  return decisions;
}

}  // namespace

std::vector<double> held_out_decisions(const Subproblem& data, const SubproblemFit& full_fit,
                                       const Options& options, std::uint64_t seed, const Gram& gram,
                                       const Runtime& runtime) {
  const bool classifier = is_classifier(options.formulation);
  const std::size_t size = data.rows.size();
  std::vector<std::vector<Index>> groups(classifier ? 2 : 1);
  for (std::size_t k = 0; k < size; ++k) {
    groups[classifier && data.targets[k] < 0 ? 1 : 0].push_back(static_cast<Index>(k));
  }
  if (groups.front().size() < 2 || groups.back().size() < 2) return {};
  const Folds folds = deal_folds(std::move(groups), std::min<std::size_t>(5, size), seed);
  Options loose = options;
  // These values only feed a fit of one or two numbers, whose sampling error is far larger.
  loose.tolerance = classifier ? std::max(options.tolerance, 0.1) : 20 * options.tolerance;
  // Only the moves of a fold are summed, and their errors mostly cancel.
  const std::vector<double>& beta = full_fit.restart.coefficients;
  const double length = std::sqrt(std::inner_product(beta.begin(), beta.end(), beta.begin(), 0.0));
  const bool in_float = starts_in_float(gram) && typical_sum_error<float>(length, gram) <=
                                                     loose.tolerance * std::abs(full_fit.scale);
  return (in_float ? fit_folds<float> : fit_folds<double>)(data, full_fit, folds, loose, gram,
                                                           runtime);
}

}  // namespace gramian
