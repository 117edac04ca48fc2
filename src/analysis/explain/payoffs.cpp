#include "analysis/explain/payoffs.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "analysis/explain/centre_tile.h"
#include "base/buffer.h"
#include "data/arrays.h"

namespace gramian {
namespace {

constexpr std::size_t most_values_in_batch = std::size_t{1} << 20;

/// Collects the rows of coalitions, and evaluates them a batch at a time.
class MixedRows {
 public:
  MixedRows(const RowFunction& function, const Game& game, const Runtime& runtime)
      : function_(function),
        runtime_(runtime),
        width_(game.features.of_column.size()),
        is_sparse_(game.rows.is_sparse() || game.background.is_sparse()) {}

  void add(const Entries& row, const Players& players, const Coalitions& coalitions) {
    choices_.clear();
    for_each_difference(row, coalitions.other, [&](Index column, double own, double other) {
      choices_.push_back({column, players.of(column), own, other});
    });
    std::vector<char> is_present(players.size());
    const std::vector<Index>& differing = coalitions.contrast.differing;
    for (std::size_t bits = 0; coalitions.walks.empty() && bits < coalitions.size(); ++bits) {
      for (std::size_t k = 0; k < differing.size(); ++k) {
        is_present[differing[k]] = static_cast<char>(bits >> k & 1U);
      }
      add_row(row, is_present);
    }
    for (const std::vector<Index>& walk : coalitions.walks) {
      for (const Index player : walk) is_present[player] = 0;
      add_row(row, is_present);
      for (const Index player : walk) {
        is_present[player] = 1;
        add_row(row, is_present);
      }
    }
  }

  Matrix finish() && {
    evaluate();
    return std::move(payoffs_);
  }

 private:
  /// A column in which the two rows differ.
  struct Choice {
    Index column;
    Index player;
    double present;
    double absent;
  };

  void add_row(const Entries& row, const std::vector<char>& is_present) {
    const std::size_t start = values_.size();
    if (!is_sparse_) values_.resize(start + width_);
    const auto put = [&](Index column, double value) {
      if (!is_sparse_) {
        values_[start + column] = value;
      } else if (value != 0) {
        indices_.push_back(column);
        values_.push_back(value);
      }
    };
    auto own = row.begin();
    for (const Choice& choice : choices_) {
      for (; own != row.end() && own->column <= choice.column; ++own) {
        if (own->column < choice.column) put(own->column, own->value);
      }
      put(choice.column, is_present[choice.player] != 0 ? choice.present : choice.absent);
    }
    for (; own != row.end(); ++own) put(own->column, own->value);
    offsets_.push_back(static_cast<std::int64_t>(values_.size()));
    if (values_.size() >= most_values_in_batch) evaluate();
  }

  void evaluate() {
    if (offsets_.size() == 1) return;
    runtime_.check_stop();
    const Rows rows = is_sparse_ ? Rows::sparse(offsets_, indices_, values_, width_)
                                 : Rows::dense(values_, width_);
    append(function_(rows, runtime_), payoffs_);
    offsets_.resize(1);
    indices_.clear();
    values_.clear();
  }

  const RowFunction& function_;
  const Runtime& runtime_;
  const std::size_t width_;
  const bool is_sparse_;
  std::vector<Choice> choices_;
  std::vector<std::int64_t> offsets_ = {0};
  std::vector<Index> indices_;
  std::vector<double> values_;
  Matrix payoffs_;
};

/// Adds one term on one tile to the sums of the coalitions.
class CoalitionSums {
 public:
  CoalitionSums(const Entries& row, const Players& players, const std::vector<Coalitions>& lists)
      : row_(row),
        players_(players),
        lists_(lists),
        present_(players.size() * tile_centres),
        absent_(players.size() * tile_centres) {
    std::size_t factors = players.size() + 2;
    for (const Coalitions& list : lists) {
      if (list.walks.empty()) factors = std::max(factors, list.size() + 1);
    }
    work_.reserve(factors * tile_centres);
  }

  void add(CentreTile& tile, const ProductTerm& term, double* sums) {
    CentreTile::Values weights = {};
    for (const CentreTile::Coefficients& run : tile.coefficients()) {
      for (std::size_t c = 0; c < tile_centres; ++c) weights[c] += term.weight * run.values[c];
    }
    tile.write_factors(term, players_, row_, present_.data());
    for (const Coalitions& list : lists_) {
      tile.write_factors(term, players_, list.other, absent_.data());
      CentreTile::Values common = weights;
      multiply_by_factors(term.series, present_.data(), list.contrast.agreeing, common.data(),
                          work_.data());
      if (list.walks.empty()) {
        add_subset_sums(common.data(), pairs_of(list.contrast.differing), sums, work_.data());
        sums += list.size();
      }
      for (const std::vector<Index>& walk : list.walks) {
        add_walk_sums(common.data(), pairs_of(walk), sums, work_.data());
        sums += walk.size() + 1;
      }
    }
  }

 private:
  std::span<const FactorPair> pairs_of(const std::vector<Index>& order) {
    pairs_.resize(order.size());
    for (std::size_t k = 0; k < order.size(); ++k) {
      const std::size_t at = static_cast<std::size_t>(order[k]) * tile_centres;
      pairs_[k] = {&present_[at], &absent_[at]};
    }
    return pairs_;
  }

  const Entries& row_;
  const Players& players_;
  const std::vector<Coalitions>& lists_;
  std::vector<FactorPair> pairs_;
  Buffer<double> present_;
  Buffer<double> absent_;
  Buffer<double> work_;
};

}  // namespace

Payoffs payoffs_by_rows(const RowFunction& function, const Game& game, const Runtime& runtime) {
  return [&](const Entries& row, const Players& players, const std::vector<Coalitions>& lists) {
    MixedRows rows(function, game, runtime);
    for (const Coalitions& list : lists) rows.add(row, players, list);
    return std::move(rows).finish();
  };
}

Payoffs payoffs_by_factors(const KernelSums& sums, const std::vector<ProductTerm>& terms,
                           const Link& link, const Runtime& runtime) {
  return [&](const Entries& row, const Players& players, const std::vector<Coalitions>& lists) {
    std::size_t count = 0;
    for (const Coalitions& list : lists) count += list.size();
    const TileRuns runs(sums.centres.size(), count);
    Matrix totals = zeros(runs.count, count);
    runtime.for_each(runs.count, [&](std::size_t run) {
      CentreTile tile;
      CoalitionSums coalitions(row, players, lists);
      for (std::size_t number = runs.first(run); number < runs.first(run + 1); ++number) {
        runtime.check_stop();
        tile.load(sums, number);
        for (const ProductTerm& term : terms) coalitions.add(tile, term, &totals(run, 0));
      }
    });
    Matrix payoffs = zeros(count, 1);
    for (std::size_t k = 0; k < count; ++k) {
      double value = sums.offsets[0];
      for (std::size_t run = 0; run < runs.count; ++run) value += totals(run, k);
      payoffs.values[k] = link(value);
    }
    return payoffs;
  };
}

}  // namespace gramian
