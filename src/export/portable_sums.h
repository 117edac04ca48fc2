#ifndef GRAMIAN_EXPORT_PORTABLE_SUMS_H
#define GRAMIAN_EXPORT_PORTABLE_SUMS_H

#include <cstddef>
#include <span>
#include <vector>

#include "export/portable_kernel.h"
#include "gramian/expansion.h"
#include "model/cell_tree.h"

namespace gramian {

/// Adjacent centres that count in the same functions, as the support vectors of one class do.
struct CoefficientBlock {
  std::size_t first_centre = 0;
  std::size_t centres = 0;
  std::vector<std::size_t> functions = {};
  std::vector<double> coefficients =
      {};  ///< A row for each centre, with a column for each function.
};

struct PortableCell {
  std::size_t first_centre = 0;
  std::size_t centres = 0;  ///< At least one.
  /// They cover the cell's centres in order. Weight vectors need none.
  std::vector<CoefficientBlock> blocks = {};
  std::vector<double> offsets = {};
};

/// The functions f(x) = Σ coefficient · K(centre, x) + offset, as plain arrays.
struct PortableSums {
  std::size_t features = 0;
  std::size_t functions = 0;
  PortableKernel kernel = {};
  Rows centres = {};  ///< Those of one cell after those of the other.
  /// Whether each function of a cell has one centre, which is its weight vector.
  bool are_weights = false;
  /// Whether the centres are mostly zeros, and can be evaluated without those.
  bool is_sparse = false;
  std::vector<PortableCell> cells = {};  ///< A model without cells counts as one.
  CellTree tree = {};
};

/// Says that a function is sign × the expansion's function `source` + shift.
struct SourceFunction {
  std::size_t source = 0;
  double sign = 1;
  double shift = 0;
};

/// Takes each of the expansion's functions once, in any order.
PortableSums portable_sums(const Expansion& expansion, std::span<const SourceFunction> functions,
                           std::size_t features);

/// Rows without their zeros. Row i has the entries from starts[i] up to starts[i + 1].
struct SparseArrays {
  std::vector<std::size_t> starts = {0};
  std::vector<std::size_t> columns = {};
  std::vector<double> values = {};
};

SparseArrays sparse_arrays(const Rows& rows);

/// The centres, one after the other. Throws InputError if they are too many to write out.
std::vector<double> dense_centres(const PortableSums& sums);

}  // namespace gramian

#endif
