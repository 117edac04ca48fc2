#include "analysis/explain/tile_shares.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "kernel/kernel_node.h"

namespace gramian {
namespace {

/// A rule of so few nodes costs too little to repay looking for a smaller one.
constexpr std::size_t most_nodes_unchecked = 6;

}  // namespace

void TileShares::start(const ProductTerm& term, std::size_t players) {
  term_ = &term;
  length_ = term.series.size * tile_centres;
  sums_.reserve(players * tile_centres);
  std::fill_n(sums_.data(), players * tile_centres, 0.0);
  common_.reserve(length_);
  work_.reserve(4 * (players + 6) * length_);
  texts_.reserve(players * length_);  // A text takes two factors, and has at least two players.
}

void TileShares::add(const Contrast& contrast, const double* present, const double* absent) {
  if (contrast.differing.empty()) return;
  const Series& series = term_->series;
  const auto seat = [&, length = length_, sums = sums_.data()](std::span<const Index> players,
                                                               Round& round) {
    round.pairs.resize(players.size());
    round.sums.resize(players.size());
    for (std::size_t k = 0; k < players.size(); ++k) {
      const auto place = static_cast<std::size_t>(players[k]);
      round.pairs[k] = {present + place * length, absent + place * length};
      round.sums[k] = sums + place * tile_centres;
    }
  };
  CentreTile::write_constant(*term_, common_.data());
  multiply_by_factors(series, present, contrast.agreeing, common_.data(), work_.data());
  seat(contrast.differing, features_);
  if (contrast.teams() == contrast.differing.size()) return play(features_, common_.data());

  // The words of a text give up their seats to their product.
  double* next_product = texts_.data();
  const auto product_of = [&](std::span<const Index> team, const double* factors) {
    std::copy_n(factors + static_cast<std::size_t>(team[0]) * length_, length_, next_product);
    multiply_by_factors(series, factors, team.subspan(1), next_product, work_.data());
    return std::exchange(next_product, next_product + length_);
  };
  for (std::size_t k = 0; k < contrast.teams(); ++k) {
    const std::span<const Index> team = contrast.team(k);
    const std::size_t first = contrast.team_starts[k];
    const bool is_alone = team.size() == 1;
    features_.pairs[k] = is_alone ? features_.pairs[first]
                                  : FactorPair{product_of(team, present), product_of(team, absent)};
    features_.sums[k] = is_alone ? features_.sums[first] : nullptr;
  }
  features_.pairs.resize(contrast.teams());
  play(features_, common_.data());
  // These are Owen values: the words share a product in which the other features are a constant.
  for (std::size_t k = 0; k < contrast.teams(); ++k) {
    if (contrast.team(k).size() == 1) continue;
    seat(contrast.team(k), words_);
    play(words_, &features_.integrals[k * length_]);
  }
}

void TileShares::pool(const ProductTerm& term, std::size_t players,
                      std::span<const double> absent) {
  const std::size_t subsets = std::size_t{1} << players;
  pooled_.reserve(subsets * tile_centres);
  work_.reserve((subsets + 1) * tile_centres);
  std::fill_n(pooled_.data(), subsets * tile_centres, 0.0);
  for (std::size_t at = 0; at < absent.size(); at += players * tile_centres) {
    add_subset_products(&absent[at], players, pooled_.data(), work_.data());
  }
  for (std::size_t c = 0; c < tile_centres; ++c) {
    none_absent_[c] = term.weight * pooled_[c];
    all_absent_[c] = term.weight * pooled_[(subsets - 1) * tile_centres + c];
  }
  // A coalition's payoff counts for its members with one weight, and against the others with
  // another. That is as if it counted for its members with both, and against everyone with the
  // second.
  const auto count = static_cast<int>(players);
  std::vector<double> weights(players + 1);
  for (int size = 0; size < count; ++size) {
    const double weight = term.weight / (count * binomial(count - 1, size));
    weights[size] += weight;
    weights[size + 1] += weight;
  }
  for (std::size_t bits = 0; bits < subsets; ++bits) {
    const double weight = weights[count - std::popcount(bits)];
    for (std::size_t c = 0; c < tile_centres; ++c) pooled_[bits * tile_centres + c] *= weight;
  }
}

void TileShares::set_against_pool(std::size_t players, const double* present) {
  add_subsets_with_each(present, players, pooled_.data(), sums_.data(), work_.data());
  // What counts against everyone follows from the total that the values must have.
  for (std::size_t c = 0; c < tile_centres; ++c) {
    double sum = 0;
    double all_present = none_absent_[c];
    for (std::size_t p = 0; p < players; ++p) {
      sum += sums_[p * tile_centres + c];
      all_present *= present[p * tile_centres + c];
    }
    const double excess = (sum - (all_present - all_absent_[c])) / static_cast<double>(players);
    for (std::size_t p = 0; p < players; ++p) sums_[p * tile_centres + c] -= excess;
  }
}

void TileShares::play(Round& round, const double* outside) {
  const Series& series = term_->series;
  std::size_t nodes = divide_up(round.pairs.size(), 2);
  if (nodes > most_nodes_unchecked || !term_->decays()) {
    const std::size_t for_decay = quadrature_.nodes_for(largest_spread(round.pairs), nodes);
    nodes = std::clamp<std::size_t>(for_decay + divide_up(series.degree, 2), 1, nodes);
  }
  round.integrals.reserve(round.pairs.size() * length_);
  integrate_others(series, outside, round.pairs, quadrature_.rule(nodes), round.integrals.data(),
                   work_.data());
  add_shares(series, round.pairs, round.integrals.data(), round.sums);
}

void TileShares::weigh(std::size_t player, const CentreTile& tile, std::span<double> shares) const {
  const double* sums = &sums_[player * tile_centres];
  for (const auto& [function, values] : tile.coefficients()) {
    shares[function] += std::inner_product(values.begin(), values.end(), sums, 0.0);
  }
}

}  // namespace gramian
