#ifndef GRAMIAN_ANALYSIS_EXPLAIN_CENTRE_TILE_H
#define GRAMIAN_ANALYSIS_EXPLAIN_CENTRE_TILE_H

#include <array>
#include <cstddef>
#include <vector>

#include "analysis/explain/factor_ops.h"
#include "analysis/explain/players.h"
#include "model/evaluator.h"

namespace gramian {

/// Up to tile_centres adjacent centres, arranged by column, with their coefficients. For one
/// thread.
class CentreTile {
 public:
  using Values = std::array<double, tile_centres>;

  struct Coefficients {
    std::size_t function;
    Values values;
  };

  /// Takes the centres from tile · tile_centres on.
  void load(const KernelSums& sums, std::size_t tile);

  /// Of the functions that use any of these centres.
  [[nodiscard]] const std::vector<Coefficients>& coefficients() const { return coefficients_; }

  /// Writes the factor of each player, for these values of the columns.
  void write_factors(const ProductTerm& term, const Players& players, const Entries& row,
                     double* factors);

  /// Writes the factor that belongs to no player: the term's weight and its constants.
  static void write_constant(const ProductTerm& term, double* factor);

 private:
  struct Entry {
    Index column;
    Index centre;
    double value;
  };

  /// Adds measure(column, row's value, centre's value) to each player's sums. It must be 0 where
  /// both values are.
  template <class Measure>
  void add_up(const Players& players, const Entries& row, Measure measure, double* sums) const;

  /// Dense centres have `dense_`, by column. Sparse ones have `entries_`, by column and centre.
  std::vector<Values> dense_;
  std::vector<Entry> entries_;
  std::vector<Coefficients> coefficients_;
  std::vector<double> sums_;
};

/// The tiles are cut into runs that threads work on apart. The cut depends on the model alone, so
/// that the sums do not depend on the threads.
struct TileRuns {
  /// Each run has to hold so many results.
  TileRuns(std::size_t centres, std::size_t results);

  [[nodiscard]] std::size_t first(std::size_t run) const { return tiles * run / count; }

  std::size_t tiles;
  std::size_t count;
};

}  // namespace gramian

#endif
