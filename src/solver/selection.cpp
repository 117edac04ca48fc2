#include "solver/selection.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "solver/passes.h"
#include "solver/policy.h"
#include "solver/scan.h"

namespace gramian {
namespace {

/// Ranks variables by a score. Each key packs the score and a scrambled index into one integer.
/// Scrambling spreads tied variables over the data, whose rows may well be sorted.
class Ranking {
 public:
  explicit Ranking(std::size_t capacity) : keys_(capacity + 1) {}

  void add(Index variable, float score, bool wanted = true) {
    const auto bits = std::bit_cast<std::uint32_t>(score);
    const std::uint32_t ordered = bits ^ ((bits >> 31U) != 0 ? 0xffffffffU : 0x80000000U);
    keys_[size_] = std::uint64_t{ordered} << 32U | static_cast<std::uint32_t>(variable) * scramble;
    size_ += wanted ? 1 : 0;
  }

  [[nodiscard]] std::size_t size() const { return size_; }

  void append_best(std::size_t count, std::vector<Index>& out) {
    count = std::min(count, size_);
    const auto begin = keys_.begin();
    std::nth_element(begin, begin + count, begin + size_, std::greater());
    for (std::size_t k = 0; k < count; ++k) {
      out.push_back(static_cast<Index>(static_cast<std::uint32_t>(keys_[k]) * unscramble));
    }
  }

 private:
  static constexpr std::uint32_t scramble = 2654435761U;
  static constexpr std::uint32_t unscramble = 244002641U;
  static_assert(scramble * unscramble == 1);

  std::vector<std::uint64_t> keys_;
  std::size_t size_ = 0;
};

std::size_t sample_spacing(std::size_t count) {
  return std::max<std::size_t>(count / policy::threshold_sample_size, 1) | 1U;
}

/// Estimates from a sample the score that `count` of the wanted variables in [first, last) reach.
/// Returns minus infinity if there are not so many.
template <class Score, class Wanted>
double score_reached_by(std::size_t count, std::size_t first, std::size_t last, const Score& score,
                        const Wanted& wanted, const Runtime& runtime) {
  const std::size_t spacing = sample_spacing(count);
  const std::size_t rank = count / spacing;
  std::vector<double> sample = collect<double>(
      last - first, runtime, [&](std::size_t begin, std::size_t end, std::vector<double>& out) {
        out.resize((end - begin) / spacing + 1);
        std::size_t size = 0;
        for (std::size_t i = first + round_up(begin, spacing); i < first + end; i += spacing) {
          out[size] = score(i);
          size += wanted(i) ? 1 : 0;
        }
        out.resize(size);
      });
  if (rank >= sample.size()) return -infinity;
  std::partial_sort(sample.begin(), sample.begin() + rank + 1, sample.end(), std::greater());
  return sample[rank];
}

/// As score_reached_by(), where the scores lie side by side. It looks at a variable itself only if
/// its score is high.
template <class Wanted>
float closeness_reached_by(std::size_t count, std::span<const float> closeness,
                           const Wanted& wanted) {
  const std::size_t spacing = sample_spacing(count);
  std::vector<float> highest(count / spacing + 1, -std::numeric_limits<float>::infinity());
  for (std::size_t i = 0; i < closeness.size(); i += spacing) {
    if (!(closeness[i] > highest.front()) || !wanted(i)) continue;
    std::ranges::pop_heap(highest, std::greater());
    highest.back() = closeness[i];
    std::ranges::push_heap(highest, std::greater());
  }
  return highest.front();
}

/// The candidates that violate enough to be among the `count` worst of their direction and group.
std::vector<Index> strong_candidates(const Variables& variables, const Extremes& extremes,
                                     std::size_t count, const Runtime& runtime) {
  Extremes bars = extremes;
  for (std::size_t group = 0; group < 2; ++group) {
    const auto [first, last] = variables.group_range(group);
    if (last - first < 4 * count) continue;
    const double* gradient = variables.gradient.data();
    const double high = score_reached_by(
        count, first, last, [=](std::size_t i) { return gradient[i]; },
        [&](std::size_t i) { return variables.can_rise(i); }, runtime);
    const double low = -score_reached_by(
        count, first, last, [=](std::size_t i) { return -gradient[i]; },
        [&](std::size_t i) { return variables.can_fall(i); }, runtime);
    // A variable that ties with the threshold must pass, since it may be the worst of all.
    bars.bottom[group] = std::max(bars.bottom[group], std::nextafter(high, -infinity));
    bars.top[group] = std::min(bars.top[group], std::nextafter(low, infinity));
  }
  return variables.candidates(bars, runtime);
}

}  // namespace

void sort_and_deduplicate(std::vector<Index>& members) {
  std::sort(members.begin(), members.end());
  members.erase(std::unique(members.begin(), members.end()), members.end());
}

SelectionRule RuleChooser::next() const {
  if (stuck_) return SelectionRule::worst;
  if ((rounds_ + 1) % policy::rule_trial_period != 0) return favourite_;
  return favourite_ == SelectionRule::worst ? SelectionRule::closest : SelectionRule::worst;
}

void RuleChooser::record(SelectionRule rule, double gain, double cost) {
  ++rounds_;
  stuck_ = !(gain > 0);
  if (rule == favourite_) {
    recent_gain_ = recent_gain_ / 2 + std::max(gain, 0.0);
    recent_cost_ = recent_cost_ / 2 + cost;
    return;
  }
  const double most = policy::largest_trial_ratio;
  const double ratio = recent_gain_ > 0 ? gain / cost / (recent_gain_ / recent_cost_) : most;
  evidence_ =
      evidence_ / 2 + std::log(std::clamp(ratio / policy::rule_trial_handicap, 1 / most, most));
  if (evidence_ < 1) return;
  favourite_ = rule;
  evidence_ = 0;
}

std::vector<Index> worst_violators(const Variables& variables, const Extremes& extremes,
                                   bool rising, std::size_t parts, const Runtime& runtime) {
  const std::size_t group = extremes.gap(1) > extremes.gap(0) ? 1 : 0;
  // One pass lists the variables that are within some share of the gap from its end.
  const double reach = parts == 1 ? 0 : policy::reach_of_centres * extremes.gap(group);
  Extremes bars;
  if (rising) {
    bars.bottom[group] = std::nextafter(extremes.top[group] - reach, -infinity);
  } else {
    bars.top[group] = std::nextafter(extremes.bottom[group] + reach, infinity);
  }
  const auto is_worse = [&](Index a, Index b) {
    return rising ? variables.gradient[a] > variables.gradient[b]
                  : variables.gradient[a] < variables.gradient[b];
  };
  const std::size_t run = divide_up(variables.size(), parts);
  std::vector<Index> worst;
  std::size_t run_end = 0;
  for (const Index i : variables.candidates(bars, runtime)) {
    if (static_cast<std::size_t>(i) >= run_end) {
      run_end = round_up(static_cast<std::size_t>(i) + 1, run);
      worst.push_back(i);
    } else if (is_worse(i, worst.back())) {
      worst.back() = i;
    }
  }
  std::ranges::stable_sort(worst, is_worse);
  return worst;
}

std::vector<Index> select_worst(const Variables& variables, const Extremes& extremes,
                                std::span<const Index> kept, std::size_t size,
                                const Runtime& runtime) {
  std::vector<Index> members;
  Ranking still_free(kept.size());
  for (const Index i : kept) still_free.add(i, 0, variables.is_free(i));
  still_free.append_best(size / 2, members);

  const std::size_t open_groups = (extremes.gap(0) > 0 ? 1 : 0) + (extremes.gap(1) > 0 ? 1 : 0);
  const std::size_t share = (size - members.size()) / std::max<std::size_t>(open_groups, 1);
  const std::vector<Index> candidates = strong_candidates(variables, extremes, share, runtime);
  for (std::size_t group = 0; group < 2; ++group) {
    if (!(extremes.gap(group) > 0)) continue;
    const double middle = extremes.middle(group);
    const double scale = 1 / extremes.gap(group);
    Ranking rising(candidates.size());
    Ranking falling(candidates.size());
    for (const Index i : candidates) {
      if (variables.group(i) != group) continue;
      const auto score = static_cast<float>((variables.gradient[i] - middle) * scale);
      rising.add(i, score, variables.can_rise(i));
      falling.add(i, -score, variables.can_fall(i));
    }
    // If one direction has too few violators, the other takes the spare places.
    const std::size_t risers = std::max(share / 2, share - std::min(share, falling.size()));
    const std::size_t fallers = share - std::min(risers, rising.size());
    rising.append_best(risers, members);
    falling.append_best(fallers, members);
  }
  sort_and_deduplicate(members);
  return members;
}

std::vector<Index> select_closest(const Variables& variables, const Extremes& extremes,
                                  std::span<const float> closeness, std::size_t size) {
  // The size need not be exact, so a sample sets the threshold and one cheap pass does the rest.
  const auto wanted = [&](std::size_t i) { return variables.is_candidate(i, extremes); };
  const float threshold = closeness_reached_by(size, closeness, wanted);
  std::vector<Index> members = list_above(closeness, threshold);
  // This loop has no branch, since the processor could not predict one.
  std::size_t kept = 0;
  for (const Index i : members) {
    members[kept] = i;
    kept += wanted(i) ? 1 : 0;
  }
  members.resize(kept);
  // Under a narrow kernel, all far variables tie. An even spread of them fills up a small set.
  const std::size_t enough = size / policy::largest_shortfall_of_set;
  if (members.size() < enough) {
    const std::size_t spacing = std::max<std::size_t>(1, closeness.size() / size);
    for (std::size_t offset = 0; offset < spacing && members.size() < enough; ++offset) {
      for (std::size_t i = offset; i < closeness.size() && members.size() < enough; i += spacing) {
        if (closeness[i] == threshold && wanted(i)) members.push_back(static_cast<Index>(i));
      }
    }
    std::ranges::sort(members);
  }
  if (2 * members.size() <= 3 * size) return members;
  Ranking ranking(members.size());
  for (const Index i : members) ranking.add(i, closeness[i]);
  members.clear();
  ranking.append_best(size, members);
  std::sort(members.begin(), members.end());
  return members;
}

}  // namespace gramian
