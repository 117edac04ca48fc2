#include "learn/svm/stream_learner.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "data/arrays.h"
#include "data/row_storage.h"
#include "gramian/error.h"
#include "learn/svm/absent_classes.h"
#include "learn/svm/earlier_solution.h"
#include "learn/svm/row_merger.h"
#include "learn/svm/trainer.h"

namespace gramian {
namespace {

/// The rows beyond the margin get at least this share of the room. Without them, noisy labels would
/// leave as many wrong rows as right ones, and a small change could flip a whole region.
constexpr double least_room_beyond_margin = 0.25;
/// Of those rows, about this share is spread evenly, in case the boundary moves far. The others
/// crowd near the margin.
constexpr double share_spread_evenly = 0.25;
/// Support vectors are merged until they fill this share of their room, since the next fit usually
/// finds a few more.
constexpr double fill_after_merging = 0.9;
/// A class that is too light for ν is given this many times the least weight that would do.
constexpr double weight_beyond_feasible = 1.25;

std::size_t bytes_of_row(const RowStorage& rows, std::size_t row) {
  if (rows.is_text) return sizeof(std::string) + rows.strings[row].size();
  if (!rows.is_sparse())
    return rows.columns * (rows.floats.empty() ? sizeof(double) : sizeof(float));
  const auto entries = static_cast<std::size_t>(rows.offsets[row + 1] - rows.offsets[row]);
  return sizeof(std::int64_t) + entries * (sizeof(double) + sizeof(Index));
}

/// What a stored model takes without any rows: its names, its parameters and its reports.
std::size_t bytes_without_rows(std::size_t classes) {
  const std::size_t functions = std::max<std::size_t>(classes * (classes - 1) / 2, 1);
  return 4096 + 64 * classes + functions * (sizeof(FitReport) + 3 * sizeof(double));
}

std::size_t share_of_bytes(double share, std::size_t bytes) {
  return static_cast<std::size_t>(share * static_cast<double>(bytes));
}

std::size_t bytes_left(std::size_t room, std::size_t used) { return room - std::min(room, used); }

/// Early in a stream a class may be too rare for ν. Refusing the chunk would end the stream, so the
/// class is weighted up for now. Returns whether any was.
bool weight_up_for_nu(const std::map<double, double>& totals, Options& options) {
  double heaviest = 0;
  for (const auto& [label, total] : totals) {
    heaviest = std::max(heaviest, total * options.class_weights[label]);
  }
  const double least = heaviest * options.nu / (2 - options.nu);
  bool any = false;
  for (const auto& [label, total] : totals) {
    if (total * options.class_weights[label] >= least * (1 - 1e-13)) continue;
    options.class_weights[label] = std::min(heaviest, weight_beyond_feasible * least) / total;
    any = true;
  }
  return any;
}

class StreamLearner {
 public:
  StreamLearner(KeptRows kept, const std::vector<double>& classes, Options options,
                const Runtime& runtime)
      : kept_(std::move(kept)), classes_(classes), options_(std::move(options)), runtime_(runtime) {
    options_.class_order = ClassOrder::sorted;
  }

  SvmStream run(const ModelData& earlier) {
    const double dilution_before = kept_.dilution;
    const bool was_complete = kept_.is_complete;
    fit(earlier, std::nullopt);
    const std::size_t room =
        bytes_left(runtime_.memory_budget(), bytes_without_rows(classes_.size()));
    while (bytes_of(candidates(true)) + bytes_of(candidates(false)) > room) shrink(room);
    if (dilution_before == 1 && kept_.dilution > 1) {
      model_.warnings.push_back(
          {Warning::Kind::data,
           fmt::format("the support vectors have outgrown the memory budget of {:.3g} MB, so from "
                       "now on neighbouring ones are merged, and any C is lowered to suit; the "
                       "model may then be no better than a fit to a sample of that size",
                       budget_in_megabytes())});
    }
    const bool is_exact = was_complete && kept_.dilution == 1 && !is_reweighted_;
    Model model = finish();
    return {std::move(model), std::move(kept_), is_exact};
  }

 private:
  [[nodiscard]] bool classifier() const { return is_classifier(options_.formulation); }
  [[nodiscard]] double budget_in_megabytes() const {
    return static_cast<double>(runtime_.memory_budget()) / (1 << 20);
  }

  [[nodiscard]] Options options_of_fit(std::vector<Warning>& warnings) {
    Options options = options_;
    // A merged support vector weighs as much as many rows, but its place is as noisy as one row's.
    // At the full C the fit would follow that noise. Dividing by the whole dilution would underfit.
    options.c /= std::sqrt(kept_.dilution);
    if (!classifier()) return options;
    std::map<double, double> totals;
    for (std::size_t row = 0; row < kept_.positions.size(); ++row) {
      totals[kept_.data.targets[row]] += kept_.data.weights[row];
    }
    // A weight for a class that has not arrived yet is no mistake to warn of.
    options.class_weights.clear();
    for (const auto& [label, total] : totals) {
      options.class_weights[label] = class_weight_of(label, options_);
    }
    is_reweighted_ =
        options.formulation == Formulation::nu_svc && weight_up_for_nu(totals, options);
    if (is_reweighted_) {
      warnings.push_back(
          {Warning::Kind::data,
           fmt::format("nu = {} is infeasible for the class sizes so far, so the smaller classes "
                       "are weighted up until more of their rows arrive",
                       options.nu)});
    }
    return options;
  }

  /// `heirs` has the kept row of each earlier support vector, if that is known.
  void fit(const ModelData& earlier, std::optional<std::vector<Index>> heirs) {
    std::vector<Warning> warnings;
    const Options options = options_of_fit(warnings);
    const TrainingSet set(kept_.data, options, runtime_);
    options_.kernel = set.kernel;
    if (!heirs) heirs = find_support_vectors(earlier, set, options, runtime_);
    const EarlierSolution solution(earlier, std::move(*heirs), set, options);
    clearances_.assign(kept_.positions.size(), unbounded);
    groups_ = classifier() ? set.class_of : std::vector<Index>(kept_.positions.size());
    const FitHooks hooks = {std::bind_front(&EarlierSolution::start_for, &solution),
                            std::bind_front(&StreamLearner::note_clearances, this)};
    model_ = fit_svm(set, set.counted_rows, options, {}, runtime_, hooks);
    // That a stream has brought only one class so far is nothing to warn of.
    if (model_.classes.size() == 1) model_.warnings.clear();
    append(set.warnings, warnings);
    append(model_.warnings, warnings);
    model_.warnings = std::move(warnings);
  }

  void note_clearances(const Subproblem& subproblem, const SubproblemFit& solved) {
    const std::lock_guard lock(clearances_mutex_);
    for (std::size_t k = 0; k < subproblem.rows.size(); ++k) {
      const Index row = subproblem.rows[k];
      const double value = solved.decisions[k];
      if (is_regression(options_.formulation)) {
        clearances_[row] = -std::abs(subproblem.targets[k] - value);
        groups_[row] = subproblem.targets[k] > value ? 1 : 0;
      } else {
        const double sign = classifier() ? subproblem.targets[k] : 1;
        clearances_[row] = std::min(clearances_[row], sign * value);
      }
    }
  }

  /// The support vectors, or else the other rows.
  [[nodiscard]] std::vector<MergeCandidate> candidates(bool support) const {
    std::vector<bool> is_support(kept_.positions.size());
    for (const Index row : model_.support_indices) is_support[row] = true;
    const std::size_t coefficients = classifier() ? classes_.size() - 1 : 1;
    std::vector<MergeCandidate> found;
    for (std::size_t row = 0; row < is_support.size(); ++row) {
      if (is_support[row] != support) continue;
      // A row has a target, a weight and a position. The model adds its own to a support vector.
      std::size_t bytes =
          bytes_of_row(kept_.data.rows.storage(), row) + 2 * sizeof(double) + sizeof(std::int64_t);
      if (support) bytes += sizeof(Index) + coefficients * sizeof(double);
      const double importance =
          classifier() ? class_weight_of(kept_.data.targets[row], options_) : 1;
      found.push_back({static_cast<Index>(row), groups_[row], clearances_[row], importance, bytes});
    }
    return found;
  }

  [[nodiscard]] double weight_of(const std::vector<MergeCandidate>& rows) const {
    double weight = 0;
    for (const MergeCandidate& one : rows) weight += kept_.data.weights[one.row];
    return weight;
  }

  /// The nearer a row is to the margin, the likelier it is to become a support vector. Nearness is
  /// measured by the weight of the rows that are nearer still, so it has no unit.
  void favour_the_nearest(std::vector<MergeCandidate>& others, double support_weight) const {
    if (support_weight == 0 || others.empty()) return;
    std::ranges::stable_sort(others, {}, &MergeCandidate::clearance);
    // This is the mean of `near` below, over all the rows.
    const double mean_near = support_weight / (support_weight + weight_of(others));
    double nearer = 0;
    for (MergeCandidate& one : others) {
      const double weight = kept_.data.weights[one.row];
      const double near = std::pow(support_weight / (support_weight + nearer + weight / 2), 2);
      one.importance *= (1 - share_spread_evenly) * near + share_spread_evenly * mean_near;
      nearer += weight;
    }
  }

  /// Merges rows beyond the margin, which leaves the model as it is. If that is not enough, it also
  /// merges support vectors and fits again.
  void shrink(std::size_t room) {
    const auto gram = make_training_gram(options_.kernel, kept_.data.rows, runtime_);
    const std::size_t size = kept_.positions.size();
    const auto seed = static_cast<std::uint64_t>(kept_.rows_seen) * 1000003 + size;
    RowMerger merger(*gram, kept_.data.weights, seed, runtime_);
    std::vector<MergeCandidate> support = candidates(true);
    std::vector<MergeCandidate> others = candidates(false);
    favour_the_nearest(others, weight_of(support));
    others =
        merger.merge(std::move(others), std::max(share_of_bytes(least_room_beyond_margin, room),
                                                 bytes_left(room, bytes_of(support))));
    const std::size_t support_before = support.size();
    const std::size_t support_room = bytes_left(room, bytes_of(others));
    if (bytes_of(support) > support_room) {
      support = merger.merge(std::move(support), share_of_bytes(fill_after_merging, support_room));
    }
    if (support.size() + others.size() == size) {
      throw InputError(fmt::format(
          "the memory budget of {:.3g} MB is too small to keep even a few rows of this stream",
          budget_in_megabytes()));
    }
    std::vector<Index> heirs = keep_survivors(merger);
    if (support.size() == support_before) {
      model_.support_indices = std::move(heirs);
      return;
    }
    kept_.dilution +=
        static_cast<double>(support_before - support.size()) / static_cast<double>(support.size());
    fit(std::exchange(model_, {}), std::move(heirs));
  }

  /// Returns the kept row that now has the weight of each support vector.
  std::vector<Index> keep_survivors(const RowMerger& merger) {
    std::vector<Index> survivors = all_indices(kept_.positions.size());
    std::erase_if(survivors, [&](Index row) { return merger.heir_of(row) != row; });
    kept_.data.weights = merger.weights();
    kept_.data = gather(kept_.data, survivors);
    kept_.positions = gather(kept_.positions, survivors);
    kept_.is_complete = false;
    clearances_ = gather(clearances_, survivors);
    groups_ = gather(groups_, survivors);
    std::vector<Index> heirs = model_.support_indices;
    for (Index& row : heirs) {
      const auto place = std::ranges::lower_bound(survivors, merger.heir_of(row));
      row = static_cast<Index>(place - survivors.begin());
    }
    return heirs;
  }

  Model finish() {
    model_.support_vectors = kept_.data.rows.select(model_.support_indices);
    std::vector<Index> others;
    for (const MergeCandidate& one : candidates(false)) others.push_back(one.row);
    std::vector<Index> order = model_.support_indices;
    append(others, order);
    if (kept_.rows_seen > std::numeric_limits<Index>::max()) model_.support_indices.clear();
    for (Index& row : model_.support_indices) row = static_cast<Index>(kept_.positions[row]);
    kept_.data = {kept_.data.rows.select(others), gather(kept_.data.targets, order),
                  gather(kept_.data.weights, order)};
    kept_.positions = gather(kept_.positions, order);
    if (classifier()) add_absent_classes(model_, classes_, options_.probability);
    return Model(std::move(model_));
  }

  KeptRows kept_;
  const std::vector<double>& classes_;
  Options options_;
  const Runtime& runtime_;
  bool is_reweighted_ = false;  ///< Whether the last fit weighted a class up for ν.
  ModelData model_;  ///< Until finish(), it has its support vectors only as indices of kept rows.
  /// For each kept row, a number that rises as the row lies further on the safe side of its margin.
  std::vector<double> clearances_;
  /// For each kept row, its class. In regression it is the side of the function that the row is on.
  std::vector<Index> groups_;
  std::mutex clearances_mutex_;
};

}  // namespace

SvmStream learn_within_budget(KeptRows kept, const ModelData& earlier,
                              const std::vector<double>& classes, const Options& options,
                              const Runtime& runtime) {
  return StreamLearner(std::move(kept), classes, options, runtime).run(earlier);
}

}  // namespace gramian
