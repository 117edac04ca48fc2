#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <utility>

#include "data/arrays.h"
#include "data/row_storage.h"
#include "gramian/data.h"
#include "gramian/error.h"
#include "gramian/front/parts.h"

namespace gramian {
namespace {

// Regression has two variables a row, and they too are numbered by Index.
constexpr std::size_t max_rows = std::numeric_limits<Index>::max() / 2;
constexpr std::size_t max_columns = std::size_t{std::numeric_limits<Index>::max()} + 1;

/// Sums by blocks, which keeps the rounding error of a long sum small.
template <class T, class Term>
double sum_of(std::span<const T> values, Term term) {
  constexpr std::size_t block_size = 4096;
  double sum = 0;
  for (std::size_t begin = 0; begin < values.size(); begin += block_size) {
    const auto block = values.subspan(begin, std::min(block_size, values.size() - begin));
    sum += std::transform_reduce(block.begin(), block.end(), 0.0, std::plus(), term);
  }
  return sum;
}

template <class T>
ValueScan scan_dense(std::span<const T> values, const RowStorage& rows) {
  return rows.size == rows.columns ? scan_square(values, rows.size) : scan_values(values);
}

void check(const RowStorage& rows) {
  if (rows.size > max_rows) {
    throw InputError(fmt::format("{} rows are more than the limit of {}", rows.size, max_rows));
  }
  if (rows.columns > max_columns) {
    throw InputError(
        fmt::format("{} columns are more than the limit of {}", rows.columns, max_columns));
  }
  if (rows.scan.finite) return;
  for (std::size_t row = 0; row < rows.size; ++row) {
    rows.for_each_stored(row, [row](std::size_t column, double value) {
      if (std::isfinite(value)) return;
      throw InputError(fmt::format("row {}, column {} is {}; values must be finite", row, column,
                                   std::isnan(value) ? "NaN" : "infinity"));
    });
  }
}

std::shared_ptr<RowStorage> dense_shape(std::size_t values, std::size_t columns,
                                        std::shared_ptr<const void> owner) {
  if (columns == 0 ? values != 0 : values % columns != 0) {
    throw InputError(fmt::format("{} values do not fill rows of {} columns", values, columns));
  }
  auto rows = std::make_shared<RowStorage>();
  rows->size = columns == 0 ? 0 : values / columns;
  rows->columns = columns;
  rows->owner = std::move(owner);
  return rows;
}

void sort_row(std::size_t row, std::span<Index> indices, std::span<double> values) {
  if (std::adjacent_find(indices.begin(), indices.end(), std::greater_equal()) == indices.end()) {
    return;
  }
  std::vector<std::pair<Index, double>> entries(indices.size());
  for (std::size_t k = 0; k < entries.size(); ++k) entries[k] = {indices[k], values[k]};
  std::sort(entries.begin(), entries.end(),
            [](const auto& a, const auto& b) { return a.first < b.first; });
  for (std::size_t k = 0; k < entries.size(); ++k) {
    std::tie(indices[k], values[k]) = entries[k];
    if (k > 0 && indices[k] == indices[k - 1]) {
      throw InputError(fmt::format("row {} has column {} twice", row, indices[k]));
    }
  }
}

template <class T>
std::shared_ptr<const std::vector<T>> gather(std::span<const T> values, std::size_t columns,
                                             std::span<const Index> rows) {
  auto chosen = std::make_shared<std::vector<T>>();
  chosen->reserve(rows.size() * columns);
  for (const Index row : rows) {
    const auto source = values.subspan(static_cast<std::size_t>(row) * columns, columns);
    chosen->insert(chosen->end(), source.begin(), source.end());
  }
  return chosen;
}

}  // namespace

ValueScan RowStorage::current_scan() const {
  if (!may_change) return scan;
  return floats.empty() ? scan_dense(doubles, *this) : scan_dense(floats, *this);
}

Rows as_unchanging(const Rows& rows) {
  auto storage = std::make_shared<RowStorage>(rows.storage());
  storage->may_change = false;
  return Rows(std::move(storage));
}

Rows::Rows() : storage_(std::make_shared<RowStorage>()) {}

Rows::Rows(std::shared_ptr<const RowStorage> storage) : storage_(std::move(storage)) {
  check(*storage_);
}

Rows Rows::dense(std::vector<double> values, std::size_t columns) {
  const auto owner = std::make_shared<const std::vector<double>>(std::move(values));
  return as_unchanging(view(*owner, columns, owner));
}

Rows Rows::view(std::span<const double> values, std::size_t columns,
                std::shared_ptr<const void> owner) {
  auto rows = dense_shape(values.size(), columns, std::move(owner));
  rows->doubles = values;
  rows->scan = scan_dense(values, *rows);
  rows->may_change = true;
  return Rows(std::move(rows));
}

Rows Rows::view(std::span<const float> values, std::size_t columns,
                std::shared_ptr<const void> owner) {
  auto rows = dense_shape(values.size(), columns, std::move(owner));
  rows->floats = values;
  rows->scan = scan_dense(values, *rows);
  rows->may_change = true;
  return Rows(std::move(rows));
}

Rows Rows::sparse(std::vector<std::int64_t> offsets, std::vector<Index> indices,
                  std::vector<double> values, std::size_t columns) {
  if (offsets.empty() || offsets.front() != 0 || !std::is_sorted(offsets.begin(), offsets.end()) ||
      static_cast<std::size_t>(offsets.back()) != indices.size() ||
      indices.size() != values.size()) {
    throw InputError(
        "sparse rows need offsets that rise from 0 to the number of entries, and one "
        "index for each value");
  }
  for (std::size_t row = 0; row + 1 < offsets.size(); ++row) {
    const auto begin = static_cast<std::size_t>(offsets[row]);
    const std::size_t count = static_cast<std::size_t>(offsets[row + 1]) - begin;
    if (count == 0) continue;
    sort_row(row, std::span(indices).subspan(begin, count),
             std::span(values).subspan(begin, count));
    for (const Index column : {indices[begin], indices[begin + count - 1]}) {
      if (column >= 0 && static_cast<std::size_t>(column) < columns) continue;
      throw InputError(
          fmt::format("row {} has column {}, outside the {} columns", row, column, columns));
    }
  }
  auto rows = std::make_shared<RowStorage>();
  const auto owner = std::make_shared<const std::vector<double>>(std::move(values));
  rows->size = offsets.size() - 1;
  rows->columns = columns;
  rows->doubles = *owner;
  rows->owner = owner;
  rows->offsets = std::move(offsets);
  rows->indices = std::move(indices);
  rows->scan = scan_values(rows->doubles);
  return Rows(std::move(rows));
}

Rows Rows::strings(std::vector<std::string> strings) {
  auto rows = std::make_shared<RowStorage>();
  rows->size = strings.size();
  rows->strings = std::move(strings);
  rows->is_text = true;
  return Rows(std::move(rows));
}

bool Rows::is_text() const { return storage_->is_text; }
const std::string& Rows::text(std::size_t row) const { return storage_->strings.at(row); }
std::size_t Rows::size() const { return storage_->size; }
std::size_t Rows::columns() const { return storage_->columns; }
bool Rows::is_sparse() const { return storage_->is_sparse(); }

std::vector<Rows::Entry> Rows::entries(std::size_t row) const {
  if (row >= size()) throw InputError(fmt::format("there is no row {} among {}", row, size()));
  std::vector<Entry> found;
  storage_->for_each_nonzero(row, [&found](std::size_t column, double value) {
    found.push_back({static_cast<Index>(column), value});
  });
  return found;
}

Rows Rows::select(std::span<const Index> rows) const {
  for (const Index row : rows) {
    if (row >= 0 && static_cast<std::size_t>(row) < size()) continue;
    throw InputError(fmt::format("there is no row {} among {}", row, size()));
  }
  const RowStorage& source = *storage_;
  if (is_text()) {
    std::vector<std::string> chosen;
    chosen.reserve(rows.size());
    for (const Index row : rows) chosen.push_back(source.strings[row]);
    return strings(std::move(chosen));
  }
  if (!source.floats.empty()) {
    const auto chosen = gather(source.floats, columns(), rows);
    return view(*chosen, columns(), chosen);
  }
  if (!is_sparse()) {
    const auto chosen = gather(source.doubles, columns(), rows);
    return view(*chosen, columns(), chosen);
  }
  std::vector<std::int64_t> offsets = {0};
  for (const Index row : rows) {
    offsets.push_back(offsets.back() + source.offsets[row + 1] - source.offsets[row]);
  }
  std::vector<Index> indices;
  std::vector<double> values;
  indices.reserve(static_cast<std::size_t>(offsets.back()));
  values.reserve(static_cast<std::size_t>(offsets.back()));
  for (const Index row : rows) {
    const std::int64_t begin = source.offsets[row];
    const std::int64_t end = source.offsets[row + 1];
    indices.insert(indices.end(), source.indices.begin() + begin, source.indices.begin() + end);
    values.insert(values.end(), source.doubles.begin() + begin, source.doubles.begin() + end);
  }
  return sparse(std::move(offsets), std::move(indices), std::move(values), columns());
}

StoredValues stored_values(const Rows& rows) {
  const RowStorage& storage = rows.storage();
  return {storage.doubles, storage.floats, storage.offsets, storage.indices};
}

std::pair<double, double> entry_moments(const Rows& rows) {
  const RowStorage& storage = rows.storage();
  const auto sum = [&storage](auto term) {
    return sum_of(storage.doubles, term) + sum_of(storage.floats, term);
  };
  const double entries = static_cast<double>(rows.size()) * static_cast<double>(rows.columns());
  const double absent = entries - static_cast<double>(storage.stored_values());
  const double mean = sum([](double value) { return value; }) / entries;
  const double squares = sum([mean](double value) { return (value - mean) * (value - mean); });
  return {mean, (squares + absent * mean * mean) / entries};
}

Matrix as_matrix(const Rows& rows) {
  Matrix matrix = zeros(rows.size(), rows.columns());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    rows.storage().for_each_stored(row,
                                   [&](std::size_t at, double value) { matrix(row, at) = value; });
  }
  return matrix;
}

std::vector<Index> all_indices(std::size_t count) {
  std::vector<Index> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

}  // namespace gramian
