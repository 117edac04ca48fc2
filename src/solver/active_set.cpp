#include <algorithm>
#include <cmath>
#include <optional>

#include "gram/cpu/tile_ops.h"
#include "solver/certificate.h"
#include "solver/growing_cholesky.h"
#include "solver/level_columns.h"
#include "solver/methods.h"
#include "solver/policy.h"
#include "solver/selection.h"
#include "solver/solver_meter.h"
#include "solver/working_block.h"

namespace gramian {
namespace {

class ActiveSet {
 public:
  ActiveSet(Variables& variables, Turn& turn)
      : all_(variables), turn_(turn), block_(turn.gram, turn.runtime) {
    std::vector<double> diagonal;
    for (const Index row : variables.rows) diagonal.push_back(std::abs(turn_.gram.diagonal()[row]));
    std::erase(diagonal, 0);
    if (diagonal.empty()) return;
    const auto median = diagonal.begin() + static_cast<std::ptrdiff_t>(diagonal.size() / 2);
    std::nth_element(diagonal.begin(), median, diagonal.end());
    group_penalty_ = *median;
  }

  StopReason run() {
    LevelColumns<double> columns(all_, turn_.gram, turn_.runtime);
    for (;;) {
      const Extremes extremes = all_.extremes();
      const double target =
          std::max(turn_.settings.tolerance / 2, rounding_noise(all_, extremes, turn_.gram));
      if (extremes.gap() <= target) return StopReason::converged;
      if (is_unbounded(all_, turn_.gram)) return StopReason::unbounded;
      if (const auto reason = turn_.interruption()) return *reason;
      if (basis_.size() >= policy::largest_basis) {
        basis_.clear();
        factor_.clear();
      }

      std::vector<Index> members =
          select_worst(all_, extremes, {}, policy::violators_per_round, turn_.runtime);
      members.insert(members.end(), basis_.begin(), basis_.end());
      sort_and_deduplicate(members);
      for (Index& i : basis_) {
        i = static_cast<Index>(std::ranges::lower_bound(members, i) - members.begin());
      }
      set_ = all_.subset(members);
      block_.reset(set_.rows, Reuse::unlikely);
      block_.prefetch(basis_);
      solve_set(std::max(target / 2, extremes.gap() / policy::round_gap_reduction));
      for (Index& k : basis_) k = members[k];

      Moves moves;
      for (std::size_t k = 0; k < members.size(); ++k) {
        moves.add(set_.rows[k], all_.beta[members[k]], set_.beta[k]);
        all_.beta[members[k]] = set_.beta[k];
      }
      if (moves.rows.empty()) return StopReason::stalled;
      turn_.spent.add(moves);
      columns.apply(moves, all_);
      const std::size_t entries = (moves.rows.size() + policy::round_overhead) * all_.size() +
                                  block_.rows_computed() * set_.size();
      turn_.spent.work += 2 * turn_.gram.traits().counted_cost() * static_cast<double>(entries);
    }
  }

 private:
  void solve_set(double target) {
    std::vector<bool> eligible(set_.size(), true);
    for (const Index k : basis_) eligible[k] = false;
    bool at_optimum = basis_.empty();
    int refinements = 0;
    const std::size_t most_steps = policy::newton_steps_per_variable * set_.size();
    for (std::size_t steps = 0; steps < most_steps && !turn_.interruption(); ++steps) {
      turn_.runtime.check_stop();
      const Extremes extremes = set_.extremes();
      if (extremes.gap() <= target || is_unbounded(set_, turn_.gram)) return;
      if (at_optimum) {
        const Violation worst = worst_outside(extremes, eligible);
        // Rounding and the ridge leave the basis's gradients slightly unequal. If that spread is as
        // large as the worst violation, another Newton step reduces it first.
        if (worst.size <= 2 * worst.spread && refinements < policy::most_refinements) {
          ++refinements;
        } else if (worst.size > 0 && basis_.size() < policy::largest_basis) {
          refinements = 0;
          eligible[worst.variable] = false;
          enter(worst.variable);
        } else {
          return;
        }
      }
      const Step step = newton_step();
      at_optimum = !step.blocker;
      if (const auto blocker = step.blocker) {
        // A variable that entered and was pushed straight out again would be chosen for ever.
        eligible[basis_[*blocker]] = step.moved || *blocker + 1 < std::ssize(basis_);
        factor_.remove(*blocker);
        basis_.erase(basis_.begin() + *blocker);
      }
      ++turn_.spent.steps;
      turn_.spent.work += policy::newton_step_work(static_cast<double>(basis_.size()),
                                                   static_cast<double>(set_.size()));
      turn_.meter.note_newton_step();
      turn_.runtime.report_steps(1, extremes.gap());
    }
  }

  struct Violation {
    Index variable = 0;
    double size = 0;
    double spread = 0;  ///< How far the gradients within the basis are from their mean.
  };

  /// `values` has one value for each member of the basis. Returns their mean in each group, or NaN
  /// for a group with no member.
  [[nodiscard]] std::array<double, 2> group_means(const Eigen::VectorXd& values) const {
    std::array<double, 2> sums = {};
    std::array<double, 2> counts = {};
    for (Eigen::Index b = 0; b < values.size(); ++b) {
      sums[set_.group(basis_[b])] += values[b];
      ++counts[set_.group(basis_[b])];
    }
    return {sums[0] / counts[0], sums[1] / counts[1]};
  }

  [[nodiscard]] Eigen::VectorXd centred(Eigen::VectorXd values) const {
    const std::array<double, 2> means = group_means(values);
    for (Eigen::Index b = 0; b < values.size(); ++b) values[b] -= means[set_.group(basis_[b])];
    return values;
  }

  [[nodiscard]] Eigen::VectorXd on_basis(const double* values) const {
    Eigen::VectorXd chosen(basis_.size());
    for (Eigen::Index b = 0; b < chosen.size(); ++b) chosen[b] = values[basis_[b]];
    return chosen;
  }

  [[nodiscard]] Violation worst_outside(const Extremes& extremes,
                                        const std::vector<bool>& eligible) const {
    const Eigen::VectorXd gradient = on_basis(set_.gradient.data());
    std::array<double, 2> level = group_means(gradient);
    for (std::size_t group = 0; group < 2; ++group) {
      if (std::isnan(level[group])) level[group] = extremes.middle(group);
    }
    Violation worst;
    if (!basis_.empty()) worst.spread = centred(gradient).cwiseAbs().maxCoeff();
    for (std::size_t k = 0; k < set_.size(); ++k) {
      const double excess = set_.gradient[k] - level[set_.group(k)];
      if (std::abs(excess) <= worst.size || !eligible[k]) continue;
      if (excess > 0 ? !set_.can_rise(k) : !set_.can_fall(k)) continue;
      worst.variable = static_cast<Index>(k);
      worst.size = std::abs(excess);
    }
    return worst;
  }

  void enter(Index k) {
    const double* row = block_.row(k);
    Eigen::VectorXd entries = on_basis(row);
    for (Eigen::Index b = 0; b < entries.size(); ++b) {
      if (set_.group(basis_[b]) == set_.group(k)) entries[b] += group_penalty_;
    }
    const double least_pivot = policy::ridge * (std::abs(row[k]) + group_penalty_);
    factor_.append(entries, row[k] + group_penalty_ + least_pivot, least_pivot);
    basis_.push_back(k);
  }

  /// The Newton direction within the basis that keeps each group's sum.
  [[nodiscard]] Eigen::VectorXd newton_direction(const Eigen::VectorXd& gradient) const {
    Eigen::VectorXd whitened = factor_.forward(gradient);
    Eigen::VectorXd previous = Eigen::VectorXd::Zero(gradient.size());
    for (std::size_t group = 0; group < 2; ++group) {
      Eigen::VectorXd normal(gradient.size());
      for (Eigen::Index b = 0; b < normal.size(); ++b)
        normal[b] = set_.group(basis_[b]) == group ? 1 : 0;
      if (normal.sum() == 0) continue;
      normal = factor_.forward(normal);
      previous = (normal - previous.dot(normal) * previous).normalized();
      whitened -= previous.dot(whitened) * previous;
    }
    return centred(factor_.backward(whitened));
  }

  struct Step {
    bool moved = false;
    /// The place in the basis of the variable that met its bound, if one did.
    std::optional<Eigen::Index> blocker;
  };

  /// The factor only proposes a direction. The line search uses the true kernel values.
  Step newton_step() {
    if (basis_.size() < 2) return {};
    const Eigen::VectorXd gradient = centred(on_basis(set_.gradient.data()));
    Eigen::VectorXd direction = newton_direction(gradient);
    if (!direction.allFinite() || !(direction.dot(gradient) > 0)) direction = gradient;
    const double slope = direction.dot(gradient);
    if (!(slope > 0)) return {};

    std::vector<const double*> rows;
    rows.reserve(basis_.size());
    for (const Index k : basis_) rows.push_back(block_.row(k));
    change_.assign(block_.width(), 0);
    tile_ops<double>().add_rows(rows.data(), direction.data(), rows.size(), change_.size(),
                                change_.data());
    double least_curvature = 0;
    for (Eigen::Index b = 0; b < direction.size(); ++b) {
      const double diagonal = std::abs(rows[b][basis_[b]]) + group_penalty_;
      least_curvature += direction[b] * direction[b] * diagonal * policy::line_search_ridge;
    }
    double length = slope / std::max(direction.dot(on_basis(change_.data())), least_curvature);

    Step step;
    const auto bound_of = [&](Eigen::Index b) {
      return direction[b] > 0 ? set_.upper[basis_[b]] : set_.lower[basis_[b]];
    };
    for (Eigen::Index b = 0; b < direction.size(); ++b) {
      const double room = (bound_of(b) - set_.beta[basis_[b]]) / direction[b];
      if (direction[b] == 0 || room > length) continue;
      length = room;
      step.blocker = b;
    }
    if (!std::isfinite(length)) return {};
    step.moved = length > 0;
    for (Eigen::Index b = 0; b < direction.size(); ++b) {
      const Index k = basis_[b];
      const double moved = set_.beta[k] + length * direction[b];
      const bool arrives = b == step.blocker || std::abs(bound_of(b) - moved) <
                                                    policy::ridge * std::abs(set_.beta[k] - moved);
      set_.beta[k] = arrives ? bound_of(b) : std::clamp(moved, set_.lower[k], set_.upper[k]);
    }
    for (std::size_t k = 0; k < set_.size(); ++k) set_.gradient[k] -= length * change_[k];
    return step;
  }

  Variables& all_;
  Turn& turn_;
  Variables set_;
  WorkingBlock<double> block_;
  /// These are positions in `set_` during a round, and in `all_` between rounds.
  std::vector<Index> basis_;
  /// The factor of the basis's kernel matrix, with `group_penalty_` added for each pair within a
  /// group. The penalty adds curvature only to directions that would change a group's sum.
  GrowingCholesky factor_;
  double group_penalty_ = 1;
  std::vector<double> change_;
};

}  // namespace

StopReason run_active_set(Variables& variables, Turn& turn) {
  return ActiveSet(variables, turn).run();
}

}  // namespace gramian
