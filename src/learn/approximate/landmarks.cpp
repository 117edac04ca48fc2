#include "learn/approximate/landmarks.h"

#include <algorithm>
#include <cmath>

#include "base/huge_pages.h"
#include "data/row_storage.h"
#include "gram/make_gram.h"
#include "learn/training_set.h"
#include "linalg/low_rank.h"
#include "linalg/product.h"
#include "linalg/triangular.h"

namespace gramian {
namespace {

/// No more landmarks are taken once they miss only this share of the kernel's diagonal.
constexpr double negligible_share_missed = 1e-10;
/// A feature is divided by the root of its pivot, which magnifies the rounding of kernel values. So
/// float needs pivots of at least this share of the diagonal, for each epsilon of an entry's error.
constexpr double least_float_pivot_share = 2e-6;
/// The features of so many rows are held at once.
constexpr std::size_t rows_per_square = 4096;
constexpr std::size_t square_task_side = 128;

/// Subnormal numbers are slow on many processors, and a narrow kernel leads to many of them.
template <class Dense>
void drop_negligible(Dense&& values, double usual_size) {
  using Scalar = typename std::decay_t<Dense>::Scalar;
  const auto least = static_cast<Scalar>(usual_size * (sizeof(Scalar) == 4 ? 1e-12 : 1e-60));
  values = (values.array().abs() < least).select(Scalar{0}, values);
}

template <class Dense>
Dense unset_matrix(std::size_t rows, std::size_t columns) {
  Dense matrix(rows, columns);
  prefer_huge_pages(matrix.data(), rows * columns * sizeof(typename Dense::Scalar));
  return matrix;
}

template <class T>
EigenMatrix feature_square_in(const Landmarks& landmarks, const Kernel& kernel, const Dataset& data,
                              const Runtime& runtime) {
  using ByColumns = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
  using ByRows = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const std::size_t rank = landmarks.size();
  const auto gram = make_gram(kernel, landmarks.rows, RowRole::support_vectors, runtime);
  const auto columns = gram->columns<T>(all_indices(rank), Reuse::unlikely, runtime);
  const double length = std::sqrt(landmarks.mean_self_value);
  auto lower = unset_matrix<ByColumns>(rank, rank);
  lower = landmarks.lower.cast<T>();
  drop_negligible(lower, length);
  // The weights are scaled to at most 1, which keeps the sums in the range of float.
  const double heaviest = data.weights.empty() ? 1 : std::ranges::max(data.weights);
  const std::vector<Index> ids = all_indices(data.rows.size());
  auto square = unset_matrix<ByColumns>(rank + 1, rank + 1);
  square.setZero();
  for (std::size_t first = 0; first < ids.size(); first += rows_per_square) {
    const RowSet rows = RowSet{&data.rows, ids}.slice(first, first + rows_per_square);
    auto features = unset_matrix<ByColumns>(rank + 1, rows.size());
    runtime.for_ranges(rows.size(), square_task_side, [&](std::size_t begin, std::size_t end) {
      ByColumns entries(padded_width(rank), end - begin);
      columns->block_into(rows.slice(begin, end), entries.data(), padded_width(rank), runtime);
      ByRows sides = entries.topRows(rank);
      drop_negligible(sides, landmarks.mean_self_value);
      solve_lower<T>(view_of(lower), view_of(sides));
      auto own = features.middleCols(begin, end - begin);
      own.topRows(rank) = sides;
      own.row(rank).setOnes();
      for (std::size_t k = begin; k < end && !data.weights.empty(); ++k) {
        features.col(k) *= static_cast<T>(std::sqrt(data.weights[first + k] / heaviest));
      }
      drop_negligible(own.topRows(rank), length);
    });
    const ReadView<T> all = view_of(features);
    runtime.for_ranges(rank + 1, square_task_side, [&](std::size_t begin, std::size_t end) {
      runtime.check_stop();
      add_product<T>(view_of(square).block(begin, begin, rank + 1 - begin, end - begin), 1,
                     all.row_range(begin, rank + 1), all.row_range(begin, end).transposed());
    });
  }
  auto sum = unset_matrix<EigenMatrix>(rank + 1, rank + 1);
  sum = heaviest * square.template cast<double>();
  return sum;
}

}  // namespace

EigenMatrix zero_square(std::size_t side) {
  auto square = unset_matrix<EigenMatrix>(side, side);
  square.setZero();
  return square;
}

Landmarks choose_landmarks(const Rows& pool, std::size_t most, const Kernel& kernel,
                           const Runtime& runtime) {
  const auto gram = make_training_gram(kernel, pool, runtime);
  const auto size = static_cast<double>(pool.size());
  double trace = 0;
  for (const double value : gram->diagonal()) trace += std::abs(value);
  most = std::min(most, pool.size());
  GramOperator matrix(*gram, 0, runtime);
  const LowRank factors(matrix, Eigen::VectorXd::Ones(std::ssize(pool)),
                        {most, most, negligible_share_missed * trace, false}, runtime);
  const std::span<const Index> pivots = factors.pivots();
  const auto rank = std::ssize(pivots);
  Landmarks landmarks = {pool.select(pivots)};
  if (rank == 0) return landmarks;
  landmarks.lower = zero_square(pivots.size());
  for (Eigen::Index column = 0; column < rank; ++column) {
    for (Eigen::Index row = column; row < rank; ++row) {
      landmarks.lower(row, column) = factors.factor()(pivots[row], column);
    }
  }
  landmarks.mean_self_value = trace / size;
  const double others = std::max(size - static_cast<double>(rank), 1.0);
  landmarks.share_missed = factors.left_out() * size / others / landmarks.mean_self_value;
  const GramTraits& traits = gram->traits();
  const double least_pivot = landmarks.lower.diagonal().cwiseAbs2().minCoeff();
  landmarks.suit_float =
      traits.fits_float &&
      least_pivot >= least_float_pivot_share * std::max(traits.error, traits.magnitude);
  return landmarks;
}

EigenMatrix feature_square(const Landmarks& landmarks, const Kernel& kernel, const Dataset& rows,
                           bool in_double, const Runtime& runtime) {
  return in_double ? feature_square_in<double>(landmarks, kernel, rows, runtime)
                   : feature_square_in<float>(landmarks, kernel, rows, runtime);
}

}  // namespace gramian
