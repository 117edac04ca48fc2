#include "analysis/explain/exact_values.h"

#include <algorithm>
#include <utility>

#include "analysis/explain/tile_shares.h"
#include "data/arrays.h"
#include "data/row_storage.h"

namespace gramian {
namespace {

/// The background's factors are computed once for a block of at most this many rows.
constexpr std::size_t rows_in_block = 32;
/// The background is taken a part at a time, so that its factors stay in the cache.
constexpr std::size_t most_rows_in_part = 64;
constexpr std::size_t most_factor_values = std::size_t{1} << 19;
constexpr std::size_t most_shares_in_block = std::size_t{1} << 21;
/// Pooling the background costs 2^features for each of its rows, and then as much for each row that
/// is explained. Integrating costs features² for each pair of those rows.
constexpr std::size_t most_features_to_pool = 10;
constexpr std::size_t least_rows_to_pool = 8;

std::vector<Entries> entries_of(const Rows& rows, std::size_t begin, std::size_t end) {
  std::vector<Entries> all;
  all.reserve(end - begin);
  for (std::size_t row = begin; row < end; ++row) all.push_back(rows.entries(row));
  return all;
}

/// The terms that are a plain dot product. A column's share in them is its weight in the function
/// times its distance from the background's mean, so they need no pass over the centres for each
/// row.
class LinearTerms {
 public:
  LinearTerms(const KernelSums& sums, const Game& game, std::vector<double> scales)
      : scales_(std::move(scales)) {
    if (scales_.empty()) return;
    weights_ = zeros(scales_.size(), sums.offsets.size());
    for (const KernelSums::Run& run : sums.runs) {
      for (std::size_t k = 0; k < run.coefficients.size(); ++k) {
        if (run.coefficients[k] == 0) continue;
        sums.centres.storage().for_each_nonzero(run.first_centre + k, [&](std::size_t c, double z) {
          weights_(c, run.function) += run.coefficients[k] * z;
        });
      }
    }
    std::vector<double> totals(scales_.size());
    for (std::size_t row = 0; row < game.background.size(); ++row) {
      game.background.storage().for_each_nonzero(row,
                                                 [&](std::size_t c, double u) { totals[c] += u; });
    }
    const auto count = static_cast<double>(game.background.size());
    for (std::size_t c = 0; c < totals.size(); ++c) {
      if (totals[c] != 0) means_.push_back({static_cast<Index>(c), totals[c] / count});
    }
  }

  void add(const Players& players, const Entries& row, Matrix& shares) const {
    if (scales_.empty()) return;
    for_each_difference(row, means_, [&](Index column, double value, double mean) {
      const std::span<double> own = row_of(shares, players.of(column));
      for (std::size_t f = 0; f < own.size(); ++f) {
        own[f] += scales_[column] * weights_(column, f) * (value - mean);
      }
    });
  }

 private:
  std::vector<double> scales_;  ///< The kernel's weight of each column. Empty without such terms.
  Matrix weights_;
  Entries means_;
};

/// Some rows that are explained together.
struct RowBlock {
  std::vector<Entries> rows;
  std::vector<Players> players;
};

/// Sums a block's shares in the other terms, over the background and a run of tiles.
class BlockSums {
 public:
  BlockSums(const KernelSums& sums, const std::vector<const ProductTerm*>& terms, const Game& game,
            const RowBlock& block, const Runtime& runtime)
      : sums_(sums),
        terms_(terms),
        game_(game),
        block_(block),
        runtime_(runtime),
        pools_(game.features.count <= most_features_to_pool && !game.features.has_texts &&
               game.background.size() >= least_rows_to_pool),
        by_differences_(!pools_ && game.features.are_columns && sums.centres.is_sparse()) {
    for (const Players& players : block.players) {
      totals_.push_back(zeros(players.size(), sums.offsets.size()));
    }
  }

  std::vector<Matrix> run(std::size_t first_tile, std::size_t end_tile) && {
    if (terms_.empty() || game_.features.count == 0) return std::move(totals_);
    const std::size_t part = rows_in_part();
    for (std::size_t first = 0; first < game_.background.size(); first += part) {
      take_part(first, std::min(first + part, game_.background.size()));
      for (std::size_t tile = first_tile; tile < end_tile; ++tile) {
        tile_.load(sums_, tile);
        for (const ProductTerm* term : terms_) add_term(*term);
      }
    }
    return std::move(totals_);
  }

 private:
  [[nodiscard]] std::size_t rows_in_part() const {
    if (by_differences_) return most_rows_in_part;
    std::size_t values = 1;
    for (const ProductTerm* term : terms_) {
      values = std::max(values, game_.features.count * term->series.size * tile_centres);
    }
    return std::clamp<std::size_t>(most_factor_values / values, 1, most_rows_in_part);
  }

  void take_part(std::size_t begin, std::size_t end) {
    part_ = entries_of(game_.background, begin, end);
    contrasts_.clear();
    differences_.clear();
    const auto is_pooled = [this](const ProductTerm* term) { return pools_ && term->dots.empty(); };
    if (std::ranges::all_of(terms_, is_pooled)) return;
    for (std::size_t r = 0; r < block_.rows.size(); ++r) {
      for (const Entries& other : part_) {
        if (by_differences_) differences_.push_back(Players::of_differences(block_.rows[r], other));
        contrasts_.emplace_back(by_differences_ ? differences_.back() : block_.players[r],
                                block_.rows[r], other);
      }
    }
  }

  void add_term(const ProductTerm& term) {
    const bool pools = pools_ && term.dots.empty();
    for (std::size_t r = 0; r < block_.rows.size(); ++r) {
      runtime_.check_stop();
      if (by_differences_) {
        add_by_differences(term, r);
        continue;
      }
      const Players& players = block_.players[r];
      const std::size_t length = players.size() * term.series.size * tile_centres;
      // Without texts all rows have the same players, so the background's factors are kept.
      if (r == 0 || game_.features.has_texts) write(term, players, part_, absent_);
      if (r == 0 && pools)
        shares_.pool(term, players.size(), {absent_.data(), part_.size() * length});
      write(term, players, {&block_.rows[r], 1}, present_);
      shares_.start(term, players.size());
      if (pools) shares_.set_against_pool(players.size(), present_.data());
      for (std::size_t u = 0; !pools && u < part_.size(); ++u) {
        shares_.add(contrasts_[r * part_.size() + u], present_.data(), &absent_[u * length]);
      }
      for (std::size_t p = 0; p < players.size(); ++p) {
        shares_.weigh(p, tile_, row_of(totals_[r], p));
      }
    }
  }

  /// Sparse rows agree in most columns, so each pair of rows has players of its own.
  void add_by_differences(const ProductTerm& term, std::size_t r) {
    for (std::size_t u = 0; u < part_.size(); ++u) {
      const Players& players = differences_[r * part_.size() + u];
      write(term, players, {&block_.rows[r], 1}, present_);
      write(term, players, {&part_[u], 1}, absent_);
      shares_.start(term, players.size());
      shares_.add(contrasts_[r * part_.size() + u], present_.data(), absent_.data());
      for (std::size_t k = 0; k < players.apart.size(); ++k) {
        shares_.weigh(players.features + k, tile_, row_of(totals_[r], players.apart[k]));
      }
    }
  }

  void write(const ProductTerm& term, const Players& players, std::span<const Entries> rows,
             Buffer<double>& factors) {
    const std::size_t length = players.size() * term.series.size * tile_centres;
    factors.reserve(rows.size() * length);
    for (std::size_t k = 0; k < rows.size(); ++k) {
      tile_.write_factors(term, players, rows[k], factors.data() + k * length);
    }
  }

  const KernelSums& sums_;
  const std::vector<const ProductTerm*>& terms_;
  const Game& game_;
  const RowBlock& block_;
  const Runtime& runtime_;
  const bool pools_;
  const bool by_differences_;
  std::vector<Matrix> totals_;  ///< For each row: players × functions.
  std::vector<Entries> part_;
  std::vector<Contrast> contrasts_;  ///< For each row of the block, one for each of the part.
  std::vector<Players> differences_;
  CentreTile tile_;
  TileShares shares_;
  Buffer<double> present_;
  Buffer<double> absent_;
};

}  // namespace

void record_exact_values(const KernelSums& sums, const std::vector<ProductTerm>& terms,
                         const Game& game, const Runtime& runtime, Explanation& explanation) {
  std::vector<const ProductTerm*> products;
  std::vector<double> scales;
  for (const ProductTerm& term : terms) {
    if (term.decays() || term.series.degree > 1) {
      products.push_back(&term);
    } else if (term.series.degree == 1) {
      const std::vector<double>& weights = term.dots[0].weights;
      scales.resize(weights.size());
      for (std::size_t c = 0; c < weights.size(); ++c) scales[c] += term.weight * weights[c];
    }
  }
  const LinearTerms linear(sums, game, std::move(scales));
  const std::size_t results = game.features.count * sums.offsets.size();
  const TileRuns runs(products.empty() ? 0 : sums.centres.size(), results);
  // A row's values do not depend on its block, so the blocks may shrink to keep all threads busy.
  const std::size_t block_rows =
      std::clamp<std::size_t>(std::min(game.rows.size() * runs.count / runtime.threads(),
                                       most_shares_in_block / (results * runs.count + 1)),
                              1, rows_in_block);
  const auto background_rows = static_cast<double>(game.background.size());
  runtime.for_each_job(divide_up(game.rows.size(), block_rows), runtime.threads(), [&](auto job) {
    const std::size_t first = job * block_rows;
    RowBlock block = {entries_of(game.rows, first, std::min(first + block_rows, game.rows.size())),
                      {}};
    for (const Entries& row : block.rows)
      block.players.push_back(Players::of_row(game.features, row));
    std::vector<std::vector<Matrix>> totals(runs.count);
    runtime.for_each(runs.count, [&](std::size_t run) {
      totals[run] =
          BlockSums(sums, products, game, block, runtime).run(runs.first(run), runs.first(run + 1));
    });
    for (std::size_t r = 0; r < block.rows.size(); ++r) {
      Matrix& shares = totals[0][r];
      for (std::size_t k = 0; k < shares.values.size(); ++k) {
        for (std::size_t run = 1; run < runs.count; ++run)
          shares.values[k] += totals[run][r].values[k];
        shares.values[k] /= background_rows;
      }
      linear.add(block.players[r], block.rows[r], shares);
      record_shares(first + r, game.features, block.players[r], shares, {}, explanation);
    }
  });
}

}  // namespace gramian
