#include "solver/linear/lasso_columns.h"

#include <numeric>

namespace gramian {

void LassoColumns::assign(std::span<const Index> curved, std::span<const Index> features) {
  height_ = curved.size();
  starts_.assign(features.size() + 1, 0);
  if (problem_.rows.is_sparse()) return assign_sparse(curved, features);
  assign_dense(curved, features);
}

void LassoColumns::assign_dense(std::span<const Index> curved, std::span<const Index> features) {
  const FeatureTable& rows = problem_.rows;
  for (std::size_t f = 0; f < starts_.size(); ++f) starts_[f] = f * height_;
  values_.resize(std::max(values_.size(), starts_.back()));
  // So many rows fill a line of the cache in each column.
  constexpr std::size_t batch = 8;
  std::vector<double> scaled;
  for (std::size_t first = 0; first < height_; first += batch) {
    const std::size_t count = std::min(batch, height_ - first);
    scaled.assign(count * rows.width(), 0.0);
    for (std::size_t k = 0; k < count; ++k) {
      const Index row = curved[first + k];
      rows.add(row, std::sqrt(2 * problem_.costs[row]), &scaled[k * rows.width()]);
    }
    for (std::size_t f = 0; f < features.size(); ++f) {
      for (std::size_t k = 0; k < count; ++k)
        values_[starts_[f] + first + k] = scaled[k * rows.width() + features[f]];
    }
  }
}

void LassoColumns::assign_sparse(std::span<const Index> curved, std::span<const Index> features) {
  const FeatureTable& rows = problem_.rows;
  std::vector<Index> numbers(rows.width(), -1);
  for (std::size_t f = 0; f < features.size(); ++f) numbers[features[f]] = static_cast<Index>(f);
  // The values are first listed row by row. One that is not wanted is written over by the next,
  // because a branch would be unpredictable.
  std::vector<std::size_t> ends(height_);
  std::size_t count = 0;
  for (std::size_t k = 0; k < height_; ++k) {
    if (listed_.size() <= count + features.size())
      listed_.resize(2 * (count + features.size() + 1));
    rows.for_each_value(curved[k], [&](std::size_t column, double value) {
      listed_[count] = {numbers[column], value};
      count += numbers[column] >= 0 ? 1 : 0;
    });
    ends[k] = count;
  }
  for (std::size_t e = 0; e < count; ++e) ++starts_[listed_[e].column + 1];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  values_.resize(std::max(values_.size(), count));
  places_.resize(values_.size());
  std::vector<std::size_t> next = starts_;
  for (std::size_t k = 0, e = 0; k < height_; ++k) {
    const double scale = std::sqrt(2 * problem_.costs[curved[k]]);
    for (; e < ends[k]; ++e) {
      const std::size_t at = next[listed_[e].column]++;
      values_[at] = scale * listed_[e].value;
      places_[at] = static_cast<Index>(k);
    }
  }
}

double LassoColumns::squared_norm(std::size_t f) const {
  return dot_of(values_.data() + starts_[f], values_.data() + starts_[f], stored_values(f));
}

double LassoColumns::dot(std::size_t f, const double* vector) const {
  const double* values = values_.data() + starts_[f];
  if (stored_values(f) == height_) return dot_of(values, vector, height_);
  return scattered_dot({values, places_.data() + starts_[f], stored_values(f)}, vector);
}

void LassoColumns::add(std::size_t f, double factor, double* out) const {
  const double* values = values_.data() + starts_[f];
  if (stored_values(f) == height_) return add_multiple(factor, values, height_, out);
  add_scattered(factor, {values, places_.data() + starts_[f], stored_values(f)}, out);
}

}  // namespace gramian
