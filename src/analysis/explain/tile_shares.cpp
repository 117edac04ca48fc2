#include "analysis/explain/tile_shares.h"

#include <algorithm>
#include <numeric>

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
  work_.reserve((players + 3) * length_);
  texts_.reserve(players * length_);  // A text takes two factors, and has at least two players.
}

void TileShares::add(const Contrast& contrast, const double* present, const double* absent) {
  if (contrast.differing.empty()) return;
  const Series& series = term_->series;
  const auto enter = [&](Index player, Round& round) {
    const auto place = static_cast<std::size_t>(player);
    round.pairs.push_back({present + place * length_, absent + place * length_});
    round.sums.push_back(&sums_[place * tile_centres]);
  };
  double* next_product = texts_.data();
  const auto product_of = [&](std::span<const Index> team, const double* factors) {
    std::copy_n(factors + static_cast<std::size_t>(team[0]) * length_, length_, next_product);
    multiply_by_factors(series, factors, team.subspan(1), next_product, work_.data());
    return std::exchange(next_product, next_product + length_);
  };
  for (std::size_t k = 0; k < contrast.teams(); ++k) {
    const std::span<const Index> team = contrast.team(k);
    if (team.size() == 1) {
      enter(team[0], features_);
    } else {
      features_.pairs.push_back({product_of(team, present), product_of(team, absent)});
      features_.sums.push_back(nullptr);
    }
  }
  CentreTile::write_constant(*term_, common_.data());
  multiply_by_factors(series, present, contrast.agreeing, common_.data(), work_.data());
  play(features_, common_.data());
  if (contrast.teams() == contrast.differing.size()) return;
  // These are Owen values: the words share a product in which the other features are a constant.
  for (std::size_t k = 0; k < contrast.teams(); ++k) {
    if (contrast.team(k).size() == 1) continue;
    for (const Index player : contrast.team(k)) enter(player, words_);
    play(words_, &features_.integrals[k * length_]);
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
  round.pairs.clear();
  round.sums.clear();
}

void TileShares::weigh(std::size_t player, const CentreTile& tile, std::span<double> shares) const {
  const double* sums = &sums_[player * tile_centres];
  for (const auto& [function, values] : tile.coefficients()) {
    shares[function] += std::inner_product(values.begin(), values.end(), sums, 0.0);
  }
}

}  // namespace gramian
