#include "evaluate/remoteness.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/arrays.h"
#include "data/row_storage.h"
#include "evaluate/metrics.h"
#include "gram/gram.h"
#include "kernel/self_values.h"

namespace gramian {
namespace {

/// Only so many centres are measured against. A stored Remoteness depends on this number.
constexpr std::size_t remoteness_landmarks = 256;
constexpr std::size_t remoteness_batch = 1024;

Rows landmarks_among(const Rows& centres) {
  return centres.select(evenly_spaced(remoteness_landmarks, centres.size()));
}

Matrix feature_space_squares(const Kernel& kernel, const Rows& rows, const Rows& landmarks,
                             const Context& context) {
  Matrix squares = kernel(rows, landmarks, context);
  const auto left = self_values(kernel, {}, rows, all_indices(rows.size()));
  const auto right = self_values(kernel, {}, landmarks, all_indices(landmarks.size()));
  for (std::size_t row = 0; row < squares.rows; ++row) {
    for (std::size_t k = 0; k < squares.columns; ++k)
      squares(row, k) = std::max(left[row] + right[k] - 2 * squares(row, k), 0.0);
  }
  return squares;
}

}  // namespace

Remoteness Remoteness::of(const Kernel& kernel, const Rows& centres, const Rows& rows,
                          std::span<const double> targets, const Context& context) {
  if (centres.size() == 0) return {};
  const Matrix squares =
      feature_space_squares(kernel, rows.select(evenly_spaced(remoteness_batch, rows.size())),
                            landmarks_among(centres), context);
  const double typical = moments_of(squares.values).mean;
  if (!std::isfinite(typical) || typical <= 0) return {};
  std::vector<double> nearest(squares.rows, typical);
  for (std::size_t row = 0; row < squares.rows; ++row) {
    // A row may itself be a centre, which a new row would not be.
    for (const double square : row_of(squares, row)) {
      if (square > 1e-9 * typical) nearest[row] = std::min(nearest[row], square);
    }
  }
  std::ranges::sort(nearest);
  const double mean = moments_of(targets).mean;
  double deviation = 0;
  for (const double target : targets)
    deviation += std::abs(target - mean) / static_cast<double>(targets.size());
  const double growth = deviation * std::sqrt(2 / typical);
  return {nearest[nearest.size() * 99 / 100], std::isfinite(growth) ? growth : 0};
}

std::vector<double> Remoteness::errors(const Kernel& kernel, const Rows& centres, const Rows& rows,
                                       const Context& context) const {
  std::vector<double> sizes(rows.size());
  if (growth == 0 || centres.size() == 0) return sizes;
  const Rows landmarks = landmarks_among(centres);
  for (std::size_t first = 0; first < rows.size(); first += remoteness_batch) {
    std::vector<Index> batch(std::min(remoteness_batch, rows.size() - first));
    std::iota(batch.begin(), batch.end(), static_cast<Index>(first));
    const Matrix squares = feature_space_squares(kernel, rows.select(batch), landmarks, context);
    for (std::size_t k = 0; k < batch.size(); ++k) {
      const double excess = std::ranges::min(row_of(squares, k)) - usual;
      if (excess > 0) sizes[first + k] = growth * std::sqrt(excess);
    }
  }
  return sizes;
}

}  // namespace gramian
