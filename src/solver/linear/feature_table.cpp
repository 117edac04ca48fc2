#include "solver/linear/feature_table.h"

#include <algorithm>
#include <array>
#include <utility>

#include "gram/gram.h"
#include "solver/linear/linear_policy.h"

namespace gramian {
namespace {

/// The density and the centre of dense rows are judged from so many of them.
constexpr std::size_t sampled_rows = 256;

}  // namespace

FeatureTable::FeatureTable(const Rows& source, std::span<const Index> ids, double constant,
                           Centring centring, const Runtime& runtime)
    : rows_(source),
      storage_(&rows_.storage()),
      ids_(ids.begin(), ids.end()),
      all_(all_indices(ids.size())),
      columns_(source.columns()),
      constant_(constant) {
  choose_form();
  row_length_ = static_cast<double>(stored_values()) / static_cast<double>(size());
  if (!is_sparse()) centre_.resize(columns_);
  if (!is_sparse() && centring == Centring::allowed) {
    const std::vector<Index> sample = evenly_spaced(sampled_rows, size());
    const std::vector<double> shares(sample.size(), 1 / static_cast<double>(sample.size()));
    std::vector<double> mean(columns_);
    add_dense_rows(view(), sample, shares.data(), mean.data());
    centre_ = std::move(mean);
  }
  measure_rows(runtime);
}

std::size_t FeatureTable::stored_values() const {
  if (!is_sparse()) return size() * columns_;
  std::int64_t count = 0;
  for (const Index id : ids_) count += storage_->offsets[id + 1] - storage_->offsets[id];
  return static_cast<std::size_t>(count);
}

void FeatureTable::choose_form() {
  const auto density = [this](std::size_t values, std::size_t rows) {
    return static_cast<double>(values) / static_cast<double>(rows * columns_ + 1);
  };
  if (is_sparse()) {
    const std::size_t stored = stored_values();
    if (columns_ > stored / linear_policy::least_values_per_column) drop_unused_columns(stored);
    if (density(stored, size()) > linear_policy::least_density_to_expand) copy_as_dense();
    return;
  }
  const std::vector<Index> sample = evenly_spaced(sampled_rows, size());
  std::size_t nonzeros = 0;
  for (const Index row : sample) {
    storage_->for_each_stored(ids_[row],
                              [&](std::size_t, double value) { nonzeros += value != 0 ? 1 : 0; });
  }
  if (density(nonzeros, sample.size()) < linear_policy::most_density_to_compress) copy_as_sparse();
}

void FeatureTable::adopt(Rows copy) {
  rows_ = std::move(copy);
  storage_ = &rows_.storage();
  ids_ = all_;
  columns_ = rows_.columns();
}

void FeatureTable::copy_as_sparse() {
  std::vector<std::int64_t> offsets = {0};
  std::vector<Index> indices;
  std::vector<double> values;
  const auto expected = static_cast<std::size_t>(linear_policy::most_density_to_compress *
                                                 static_cast<double>(size() * columns_));
  indices.reserve(expected);
  values.reserve(expected);
  std::vector<Index> row_indices(columns_);
  std::vector<double> row_values(columns_);
  for (const Index id : ids_) {
    // Every value is written, and a zero is then written over. A branch would be unpredictable.
    std::ptrdiff_t count = 0;
    storage_->for_each_stored(id, [&](std::size_t column, double value) {
      row_indices[count] = static_cast<Index>(column);
      row_values[count] = value;
      count += value != 0 ? 1 : 0;
    });
    indices.insert(indices.end(), row_indices.begin(), row_indices.begin() + count);
    values.insert(values.end(), row_values.begin(), row_values.begin() + count);
    offsets.push_back(offsets.back() + count);
  }
  adopt(Rows::sparse(std::move(offsets), std::move(indices), std::move(values), columns_));
}

void FeatureTable::copy_as_dense() {
  std::vector<double> values(size() * columns_);
  for (std::size_t row = 0; row < size(); ++row) {
    double* out = &values[row * columns_];
    storage_->for_each_stored(ids_[row],
                              [out](std::size_t column, double value) { out[column] = value; });
  }
  adopt(Rows::dense(std::move(values), columns_));
}

void FeatureTable::drop_unused_columns(std::size_t stored) {
  std::vector<std::int64_t> offsets = {0};
  std::vector<Index> indices;
  std::vector<double> values;
  indices.reserve(stored);
  values.reserve(stored);
  for (const Index id : ids_) {
    const std::int64_t begin = storage_->offsets[id];
    const std::int64_t end = storage_->offsets[id + 1];
    indices.insert(indices.end(), storage_->indices.begin() + begin,
                   storage_->indices.begin() + end);
    values.insert(values.end(), storage_->doubles.begin() + begin, storage_->doubles.begin() + end);
    offsets.push_back(offsets.back() + end - begin);
  }
  if (columns_ / linear_policy::most_columns_per_value_to_index <= stored) {
    std::vector<Index> places(columns_);
    for (const Index column : indices) places[column] = 1;
    for (std::size_t column = 0; column < columns_; ++column) {
      if (places[column] == 0) continue;
      places[column] = static_cast<Index>(source_columns_.size());
      source_columns_.push_back(static_cast<Index>(column));
    }
    for (Index& column : indices) column = places[column];
  } else {
    source_columns_ = indices;
    std::ranges::sort(source_columns_);
    source_columns_.erase(std::unique(source_columns_.begin(), source_columns_.end()),
                          source_columns_.end());
    for (Index& column : indices) {
      column = static_cast<Index>(std::ranges::lower_bound(source_columns_, column) -
                                  source_columns_.begin());
    }
  }
  adopt(Rows::sparse(std::move(offsets), std::move(indices), std::move(values),
                     source_columns_.size()));
}

void FeatureTable::measure_rows(const Runtime& runtime) {
  squared_norms_.resize(size());
  const auto grain = static_cast<std::size_t>(1 + linear_policy::task_work / row_work());
  runtime.for_ranges(size(), grain, [&](std::size_t begin, std::size_t end) {
    std::vector<double> copy(centre_.size());
    for (std::size_t row = begin; row < end; ++row) {
      if (is_sparse()) {
        const Scattered own = sparse_row(static_cast<Index>(row));
        squared_norms_[row] = dot_of(own.values, own.values, own.size);
        continue;
      }
      constexpr double once = 1;
      std::ranges::fill(copy, 0);
      add_dense_rows(view(), all().subspan(row, 1), &once, copy.data());
      squared_norms_[row] = dot_of(copy.data(), copy.data(), copy.size());
    }
  });
}

double FeatureTable::row_work() const {
  return linear_policy::row_overhead +
         row_length_ * (is_sparse() ? linear_policy::sparse_value_work : 1);
}

DenseView FeatureTable::view() const {
  return {storage_->floats.empty() ? storage_->doubles.data() : nullptr, storage_->floats.data(),
          columns_, ids_.data(), centre_.data()};
}

Scattered FeatureTable::sparse_row(Index row) const {
  const std::int64_t* offsets = &storage_->offsets[ids_[row]];
  return {storage_->doubles.data() + offsets[0], storage_->indices.data() + offsets[0],
          static_cast<std::size_t>(offsets[1] - offsets[0])};
}

double FeatureTable::dot(Index row, const double* weights) const {
  const double intercept = constant_ * weights[columns_];
  if (is_sparse()) return scattered_dot(sparse_row(row), weights) + intercept;
  double sum = 0;
  dense_dots(view(), {&row, 1}, weights, &sum);
  return sum + intercept;
}

void FeatureTable::add(Index row, double factor, double* weights) const {
  if (is_sparse()) {
    add_scattered(factor, sparse_row(row), weights);
  } else {
    add_dense_rows(view(), {&row, 1}, &factor, weights);
  }
  weights[columns_] += factor * constant_;
}

void FeatureTable::prefetch(Index row) const {
  // The processor fetches the rest of a long row by itself.
  constexpr std::size_t line = 64;
  constexpr std::size_t most_values = 64;
  const auto id = static_cast<std::size_t>(ids_[row]);
  const std::size_t first = is_sparse() ? storage_->offsets[id] : id * columns_;
  const std::size_t count = std::min<std::size_t>(
      most_values, is_sparse() ? storage_->offsets[id + 1] - first : columns_);
  for (std::size_t k = first; k < first + count; k += line / sizeof(double)) {
    if (is_sparse()) __builtin_prefetch(storage_->indices.data() + k);
    if (storage_->floats.empty()) {
      __builtin_prefetch(storage_->doubles.data() + k);
    } else {
      __builtin_prefetch(storage_->floats.data() + k);
    }
  }
}

void FeatureTable::multiply_here(std::span<const Index> rows, const double* weights,
                                 double* out) const {
  if (is_sparse()) {
    for (std::size_t k = 0; k < rows.size(); ++k) out[k] = dot(rows[k], weights);
    return;
  }
  dense_dots(view(), rows, weights, out);
  const double intercept = constant_ * weights[columns_];
  for (std::size_t k = 0; k < rows.size(); ++k) out[k] += intercept;
}

void FeatureTable::add_rows_here(std::span<const Index> rows, const double* factors,
                                 double* out) const {
  if (is_sparse()) {
    for (std::size_t k = 0; k < rows.size(); ++k) add(rows[k], factors[k], out);
    return;
  }
  add_dense_rows(view(), rows, factors, out);
  double sum = 0;
  for (std::size_t k = 0; k < rows.size(); ++k) sum += factors[k];
  out[columns_] += sum * constant_;
}

void FeatureTable::multiply(std::span<const Index> rows, const double* weights, double* out,
                            const Runtime& runtime) const {
  const auto grain = static_cast<std::size_t>(1 + linear_policy::task_work / row_work());
  runtime.for_ranges(rows.size(), grain, [&](std::size_t begin, std::size_t end) {
    multiply_here(rows.subspan(begin, end - begin), weights, out + begin);
  });
}

template <class Add>
void FeatureTable::sum_in_parts(std::size_t count, double* out, const Runtime& runtime,
                                const Add& add) const {
  const std::size_t parts =
      linear_policy::parts_of_sum(static_cast<double>(count) * row_work(), width());
  if (parts == 1) return add(0, count, out);
  std::vector<std::vector<double>> sums(parts);
  runtime.for_each(parts, [&](std::size_t part) {
    sums[part].resize(width());
    add(count * part / parts, count * (part + 1) / parts, sums[part].data());
  });
  for (const std::vector<double>& sum : sums) add_multiple(1, sum.data(), width(), out);
}

void FeatureTable::add_rows(std::span<const Index> rows, const double* factors, double* out,
                            const Runtime& runtime) const {
  sum_in_parts(rows.size(), out, runtime, [&](std::size_t begin, std::size_t end, double* sums) {
    add_rows_here(rows.subspan(begin, end - begin), factors + begin, sums);
  });
}

void FeatureTable::add_projections(std::span<const Index> rows, const double* factors,
                                   const double* vector, double* out,
                                   const Runtime& runtime) const {
  sum_in_parts(rows.size(), out, runtime, [&](std::size_t begin, std::size_t end, double* sums) {
    // A few rows at a time are still in the cache when they are read the second time.
    std::array<double, 8> lengths;
    for (std::size_t first = begin; first < end; first += lengths.size()) {
      const auto some = rows.subspan(first, std::min(lengths.size(), end - first));
      multiply_here(some, vector, lengths.data());
      for (std::size_t k = 0; k < some.size(); ++k) lengths[k] *= factors[first + k];
      add_rows_here(some, lengths.data(), sums);
    }
  });
}

}  // namespace gramian
