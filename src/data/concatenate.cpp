#include "data/concatenate.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/huge_pages.h"
#include "data/arrays.h"
#include "data/row_storage.h"

namespace gramian {

Rows concatenate(const Rows& first, const Rows& second) {
  return concatenate(std::array{first, second});
}

Rows concatenate(std::span<const Rows> parts) {
  if (parts.front().is_text()) {
    std::vector<std::string> strings;
    for (const Rows& part : parts) append(part.storage().strings, strings);
    return Rows::strings(std::move(strings));
  }
  const bool sparse = std::ranges::any_of(parts, &Rows::is_sparse);
  std::size_t columns = 0;
  std::size_t stored = 0;
  for (const Rows& part : parts) {
    columns = std::max(columns, part.columns());
    stored += part.storage().stored_values();
  }
  std::vector<double> values;
  if (!sparse) {
    reserve_in_huge_pages(values, stored);
    for (const Rows& part : parts) {
      const RowStorage& own = part.storage();
      values.insert(values.end(), own.doubles.begin(), own.doubles.end());
      values.insert(values.end(), own.floats.begin(), own.floats.end());
    }
    return Rows::dense(std::move(values), columns);
  }
  std::vector<std::int64_t> offsets = {0};
  std::vector<Index> indices;
  for (const Rows& part : parts) {
    for (std::size_t row = 0; row < part.size(); ++row) {
      part.storage().for_each_nonzero(row, [&](std::size_t column, double value) {
        indices.push_back(static_cast<Index>(column));
        values.push_back(value);
      });
      offsets.push_back(static_cast<std::int64_t>(values.size()));
    }
  }
  return Rows::sparse(std::move(offsets), std::move(indices), std::move(values), columns);
}

}  // namespace gramian
