#include "solver/linear/square_matrix.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/buffer.h"
#include "solver/linear/linear_policy.h"
#include "solver/linear/vector_ops.h"

namespace gramian {
namespace {

/// Rows are factorised, and given to a thread, in bands of this height.
constexpr std::size_t band_height = 2 * outer_product_step;

/// A smaller matrix is not worth sharing among threads.
constexpr std::size_t least_shared_size = 256;

/// A pivot is at least this share of the diagonal entry that it came from.
constexpr double least_pivot_share = 64 * std::numeric_limits<double>::epsilon();

}  // namespace

// With an odd number of steps in a row, the entries of a column spread over the cache.
SquareMatrix::SquareMatrix(std::size_t size)
    : size_(size),
      stride_((divide_up(size, outer_product_step) | 1) * outer_product_step),
      values_(round_up(size, outer_product_step) * stride_) {}

void SquareMatrix::add_products(const double* left, const double* right, std::size_t depth,
                                std::size_t first, const Runtime& runtime) {
  const std::size_t height = round_up(size_, outer_product_step) - first;
  const std::size_t grain = height < least_shared_size ? height : 2 * band_height;
  runtime.for_ranges(height, grain, [&](std::size_t begin, std::size_t end) {
    add_outer_products({left, right, depth, stride_}, first + begin, first + end, values_.data());
  });
}

void SquareMatrix::factorise(const Runtime& runtime) {
  std::vector<double> diagonal(size_);
  for (std::size_t i = 0; i < size_; ++i) diagonal[i] = row(i)[i];
  std::vector<double> negated(size_ > band_height ? band_height * stride_ : 0);
  for (std::size_t top = 0; top < size_; top += band_height) {
    runtime.check_stop();
    const std::size_t end = std::min(size_, top + band_height);
    for (std::size_t i = top; i < end; ++i) {
      double* own = row(i);
      for (std::size_t k = top; k < i; ++k)
        add_multiple(-row(k)[i], row(k) + i, size_ - i, own + i);
      if (!(own[i] > least_pivot_share * diagonal[i])) {
        // What is left of this row is rounding error, which must not spread to the later rows.
        std::fill(own + i, own + size_, 0);
        own[i] = diagonal[i] > 0 ? least_pivot_share * diagonal[i] : 1;
      }
      const double scale = 1 / std::sqrt(own[i]);
      for (std::size_t j = i; j < size_; ++j) own[j] *= scale;
    }
    if (end == size_) return;
    for (std::size_t k = 0; k < band_height; ++k) {
      for (std::size_t j = end; j < size_; ++j) negated[k * stride_ + j] = -row(top + k)[j];
    }
    add_products(negated.data(), row(top), band_height, end, runtime);
  }
}

void SquareMatrix::solve(std::span<double> b) const {
  for (std::size_t i = 0; i < size_; ++i) {
    b[i] /= row(i)[i];
    add_multiple(-b[i], row(i) + i + 1, size_ - i - 1, b.data() + i + 1);
  }
  for (std::size_t i = size_; i-- > 0;) {
    b[i] = (b[i] - dot_of(row(i) + i + 1, b.data() + i + 1, size_ - i - 1)) / row(i)[i];
  }
}

double SquareMatrix::factor_work(double size) {
  return size * size * (size / 6 * linear_policy::matrix_product_work + 8);
}

}  // namespace gramian
