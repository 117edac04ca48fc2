#include "analysis/explain/tile_shares.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "kernel/kernel_node.h"

namespace gramian {
namespace {

/// An exact rule of at most so many nodes is cheap, so it is used even where fewer would do.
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
  const auto fill_round = [&, length = length_, sums = sums_.data()](std::span<const Index> players,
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
  fill_round(contrast.differing, features_);
  if (contrast.teams() == contrast.differing.size()) return share_out(features_, common_.data());

  // Among the features, a text is one player, whose factor is the product of its words' factors.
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
  share_out(features_, common_.data());
  // The words then divide their text's share, with the other features' integral as a constant
  // factor. That makes their shares Owen values.
  for (std::size_t k = 0; k < contrast.teams(); ++k) {
    if (contrast.team(k).size() == 1) continue;
    fill_round(contrast.team(k), words_);
    share_out(words_, integral_without(k));
  }
}

const double* TileShares::integral_without(std::size_t feature) {
  if (term_->series.size > 1) return &features_.integrals[feature * length_];
  // A share is that integral times present - absent, so here it is the share of a factor that goes
  // from 0 to 1.
  CentreTile::Values present = {};
  present.fill(1);
  const CentreTile::Values absent = {};
  integral_.fill(0);
  const FactorPair own = std::exchange(features_.pairs[feature], {present.data(), absent.data()});
  features_.sums.assign(features_.pairs.size(), nullptr);
  features_.sums[feature] = integral_.data();
  share_out(features_, common_.data());
  features_.pairs[feature] = own;
  return integral_.data();
}

void TileShares::pool(const ProductTerm& term, std::size_t players,
                      std::span<const double> absent) {
  const std::size_t subsets = std::size_t{1} << players;
  pooled_.reserve(subsets * tile_centres);
  work_.reserve(pooled_rows * (subsets + 1) * tile_centres);
  std::fill_n(pooled_.data(), subsets * tile_centres, 0.0);
  const std::size_t rows = absent.size() / (players * tile_centres);
  for (std::size_t row = 0; row < rows; row += pooled_rows) {
    add_subset_products(&absent[row * players * tile_centres], players,
                        std::min(rows - row, pooled_rows), pooled_.data(), work_.data());
  }
  for (std::size_t c = 0; c < tile_centres; ++c) {
    none_absent_[c] = term.weight * pooled_[c];
    all_absent_[c] = term.weight * pooled_[(subsets - 1) * tile_centres + c];
  }
  // With d players, let w(s) = 1 / (d · C(d - 1, s)), and w(-1) = w(d) = 0. Player j's value is
  //   Σ over S with j of (w(|S| - 1) + w(|S|)) · v(S)  -  Σ over all S of w(|S|) · v(S).
  // These are the weights of the first sum. The second is the same for all players.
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
  // The values add up to v(all) - v(none). So the second sum of pool()'s formula is
  // (Σ first sums - (v(all) - v(none))) / d.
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

void TileShares::share_out(Round& round, const double* outside) {
  const Series& series = term_->series;
  ratios_.reserve(round.pairs.size() * tile_centres);
  const double spread = write_ratios(round.pairs, ratios_.data());
  std::size_t nodes = divide_up(round.pairs.size(), 2);
  if (nodes > most_nodes_unchecked || !term_->decays()) {
    const std::size_t for_decay = quadrature_.nodes_for(spread, nodes);
    nodes = std::clamp<std::size_t>(for_decay + divide_up(series.degree, 2), 1, nodes);
  }
  if (series.size == 1) {
    add_shares_of_numbers(outside, round.pairs, ratios_.data(), quadrature_.rule(nodes),
                          round.sums);
    return;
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
