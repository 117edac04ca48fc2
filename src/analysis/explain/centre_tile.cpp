#include "analysis/explain/centre_tile.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/buffer.h"
#include "data/row_storage.h"

namespace gramian {
namespace {

constexpr std::size_t least_tiles_in_run = 8;
constexpr std::size_t most_runs = 16;
constexpr std::size_t most_results_of_runs = std::size_t{1} << 17;

/// Fills in the later coefficients of exp(Σ ε s) from the first. `sum_of` gives a DotPower's s.
template <class SumOf>
void expand_series(const Series& series, SumOf sum_of, double* factor) {
  double* next = factor;
  for (const Series::Step& step : series.steps) {
    next += tile_centres;
    for (std::size_t c = 0; c < tile_centres; ++c) {
      next[c] = factor[step.from * tile_centres + c] * sum_of(step.dot, c) * step.factor;
    }
  }
}

}  // namespace

void CentreTile::load(const KernelSums& sums, std::size_t tile) {
  const std::size_t first = tile * tile_centres;
  const std::size_t end = std::min(first + tile_centres, sums.centres.size());
  const RowStorage& storage = sums.centres.storage();
  entries_.clear();
  dense_.resize(storage.is_sparse() ? 0 : storage.columns);
  for (std::size_t c = 0; c < tile_centres; ++c) {
    // A short tile repeats its last centre, with coefficients of 0.
    storage.for_each_stored(std::min(first + c, end - 1), [&](std::size_t column, double value) {
      if (storage.is_sparse()) {
        entries_.push_back({static_cast<Index>(column), static_cast<Index>(c), value});
      } else {
        dense_[column][c] = value;
      }
    });
  }
  std::ranges::stable_sort(entries_, {}, &Entry::column);
  coefficients_.clear();
  for (const auto& [function, start, run] : sums.runs) {
    const std::size_t from = std::max(first, start);
    const std::size_t to = std::min(end, start + run.size());
    if (from >= to) continue;
    coefficients_.push_back({function, {}});
    std::ranges::copy(run.subspan(from - start, to - from),
                      &coefficients_.back().values[from - first]);
  }
}

template <class Measure>
void CentreTile::add_up(const Players& players, const Entries& row, Measure measure,
                        double* sums) const {
  auto apart = players.apart.begin();
  const auto sums_of = [&](Index column) {
    while (apart != players.apart.end() && *apart < column) ++apart;
    const std::size_t player = apart != players.apart.end() && *apart == column
                                   ? players.features + (apart - players.apart.begin())
                                   : players.feature_of(column);
    return sums + player * tile_centres;
  };
  const auto add_column = [&](Index column, double value, Values centres) {
    for (double& centre : centres) centre = measure(column, value, centre);
    double* const own = sums_of(column);
    for (std::size_t c = 0; c < tile_centres; ++c) own[c] += centres[c];
  };
  auto entry = entries_.begin();
  Index next_dense = 0;
  const auto dense_columns = static_cast<Index>(dense_.size());
  // The row is 0 in the columns that it skips.
  const auto add_columns_before = [&](Index column) {
    for (; next_dense < std::min(column, dense_columns); ++next_dense) {
      add_column(next_dense, 0.0, dense_[next_dense]);
    }
    for (; entry != entries_.end() && entry->column < column; ++entry) {
      sums_of(entry->column)[entry->centre] += measure(entry->column, 0.0, entry->value);
    }
  };
  for (const auto& [column, value] : row) {
    add_columns_before(column);
    if (column < dense_columns) {
      add_column(column, value, dense_[next_dense++]);
      continue;
    }
    Values centres = {};
    for (; entry != entries_.end() && entry->column == column; ++entry) {
      centres[entry->centre] = entry->value;
    }
    add_column(column, value, centres);
  }
  add_columns_before(std::numeric_limits<Index>::max());
}

void CentreTile::write_factors(const ProductTerm& term, const Players& players, const Entries& row,
                               double* factors) {
  const std::size_t plane = players.size() * tile_centres;
  if (!term.dots.empty()) sums_.assign((1 + term.dots.size()) * plane, 0);
  double* const decays = term.dots.empty() ? factors : sums_.data();
  std::fill_n(decays, plane, term.decays() ? 0.0 : 1.0);
  if (term.decays()) {
    const auto distance = [&term](Index column, double x, double z) {
      const double gap = std::abs(x - z);
      return (term.absolute[column] + term.squared[column] * gap) * gap;
    };
    add_up(players, row, distance, decays);
    decay_all({decays, plane});
  }
  if (term.dots.empty()) return;
  for (std::size_t dot = 0; dot < term.dots.size(); ++dot) {
    const std::vector<double>& weights = term.dots[dot].weights;
    const auto product = [&](Index column, double x, double z) { return weights[column] * x * z; };
    add_up(players, row, product, &sums_[(1 + dot) * plane]);
  }
  for (std::size_t at = 0; at < plane; at += tile_centres) {
    double* const factor = factors + at * term.series.size;
    std::copy_n(decays + at, tile_centres, factor);
    expand_series(
        term.series,
        [&](std::size_t dot, std::size_t c) { return sums_[(1 + dot) * plane + at + c]; }, factor);
  }
}

void CentreTile::write_constant(const ProductTerm& term, double* factor) {
  std::fill_n(factor, tile_centres, term.weight * term.series.factorials);
  expand_series(
      term.series, [&](std::size_t dot, std::size_t) { return term.dots[dot].constant; }, factor);
}

TileRuns::TileRuns(std::size_t centres, std::size_t results)
    : tiles(divide_up(centres, tile_centres)),
      count(std::clamp<std::size_t>(
          std::min(tiles / least_tiles_in_run, most_results_of_runs / (results + 1)), 1,
          most_runs)) {}

}  // namespace gramian
