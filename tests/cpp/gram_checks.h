// What every Gram must do, whatever its device.
#ifndef GRAMIAN_TESTS_GRAM_CHECKS_H
#define GRAMIAN_TESTS_GRAM_CHECKS_H

#include <gtest/gtest.h>

#include "data/row_storage.h"
#include "gram/gram.h"
#include "reference.h"

namespace gramian::test {

struct KernelCase {
  Kernel kernel;
  PlainKernel plain;
};

inline std::vector<KernelCase> kernel_cases() {
  return {
      {Kernel::linear(), dot},
      {Kernel::poly(3, 0.5, 1), plain_poly(3, 0.5, 1)},
      {Kernel::poly(5, 0.25, -0.5), plain_poly(5, 0.25, -0.5)},
      {Kernel::rbf(0.7), plain_rbf(0.7)},
      {Kernel::sigmoid(0.8, -0.2),
       [](const Point& x, const Point& z) { return std::tanh(0.8 * dot(x, z) - 0.2); }},
      {0.7 * Kernel::rbf(2) + Kernel::poly(2, 0.5, 1) * Kernel::rbf(0.1),
       [](const Point& x, const Point& z) {
         return 0.7 * plain_rbf(2)(x, z) + plain_poly(2, 0.5, 1)(x, z) * plain_rbf(0.1)(x, z);
       }},
  };
}

/// Leaves with weights of many sizes on so many features. Every fourth weight is zero.
inline std::vector<KernelCase> weighted_cases(std::size_t features) {
  std::vector<double> weights(features);
  for (std::size_t k = 0; k < features; ++k) {
    weights[k] = k % 4 == 1 ? 0 : 1.7 / static_cast<double>(1 + k % 7);
  }
  const auto plain = [weights](double gamma, bool squared) -> PlainKernel {
    return [=](const Point& x, const Point& z) {
      Point apart = x;
      for (const auto& [column, value] : z) apart[column] -= value;
      double sum = 0;
      for (const auto& [column, value] : apart)
        sum += weights[column] * (squared ? value * value : std::abs(value));
      return std::exp(-gamma * sum);
    };
  };
  return {{Kernel::laplacian(0.3, weights), plain(0.3, false)},
          {Kernel::rbf(0.7, weights), plain(0.7, true)}};
}

/// Rows of every layout, whose first column is near 10⁹ in a few of them or in all.
inline std::vector<Rows> far_tables() {
  std::vector<Rows> tables;
  for (const Rows& rows :
       {random_dense(70, 3, 1), random_dense(70, 60, 1, 0.15), random_text(70, 3000, 1)}) {
    for (const std::size_t far_rows : {9U, 70U}) {
      std::vector<Point> points = points_of(rows);
      for (std::size_t r = 0; r < far_rows; ++r) points[r][0] += 1e9;
      tables.push_back(sparse_from(points, rows.columns()));
    }
  }
  return tables;
}

inline Rows sizes_of(const Rows& rows) {
  std::vector<Point> points = points_of(rows);
  for (Point& point : points) {
    for (auto& entry : point) entry.second = std::abs(entry.second);
  }
  return sparse_from(points, rows.columns());
}

/// For non-negative rows.
inline std::vector<KernelCase> further_cases() {
  const auto summed = [](auto term) {
    return [term](const Point& x, const Point& z) { return sum_over_columns(x, z, term); };
  };
  const auto l1 = summed([](double a, double b) { return std::abs(a - b); });
  const auto chi2 = summed([](double a, double b) { return (a - b) * (a - b) / (a + b); });
  const auto two = [](Point x) { return Point{{0, x[2]}, {1, x[0]}}; };
  return {
      {Kernel::laplacian(0.3),
       [=](const Point& x, const Point& z) { return std::exp(-0.3 * l1(x, z)); }},
      {Kernel::chi2(0.4),
       [=](const Point& x, const Point& z) { return std::exp(-0.4 * chi2(x, z)); }},
      {Kernel::intersection(), summed([](double a, double b) { return std::min(a, b); })},
      {Kernel::matern(2, 2.5),
       [](const Point& x, const Point& z) {
         const double r = std::sqrt(5 * squared_distance(x, z)) / 2;
         return (1 + r + r * r / 3) * std::exp(-r);
       }},
      {pow(exp(Kernel::cosine()) + 1, 2),
       [](const Point& x, const Point& z) {
         return std::pow(std::exp(dot(x, z) / std::sqrt(dot(x, x) * dot(z, z))) + 1, 2);
       }},
      {on_columns(Kernel::rbf(1) + Kernel::linear(), {2, 0}),
       [=](const Point& x, const Point& z) {
         return plain_rbf(1)(two(x), two(z)) + dot(two(x), two(z));
       }},
  };
}

template <class T>
std::vector<std::vector<T>> block_of(const GramColumns<T>& columns, RowSet rows, std::size_t count,
                                     const Runtime& runtime) {
  std::vector<std::vector<T>> block(rows.size(), std::vector<T>(padded_width(count)));
  std::vector<T*> places;
  places.reserve(block.size());
  for (auto& row : block) places.push_back(row.data());
  columns.block(rows, places, runtime);
  for (auto& row : block) row.resize(count);
  return block;
}

inline Matrix plain_matrix(const PlainKernel& kernel, const Rows& left, const Rows& right) {
  Matrix matrix = {left.size(), right.size()};
  const auto columns = points_of(right);
  for (const Point& x : points_of(left)) {
    for (const Point& z : columns) matrix.values.push_back(kernel(x, z));
  }
  return matrix;
}

/// block, accumulate and project against `expected`, for the first `count` rows of `left`.
template <class T>
void check_operations(const Gram& gram, RowSet rows, const Matrix& expected,
                      const Runtime& runtime) {
  const double tolerance = (sizeof(T) == sizeof(float) ? 2e-6 : 1e-14) * gram.traits().magnitude;
  const std::size_t count = rows.size();
  const std::size_t width = expected.columns;
  const auto columns = gram.columns<T>(all_indices(width), Reuse::likely, runtime);
  const auto block = block_of(*columns, rows, width, runtime);
  const auto weight = [](std::size_t k) { return std::cos(static_cast<double>(k)); };
  std::vector<double> weights(std::max(count, width));
  for (std::size_t k = 0; k < weights.size(); ++k) weights[k] = weight(k);
  std::vector<double> sums(padded_width(width), 1);
  columns->accumulate(rows, std::span(weights).first(count), sums, runtime);
  const std::size_t split = width / 3;
  ColumnWeights<T> runs(width, 2);
  runs.add_run(1, 0, std::span(weights).first(split));
  runs.add_run(0, split, std::span(weights).subspan(split, width - split));
  std::vector<double> projected(2 * count);
  columns->project(rows, runs, projected, runtime);

  std::vector<double> true_projected(2 * count);
  double worst_entry = 0;
  for (std::size_t c = 0; c < width; ++c) {
    double sum = 1;
    for (std::size_t r = 0; r < count; ++r) {
      const double error = std::abs(block[r][c] - expected(r, c));
      if (!(error <= worst_entry)) worst_entry = error;
      sum += weight(r) * expected(r, c);
      true_projected[2 * r + (c < split ? 1 : 0)] += weight(c) * expected(r, c);
    }
    ASSERT_NEAR(sums[c], sum, 8 * tolerance);
  }
  ASSERT_LE(worst_entry, tolerance);
  for (std::size_t k = 0; k < projected.size(); ++k) {
    ASSERT_NEAR(projected[k], true_projected[k], 30 * tolerance);
  }
}

/// The same for the first `count` rows of `left`.
template <class T>
void check_operations(const Gram& gram, const Rows& left, std::size_t count, const Matrix& expected,
                      const Runtime& runtime) {
  check_operations<T>(gram, {&left, all_indices(count)}, expected, runtime);
}

}  // namespace gramian::test

#endif
