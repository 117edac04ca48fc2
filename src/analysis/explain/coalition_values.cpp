#include "analysis/explain/coalition_values.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>

#include "base/buffer.h"
#include "base/random.h"
#include "data/arrays.h"
#include "data/row_storage.h"
#include "kernel/kernel_node.h"

namespace gramian {
namespace {

/// A draw is a random order of the players and its reverse, whose errors largely cancel. Every row
/// of the background gets as many draws, and needs a few for its variance.
constexpr std::size_t least_draws = 100;
constexpr std::size_t least_draws_for_each = 3;
constexpr std::size_t most_payoffs_at_once = std::size_t{1} << 15;

/// Each row has draws of its own, which do not depend on its place among the rows.
std::uint64_t seed_of_row(std::uint64_t seed, const Entries& row) {
  constexpr std::uint64_t multiplier = 0x9E3779B97F4A7C15;
  for (const auto& [column, value] : row) {
    seed = (std::rotl(seed, 29) ^ std::bit_cast<std::uint64_t>(value)) * multiplier + column;
  }
  return seed;
}

/// The words of a text stay next to each other, which makes their shares Owen values.
std::vector<Index> random_order(const Contrast& contrast, std::mt19937_64& random) {
  std::vector<Index> teams = all_indices(contrast.teams());
  shuffle(teams, random);
  std::vector<Index> order;
  for (const Index team : teams) {
    std::vector<Index> players(contrast.team(team).begin(), contrast.team(team).end());
    shuffle(players, random);
    append(players, order);
  }
  return order;
}

/// One row's shares, summed over the background.
class ShareSums {
 public:
  ShareSums(const Players& players, std::size_t functions, bool is_sampled)
      : players_(players),
        shares_(zeros(players.size(), functions)),
        variances_(zeros(is_sampled ? players.size() + players.features : 0, functions)) {}

  /// Takes the payoffs of these coalitions, each with a value for every function.
  void add(const Coalitions& list, const double* payoffs) {
    if (list.walks.empty()) return add_subsets(list.contrast.differing, payoffs);
    for (std::size_t f = 0; f < shares_.columns; ++f) add_walks(list, f, payoffs + f);
  }

  void record(std::size_t row, const Game& game, Explanation& explanation) && {
    const auto count = static_cast<double>(game.background.size());
    for (double& share : shares_.values) share /= count;
    for (double& variance : variances_.values) variance = std::sqrt(variance) / count;
    record_shares(row, game.features, players_, shares_, variances_, explanation);
  }

 private:
  void add_subsets(const std::vector<Index>& differing, const double* payoffs) {
    const std::size_t functions = shares_.columns;
    const auto count = static_cast<int>(differing.size());
    for (std::size_t bits = 0; bits + 1 < std::size_t{1} << count; ++bits) {
      const double weight = 1 / (count * binomial(count - 1, std::popcount(bits)));
      for (std::size_t k = 0; k < differing.size(); ++k) {
        const std::size_t joined = bits | std::size_t{1} << k;
        for (std::size_t f = 0; joined != bits && f < functions; ++f) {
          shares_(differing[k], f) +=
              weight * (payoffs[joined * functions + f] - payoffs[bits * functions + f]);
        }
      }
    }
  }

  void add_walks(const Coalitions& list, std::size_t function, const double* payoffs) {
    const std::size_t draws = list.walks.size() / 2;
    const std::size_t step = shares_.columns;
    gains_.resize(players_.size() * draws);
    for (const Index player : list.contrast.differing)
      std::ranges::fill(gains_of(player, draws), 0);
    for (std::size_t walk = 0; walk < list.walks.size(); ++walk, payoffs += step) {
      for (const Index player : list.walks[walk]) {
        gains_of(player, draws)[walk / 2] += (payoffs[step] - payoffs[0]) / 2;
        payoffs += step;
      }
    }
    std::vector<double> of_team;
    for (std::size_t k = 0; k < list.contrast.teams(); ++k) {
      of_team.assign(draws, 0);
      for (const Index player : list.contrast.team(k)) {
        const std::span<const double> gains = gains_of(player, draws);
        shares_(player, function) += mean_of(gains);
        variances_(player, function) += variance_of_mean(gains);
        for (std::size_t draw = 0; draw < draws; ++draw) of_team[draw] += gains[draw];
      }
      const auto first = static_cast<std::size_t>(list.contrast.team(k)[0]);
      const std::size_t feature =
          first < players_.features
              ? first
              : players_.feature_of(players_.apart[first - players_.features]);
      variances_(players_.size() + feature, function) += variance_of_mean(of_team);
    }
  }

  std::span<double> gains_of(Index player, std::size_t draws) {
    return std::span(gains_).subspan(static_cast<std::size_t>(player) * draws, draws);
  }

  static double mean_of(std::span<const double> values) {
    double sum = 0;
    for (const double value : values) sum += value;
    return sum / static_cast<double>(values.size());
  }

  static double variance_of_mean(std::span<const double> values) {
    const double mean = mean_of(values);
    double squares = 0;
    for (const double value : values) squares += (value - mean) * (value - mean);
    return squares / static_cast<double>(values.size() * (values.size() - 1));
  }

  const Players& players_;
  Matrix shares_;
  Matrix variances_;  ///< For each player, and then for each whole feature.
  std::vector<double> gains_;
};

}  // namespace

void record_coalition_values(const Payoffs& payoffs, const Game& game, const Runtime& runtime,
                             Explanation& explanation) {
  const std::size_t functions = explanation.values.size();
  const std::size_t others = game.background.size();
  const std::size_t draws =
      explanation.is_exact() ? 0 : std::max(divide_up(least_draws, others), least_draws_for_each);
  runtime.for_each_job(game.rows.size(), runtime.threads(), [&](std::size_t number) {
    const Entries row = game.rows.entries(number);
    const Players players = Players::of_row(game.features, row);
    std::mt19937_64 random(seed_of_row(game.seed, row));
    ShareSums sums(players, functions, draws > 0);
    for (std::size_t u = 0; u < others;) {
      std::vector<Coalitions> lists;
      for (std::size_t held = 0; u < others && held * functions < most_payoffs_at_once; ++u) {
        const Entries other = game.background.entries(u);
        Coalitions list = {other, Contrast(players, row, other)};
        if (list.contrast.differing.empty()) continue;
        for (std::size_t draw = 0; draw < draws; ++draw) {
          const std::vector<Index> order = random_order(list.contrast, random);
          list.walks.push_back(order);
          list.walks.emplace_back(order.rbegin(), order.rend());
        }
        held += list.size();
        lists.push_back(std::move(list));
      }
      if (lists.empty()) continue;
      const Matrix values = payoffs(row, players, lists);
      const double* next = values.values.data();
      for (const Coalitions& list : lists) {
        sums.add(list, next);
        next += list.size() * functions;
      }
    }
    std::move(sums).record(number, game, explanation);
  });
}

}  // namespace gramian
