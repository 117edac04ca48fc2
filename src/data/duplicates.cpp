#include "data/duplicates.h"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "data/row_storage.h"

namespace gramian {
namespace {

std::uint64_t hash_of(const RowStorage& rows, std::size_t row) {
  if (rows.is_text) return std::hash<std::string>()(rows.strings[row]);
  // A sum, so that the entries need not wait for each other.
  std::uint64_t sum = 0;
  rows.for_each_stored(row, [&sum](std::size_t column, double value) {
    const auto bits = std::bit_cast<std::uint64_t>(value + 0.0);
    const std::uint64_t mixed = (bits ^ bits >> 32U) * (0x9e3779b97f4a7c15U * (2 * column + 1));
    sum += mixed ^ mixed >> 29U;
  });
  return sum * 0xbf58476d1ce4e5b9U;
}

bool covers(const RowStorage& rows, std::size_t row, std::size_t other) {
  bool same = !rows.is_text || rows.strings[row] == rows.strings[other];
  rows.for_each_stored(row, [&](std::size_t column, double value) {
    same = same && rows.at(other, column) == value;
  });
  return same;
}

}  // namespace

std::vector<Index> first_equal_rows(const Rows& rows, const Runtime& runtime) {
  const RowStorage& storage = rows.storage();
  std::vector<std::uint64_t> hashes(rows.size());
  const std::size_t share = 1 + 100000 * rows.size() / (storage.stored_values() + 1);
  runtime.for_ranges(rows.size(), share, [&](std::size_t begin, std::size_t end) {
    runtime.check_stop();
    for (std::size_t row = begin; row < end; ++row) hashes[row] = hash_of(storage, row);
  });
  constexpr Index vacant = -1;
  std::vector<Index> table(std::bit_ceil(2 * rows.size() + 1), vacant);
  std::vector<Index> first = all_indices(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    std::size_t bucket = (hashes[row] >> 32U) & (table.size() - 1);
    while (table[bucket] != vacant && hashes[table[bucket]] != hashes[row]) {
      bucket = (bucket + 1) & (table.size() - 1);
    }
    if (table[bucket] == vacant) table[bucket] = first[row];
    first[row] = table[bucket];
  }
  runtime.for_ranges(rows.size(), share, [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      const auto other = static_cast<std::size_t>(first[row]);
      if (other == row || (covers(storage, row, other) && covers(storage, other, row))) continue;
      first[row] = static_cast<Index>(row);
    }
  });
  return first;
}

}  // namespace gramian
