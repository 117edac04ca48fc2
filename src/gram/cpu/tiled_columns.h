#ifndef GRAMIAN_GRAM_CPU_TILED_COLUMNS_H
#define GRAMIAN_GRAM_CPU_TILED_COLUMNS_H

#include <memory>
#include <span>
#include <vector>

#include "gram/cpu/measure.h"

namespace gramian {

/// A tile program with its measures bound to rows.
struct TilePlan {
  TileProgram program;
  std::vector<std::unique_ptr<Measure>> measures;
  bool wide_tiles = false;
  double entry_cost = 0;
};

/// Columns that cut each request into tiles and share those among the threads.
template <class T>
std::unique_ptr<GramColumns<T>> make_tiled_columns(const TilePlan& plan, std::span<const Index> ids,
                                                   const Runtime& runtime);

}  // namespace gramian

#endif
