#include <functional>
#include <random>
#include <utility>

#include "base/random.h"
#include "solver/linear/linear_methods.h"
#include "solver/linear/linear_policy.h"

namespace gramian {
namespace {

/// Descent on the dual problem of Crammer and Singer's loss, one row at a time.
///
/// A row divides a share of 1 among the classes. It adds cost · x to the weights of its own class,
/// and takes cost · share · x from those of every class. A class's score is its function's value,
/// plus 1 if it is not the row's own. At the optimum only the highest scores have a share.
class CrammerSinger {
 public:
  CrammerSinger(const FeatureTable& rows, std::span<const Index> labels, std::size_t classes,
                std::span<const double> costs, const LinearGoal& goal, const Runtime& runtime)
      : rows_(rows),
        labels_(labels),
        classes_(classes),
        costs_(costs),
        goal_(goal),
        runtime_(runtime),
        random_(goal.seed),
        weights_(classes * rows.width()),
        candidates_(rows.size()) {
    for (const Index i : rows.all()) candidates_[i] = {{labels[i], 1}};
  }

  LinearFit run() {
    std::int64_t rounds = 0;
    for (; survey() > goal_.enough * objective_ && rounds < goal_.max_iterations; ++rounds) {
      runtime_.report_steps(1, row_gaps_ / objective_);
      run_round();
    }
    const double gap = share_of(row_gaps_ + mismatch() / 2, objective_);
    return {std::move(weights_), rounds, gap};
  }

 private:
  /// A class that has a share of a row, or may soon have one.
  struct Candidate {
    Index label;
    double share;
  };

  [[nodiscard]] double* weights_of(Index label) { return &weights_[label * rows_.width()]; }

  /// Scores every class for every row, and chooses the candidates. Returns the rows' gaps.
  double survey() {
    objective_ = dot_of(weights_.data(), weights_.data(), weights_.size()) / 2;
    row_gaps_ = 0;
    active_.clear();
    // A block of rows is large enough to repay fetching each class's weights.
    const auto block = static_cast<std::size_t>(
        std::clamp(64 * static_cast<double>(rows_.width()) / rows_.row_work(), 256.0, 8192.0));
    std::vector<double> values(std::min(block, rows_.size()) * classes_);
    std::vector<double> scores(classes_);
    for (std::size_t first = 0; first < rows_.size(); first += block) {
      runtime_.check_stop();
      const auto some = rows_.all().subspan(first, std::min(block, rows_.size() - first));
      const double work = static_cast<double>(some.size()) * rows_.row_work();
      const auto grain = static_cast<std::size_t>(1 + linear_policy::task_work / work);
      runtime_.for_ranges(classes_, grain, [&](std::size_t begin, std::size_t end) {
        for (std::size_t m = begin; m < end; ++m)
          rows_.multiply(some, weights_of(static_cast<Index>(m)), &values[m * some.size()],
                         runtime_);
      });
      for (std::size_t k = 0; k < some.size(); ++k) {
        for (std::size_t m = 0; m < classes_; ++m) scores[m] = values[m * some.size() + k] + 1;
        scores[labels_[some[k]]] = values[labels_[some[k]] * some.size() + k];
        if (costs_[some[k]] > 0) survey_row(some[k], scores);
      }
    }
    return row_gaps_;
  }

  void survey_row(Index i, std::vector<double>& scores) {
    std::vector<Candidate>& candidates = candidates_[i];
    std::erase_if(candidates, [](const Candidate& candidate) { return candidate.share == 0; });
    const double top = std::ranges::max(scores);
    objective_ += costs_[i] * (top - scores[labels_[i]]);
    double lowest = top;
    for (const auto& [label, share] : candidates) {
      row_gaps_ += costs_[i] * share * (top - scores[label]);
      lowest = std::min(lowest, scores[label]);
      scores[label] = -std::numeric_limits<double>::infinity();
    }
    // Ties, as at the start, are broken differently for each row.
    const std::size_t turn = random_() % classes_;
    rivals_.clear();
    for (std::size_t m = 0; m < classes_; ++m) {
      if (scores[m] > lowest - slack_) rivals_.emplace_back(scores[m], (m + turn) % classes_);
    }
    const std::size_t count = std::min(rivals_.size(), linear_policy::most_entering_rivals);
    std::ranges::partial_sort(rivals_, rivals_.begin() + static_cast<std::ptrdiff_t>(count),
                              std::greater());
    for (std::size_t r = 0; r < count; ++r)
      candidates.push_back(
          {static_cast<Index>((rivals_[r].second + classes_ - turn) % classes_), 0});
    if (candidates.size() > 1) active_.push_back(i);
  }

  void run_round() {
    const double target =
        std::max(goal_.enough * objective_ / 2, row_gaps_ / linear_policy::rival_gap_reduction);
    const double most_visits =
        linear_policy::passes_per_round * static_cast<double>(rows_.size() * classes_);
    for (double visits = 0; visits < most_visits;) {
      runtime_.check_stop();
      shuffle(active_, random_);
      worst_ = 0;
      double gap = 0;
      for (std::size_t k = 0; k < active_.size(); ++k) {
        if (k + 2 < active_.size()) rows_.prefetch(active_[k + 2]);
        visits += static_cast<double>(candidates_[active_[k]].size());
        gap += improve(active_[k]);
      }
      slack_ = linear_policy::firm_share * worst_;
      std::erase_if(active_, [this](Index i) { return candidates_[i].size() == 1; });
      if (!(gap > target)) return;
    }
  }

  /// Divides the row's share in the best way among its candidates. Returns its gap before that.
  double improve(Index i) {
    std::vector<Candidate>& candidates = candidates_[i];
    scores_.clear();
    double top = -std::numeric_limits<double>::infinity();
    double lowest = -top;
    for (const auto& [label, share] : candidates) {
      scores_.push_back(rows_.dot(i, weights_of(label)) + (label == labels_[i] ? 0 : 1));
      top = std::max(top, scores_.back());
      if (share > 0) lowest = std::min(lowest, scores_.back());
    }
    worst_ = std::max(worst_, top - lowest);
    // The best shares are the nearest point of the simplex to a step along the scores.
    constexpr double least_reach = 1e-100;
    const double norm = rows_.squared_norms()[i] + rows_.constant() * rows_.constant();
    const double reach = std::max(costs_[i] * norm, least_reach);
    double gap = 0;
    wishes_.clear();
    for (std::size_t c = 0; c < candidates.size(); ++c) {
      gap += costs_[i] * candidates[c].share * (top - scores_[c]);
      wishes_.push_back(candidates[c].share - (top - scores_[c]) / reach);
    }
    const double level = simplex_level();
    std::size_t kept = 0;
    for (std::size_t c = 0; c < candidates.size(); ++c) {
      const auto [label, before] = candidates[c];
      const double share = gap > 0 ? std::max(wishes_[c] - level, 0.0) : before;
      if (share != before) rows_.add(i, costs_[i] * (before - share), weights_of(label));
      if (share > 0 || scores_[c] >= lowest - slack_) candidates[kept++] = {label, share};
    }
    candidates.resize(kept);
    return gap;
  }

  /// The level above which the wishes add up to 1. Each turn leaves out those below the last level.
  [[nodiscard]] double simplex_level() const {
    double level = std::ranges::max(wishes_) - 1;
    for (;;) {
      double sum = 0;
      double count = 0;
      for (const double wish : wishes_) {
        sum += wish > level ? wish : 0;
        count += wish > level ? 1 : 0;
      }
      if (!((sum - 1) / count > level)) return level;
      level = (sum - 1) / count;
    }
  }

  /// The squared distance of the weights from those that the shares give. It is rounding error.
  [[nodiscard]] double mismatch() const {
    std::vector<double> rest = weights_;
    for (const Index i : rows_.all()) {
      for (const auto& [label, share] : candidates_[i]) {
        if (label == labels_[i] || share == 0) continue;
        rows_.add(i, costs_[i] * share, &rest[label * rows_.width()]);
        rows_.add(i, -costs_[i] * share, &rest[labels_[i] * rows_.width()]);
      }
    }
    return dot_of(rest.data(), rest.data(), rest.size());
  }

  const FeatureTable& rows_;
  std::span<const Index> labels_;
  std::size_t classes_;
  std::span<const double> costs_;
  const LinearGoal& goal_;
  const Runtime& runtime_;
  std::mt19937_64 random_;
  std::vector<double> weights_;
  std::vector<std::vector<Candidate>> candidates_;
  std::vector<Index> active_;  ///< The rows with more than one candidate.
  double objective_ = 0;
  double row_gaps_ = 0;
  double worst_ = 0;  ///< The widest spread of scores within a row, in the present pass.
  /// A class is a candidate while it is this near to having a share.
  double slack_ = 1;
  // Work space for one row.
  std::vector<std::pair<double, std::size_t>> rivals_;
  std::vector<double> scores_;
  std::vector<double> wishes_;
};

}  // namespace

LinearFit fit_crammer_singer(const FeatureTable& rows, std::span<const Index> labels,
                             std::size_t classes, std::span<const double> costs,
                             const LinearGoal& goal, const Runtime& runtime) {
  return CrammerSinger(rows, labels, classes, costs, goal, runtime).run();
}

}  // namespace gramian
