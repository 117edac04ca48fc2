#ifndef GRAMIAN_DATA_ROW_STORAGE_H
#define GRAMIAN_DATA_ROW_STORAGE_H

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "data/value_scan.h"
#include "gramian/data.h"

namespace gramian {

/// What Rows holds: dense doubles, dense floats, sparse rows with rising indices, or strings.
struct RowStorage {
  std::size_t size = 0;
  std::size_t columns = 0;
  std::span<const double> doubles;  ///< Dense values, or those of the sparse entries.
  std::span<const float> floats;
  std::vector<std::int64_t> offsets;  ///< Empty unless sparse.
  std::vector<Index> indices;
  std::vector<std::string> strings;
  bool is_text = false;
  std::shared_ptr<const void> owner;
  ValueScan scan;  ///< Of the stored values, when the rows were made.
  bool may_change =
      false;  ///< Whether the values are a caller's, who may have rewritten them since.

  /// Reads the values again if they may have changed.
  [[nodiscard]] ValueScan current_scan() const;

  [[nodiscard]] bool is_sparse() const { return !offsets.empty(); }
  [[nodiscard]] std::size_t stored_values() const { return doubles.size() + floats.size(); }

  /// Calls visit(column, value) for each stored value of a row, zeros included, by rising column.
  template <class Visit>
  void for_each_stored(std::size_t row, Visit&& visit) const {
    if (is_sparse()) {
      const auto end = static_cast<std::size_t>(offsets[row + 1]);
      for (auto k = static_cast<std::size_t>(offsets[row]); k < end; ++k) {
        visit(static_cast<std::size_t>(indices[k]), doubles[k]);
      }
    } else if (floats.empty()) {
      const double* values = doubles.data() + row * columns;
      for (std::size_t k = 0; k < columns; ++k) visit(k, values[k]);
    } else {
      const float* values = floats.data() + row * columns;
      for (std::size_t k = 0; k < columns; ++k) visit(k, static_cast<double>(values[k]));
    }
  }

  template <class Visit>
  void for_each_nonzero(std::size_t row, Visit&& visit) const {
    for_each_stored(row, [&visit](std::size_t column, double value) {
      if (value != 0) visit(column, value);
    });
  }

  /// Requires column < columns.
  [[nodiscard]] double at(std::size_t row, std::size_t column) const {
    if (!is_sparse()) {
      return floats.empty() ? doubles[row * columns + column] : floats[row * columns + column];
    }
    const auto end = indices.begin() + offsets[row + 1];
    const auto found =
        std::lower_bound(indices.begin() + offsets[row], end, static_cast<Index>(column));
    const bool stored = found != end && static_cast<std::size_t>(*found) == column;
    return stored ? doubles[static_cast<std::size_t>(found - indices.begin())] : 0;
  }
};

/// A dense copy of rows of numbers.
Matrix as_matrix(const Rows& rows);

/// 0, 1, ... count - 1.
std::vector<Index> all_indices(std::size_t count);

}  // namespace gramian

#endif
