#include "table/fit/batch_encoding.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "data/concatenate.h"
#include "data/row_storage.h"

namespace gramian {
namespace {

constexpr std::size_t rows_per_encoded_batch = 20000;

}  // namespace

Rows encode_in_batches(const Encoder& encoder, const Table& table, std::span<const Index> rows) {
  const auto batch_from = [&](std::size_t first) {
    std::vector<Warning> already_given;
    const std::size_t count = std::min(rows_per_encoded_batch, rows.size() - first);
    return encoder.encode(table.select(rows.subspan(first, count)), already_given);
  };
  Rows batch = batch_from(0);
  if (batch.size() == rows.size()) return batch;
  if (batch.is_sparse()) {
    std::vector<Rows> batches = {batch};
    for (std::size_t first = batch.size(); first < rows.size(); first += rows_per_encoded_batch)
      batches.push_back(batch_from(first));
    return concatenate(batches);
  }
  // Dense batches go straight to their place, so that the rows are never held twice.
  const std::size_t columns = batch.columns();
  std::vector<double> values(rows.size() * columns);
  for (std::size_t first = 0; first < rows.size(); first += rows_per_encoded_batch) {
    if (first > 0) batch = batch_from(first);
    for (std::size_t row = 0; row < batch.size(); ++row) {
      batch.storage().for_each_stored(row, [&](std::size_t column, double value) {
        values[(first + row) * columns + column] = value;
      });
    }
  }
  return Rows::dense(std::move(values), columns);
}

}  // namespace gramian
