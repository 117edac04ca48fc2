#include "data/concatenate.h"

#include <utility>

#include "data/row_storage.h"

namespace gramian {

Rows concatenate(const Rows& first, const Rows& second) {
  if (first.is_text()) {
    std::vector<std::string> strings = first.storage().strings;
    strings.insert(strings.end(), second.storage().strings.begin(), second.storage().strings.end());
    return Rows::strings(std::move(strings));
  }
  const bool sparse = first.is_sparse() || second.is_sparse();
  std::vector<std::int64_t> offsets = {0};
  std::vector<Index> indices;
  std::vector<double> values;
  if (!sparse) values.reserve((first.size() + second.size()) * first.columns());
  for (const Rows* part : {&first, &second}) {
    for (std::size_t row = 0; row < part->size(); ++row) {
      part->storage().for_each_stored(row, [&](std::size_t column, double value) {
        if (sparse && value == 0) return;
        if (sparse) indices.push_back(static_cast<Index>(column));
        values.push_back(value);
      });
      offsets.push_back(static_cast<std::int64_t>(values.size()));
    }
  }
  const std::size_t columns = std::max(first.columns(), second.columns());
  if (!sparse) return Rows::dense(std::move(values), columns);
  return Rows::sparse(std::move(offsets), std::move(indices), std::move(values), columns);
}

}  // namespace gramian
