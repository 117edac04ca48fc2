#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <optional>
#include <utility>

#include "gramian/error.h"
#include "model/model_shape.h"
#include "model/warnings.h"
#include "tune/cross_validation.h"
#include "tune/lattice.h"
#include "tune/splits.h"

namespace gramian {
namespace {

/// Up to so many rows, every candidate is scored on all of them.
constexpr std::size_t most_rows_to_explore = 4000;
/// Up to so many, the best candidate's neighbours are tried in every direction.
constexpr std::size_t most_rows_to_refine = 10000;
/// Each subsample has this many times the rows of the last.
constexpr double growth = 4;
constexpr int most_rounds = 8;
constexpr std::size_t most_warnings = 8;

double mean_of(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

/// The standard error of the mean of `values`.
double standard_error(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  const double mean = mean_of(values);
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  const double error = std::sqrt(squares / count / (count - 1));
  return std::isfinite(error) ? error : 0;
}

std::string describe(const Learner& learner, const Options& options) {
  std::string text = options.kernel.str();
  const auto add = [&](Parameter parameter, std::string_view name, double value) {
    if (learner.uses(parameter, options.formulation)) text += fmt::format(", {} = {}", name, value);
  };
  add(c_axis, "C", options.c);
  add(epsilon_axis, "epsilon", options.epsilon);
  add(nu_axis, "nu", options.nu);
  return text;
}

class Search {
 public:
  Search(const Dataset& data, const Options& options, const SearchSpace& space,
         const SearchPlan& plan, const Context& context)
      : runtime_(context),
        data_(data, options),
        options_(options),
        plan_(plan),
        learner_(learner_of(plan.machine)),
        lattice_(learner_, data_, options, space, runtime_),
        all_splits_(plan.splits),
        warnings_(data_.warnings) {
    check_splits(all_splits_, data.rows.size());
    if (all_splits_.empty())
      all_splits_ = random_splits(data_, space.folds, options.seed, warnings_);
  }

  Tuning run() {
    const std::size_t best = lattice_.has_open_axis() ? search_lattice() : score_grid();
    add_trial_warnings(best);
    Tuning tuning = {.best = best, .warnings = std::move(warnings_)};
    for (Entry& entry : entries_) tuning.trials.push_back(std::move(entry.trial));
    return tuning;
  }

 private:
  /// A candidate, with its scores on the most rows that it has had.
  struct Entry {
    Point point;
    Trial trial;
    std::vector<Warning> warnings = {};
  };

  std::size_t score_grid() {
    use_share(1);
    score(lattice_.coarse_grid());
    return ranking().front();
  }

  /// Explores on few rows, and takes the best candidates on to ever more.
  std::size_t search_lattice() {
    const auto rows = static_cast<double>(data_.counted_rows.size());
    double share = 1;
    while (share * rows > most_rows_to_explore) share /= growth;
    // Candidates are solved loosely. This tolerance changes a score far less than the choice of
    // folds does.
    const TargetSpread& scale = lattice_.scale();
    tolerance_ = std::max(options_.tolerance,
                          (share < 1 ? 0.05 : 1e-3) * scale.deviation / std::min(1.0, scale.range));
    use_share(share);
    score(lattice_.coarse_grid());
    for (const int stride : {2, 1}) climb(stride, true);
    while (share < 1) {
      share *= growth;
      const bool refines = share * rows <= most_rows_to_refine;
      const std::vector<Point> kept = survivors(refines ? 4 : 2);
      use_share(share);
      // More rows support a more flexible model, so larger values of gamma and C are tried too.
      std::vector<Point> points = neighbours(kept[0], 1, refines);
      points.insert(points.begin(), kept.begin(), kept.end());
      // A small sample favours a nearly linear model, and small steps may never leave it. So the
      // centre of the grid is tried again.
      if (refines) points.push_back(lattice_.centre(kept[0]));
      score(points);
      if (gain_over(numbers_.at(kept[0])) > 0) climb(1, refines);
    }
    return choice(ranking());
  }

  /// Scores the neighbours of each kernel's best candidate, for as long as that gains.
  void climb(int stride, bool every_way) {
    for (int round = 0; round < most_rounds; ++round) {
      std::vector<std::size_t> leaders;
      std::vector<Point> points;
      for (std::size_t kernel = 0; kernel < lattice_.kernel_count(); ++kernel) {
        const std::vector<std::size_t> ranked = ranking(kernel);
        // Kernels that score badly are refined only at the coarse stride.
        if (ranked.empty() || (stride == 1 && !is_hopeful(ranked[0], ranking()[0]))) continue;
        leaders.push_back(ranked[0]);
        std::ranges::copy(neighbours(entries_[choice(ranked)].point, stride, every_way),
                          std::back_inserter(points));
      }
      score(points);
      if (std::ranges::none_of(leaders, [this](std::size_t k) { return gain_over(k) > 0; })) return;
    }
  }

  [[nodiscard]] std::vector<Point> neighbours(const Point& point, int stride,
                                              bool every_way) const {
    std::vector<Point> points;
    for (const Parameter axis : {gamma_axis, c_axis})
      points.push_back(lattice_.moved(point, axis, stride));
    if (is_classifier(options_.formulation))
      points.push_back(lattice_.moved(point, nu_axis, stride));
    if (!every_way) return points;
    for (const Parameter axis : {gamma_axis, epsilon_axis, nu_axis, c_axis}) {
      for (const int places : {-stride, stride})
        points.push_back(lattice_.moved(point, axis, places));
    }
    // Good candidates lie along a ridge, on which C rises as gamma falls.
    for (const int places : {-stride, stride}) {
      points.push_back(lattice_.moved(lattice_.moved(point, gamma_axis, places), c_axis, -places));
    }
    return points;
  }

  /// The choice so far, and then the best of those that might still overtake it.
  [[nodiscard]] std::vector<Point> survivors(std::size_t most) const {
    const std::vector<std::size_t> ranked = ranking();
    const std::size_t chosen = choice(ranked);
    std::vector<Point> points = {entries_[chosen].point};
    for (const std::size_t k : ranked) {
      if (k != chosen && points.size() < most && is_hopeful(k, ranked[0])) {
        points.push_back(entries_[k].point);
      }
    }
    // Kernels gain differently from more rows, so each that is close keeps its best candidate.
    for (std::size_t kernel = 0; kernel < lattice_.kernel_count(); ++kernel) {
      const std::vector<std::size_t> own = ranking(kernel);
      if (!own.empty() && std::ranges::find(points, kernel, &Point::kernel) == points.end() &&
          is_hopeful(own[0], ranked[0])) {
        points.push_back(entries_[own[0]].point);
      }
    }
    return points;
  }

  [[nodiscard]] double score_of(std::size_t entry) const { return entries_[entry].trial.score; }
  [[nodiscard]] double error_of(std::size_t entry) const {
    return standard_error(entries_[entry].trial.fold_scores);
  }

  [[nodiscard]] bool is_hopeful(std::size_t entry, std::size_t leader) const {
    return score_of(entry) >= score_of(leader) - 2 * error_of(leader);
  }

  /// The least score that is as good as the leader's, for all that the folds can tell.
  [[nodiscard]] double tie_of(std::size_t leader) const {
    return score_of(leader) - error_of(leader) / 4;
  }

  /// How far the best candidate of an entry's kernel beats it, beyond the margin for a tie.
  [[nodiscard]] double gain_over(std::size_t entry) const {
    const std::vector<std::size_t> ranked = ranking(entries_[entry].point.kernel);
    return ranked.empty() ? 0 : tie_of(ranked[0]) - score_of(entry);
  }

  /// The simplest of those that tie with the first.
  [[nodiscard]] std::size_t choice(std::span<const std::size_t> ranked) const {
    const double tie = tie_of(ranked[0]);
    const auto beaten =
        std::ranges::find_if(ranked, [&](std::size_t k) { return score_of(k) < tie; });
    return *std::ranges::min_element(ranked.begin(), beaten, {}, [this](std::size_t k) {
      return lattice_.complexity(entries_[k].point);
    });
  }

  /// The entries with a score on the present rows, the best first: those of one kernel, or all.
  /// Throws InputError if there is none at all.
  [[nodiscard]] std::vector<std::size_t> ranking(std::optional<std::size_t> kernel = {}) const {
    std::vector<std::size_t> ranked;
    for (std::size_t k = 0; k < entries_.size(); ++k) {
      const Trial& trial = entries_[k].trial;
      if (trial.rows == rows_ && !std::isnan(trial.score) &&
          kernel.value_or(trial.kernel) == trial.kernel) {
        ranked.push_back(k);
      }
    }
    if (ranked.empty() && !kernel) throw InputError("no candidate has a score: " + first_cause());
    std::ranges::stable_sort(ranked, std::greater(), [this](std::size_t k) { return score_of(k); });
    return ranked;
  }

  [[nodiscard]] std::string first_cause() const {
    for (const Entry& entry : entries_) {
      if (entry.trial.rows == rows_ && !entry.warnings.empty())
        return entry.warnings.back().message;
    }
    return "a split has no rows to test, or the scorer gave NaN";
  }

  void use_share(double share) {
    splits_ = share < 1 ? subsample(all_splits_, share, data_, options_.seed) : all_splits_;
    rows_ = static_cast<std::size_t>(share * static_cast<double>(data_.data.rows.size()));
  }

  /// Scores those that have no score on the present rows.
  void score(std::span<const Point> points) {
    std::vector<std::size_t> numbers;
    std::vector<Candidate> candidates;
    for (const Point& point : points) {
      const auto [number, is_new] = numbers_.try_emplace(point, entries_.size());
      if (is_new) entries_.push_back({point, lattice_.trial(point)});
      Trial& trial = entries_[number->second].trial;
      if (std::exchange(trial.rows, rows_) == rows_) continue;
      validate(trial.options);
      numbers.push_back(number->second);
      candidates.push_back(
          {.options = trial.options, .kernel = trial.kernel, .gamma = trial.gamma});
      candidates.back().options.tolerance = tolerance_;
    }
    if (candidates.empty()) return;
    runtime_.check_stop();
    std::vector<Scores> scores =
        plan_.score_batch ? plan_.score_batch(candidates, splits_)
                          : score_candidates(learner_, data_.data, candidates, splits_, runtime_);
    const auto is_whole = [this](const Scores& one) {
      return one.by_split.size() == splits_.size();
    };
    if (scores.size() != candidates.size() || !std::ranges::all_of(scores, is_whole)) {
      throw InputError("the scorer must give a score for each candidate and each split");
    }
    for (std::size_t k = 0; k < numbers.size(); ++k) {
      Entry& entry = entries_[numbers[k]];
      entry.trial.score = mean_of(scores[k].by_split);
      entry.trial.fold_scores = std::move(scores[k].by_split);
      entry.warnings = std::move(scores[k].warnings);
    }
  }

  /// Adds the winner's warnings, and one for each candidate that failed or did not converge.
  void add_trial_warnings(std::size_t best) {
    add_warnings(entries_[best].warnings, warnings_);
    std::size_t count = 0;
    for (const Entry& entry : entries_) {
      const bool missing = std::isnan(entry.trial.score);
      const auto doubt =
          std::ranges::find(entry.warnings, Warning::Kind::convergence, &Warning::kind);
      const bool doubtful = doubt != entry.warnings.end() && &entry != &entries_[best];
      if ((!missing && !doubtful) || ++count > most_warnings) continue;
      const std::string name = describe(learner_, entry.trial.options);
      if (missing) {
        const std::string cause =
            entry.warnings.empty() ? "" : ": " + entry.warnings.back().message;
        warnings_.push_back(
            {Warning::Kind::data, fmt::format("the candidate {} has no score{}", name, cause)});
      } else {
        warnings_.push_back(
            {doubt->kind, fmt::format("for the candidate {}, {}", name, doubt->message)});
      }
    }
    if (count <= most_warnings) return;
    warnings_.push_back(
        {Warning::Kind::data, fmt::format("{} more candidates have no score, or did not converge",
                                          count - most_warnings)});
  }

  const Runtime runtime_;
  const CheckedData data_;
  const Options& options_;
  const SearchPlan& plan_;
  const Learner& learner_;
  const Lattice lattice_;
  std::vector<Split> all_splits_;
  std::vector<Warning> warnings_;
  double tolerance_ = options_.tolerance;
  /// The present subsample.
  std::vector<Split> splits_;
  std::size_t rows_ = 0;
  std::vector<Entry> entries_;
  std::map<Point, std::size_t> numbers_;
};

}  // namespace

Tuning search(const Dataset& data, const Options& options, const SearchSpace& space,
              const SearchPlan& plan, const Context& context) {
  check_supervised(options);
  Options shared = options;
  shared.kernel = space.kernels.empty() ? Kernel::rbf() : space.kernels[0];
  return Search(data, shared, space, plan, context).run();
}

Tuning tune(const Dataset& data, const Options& options, const SearchSpace& space,
            const Context& context) {
  return search(data, options, space, {}, context);
}

}  // namespace gramian
