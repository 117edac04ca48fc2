#include "data/value_scan.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <vector>

namespace gramian {
namespace {

// The compiler does not vectorise a search for the largest value by itself. Every CPU has vectors
// of this size, and they are enough to keep up with memory.
using TwoValues [[gnu::vector_size(2 * sizeof(double))]] = double;
using TwoFlags [[gnu::vector_size(2 * sizeof(double))]] = std::int64_t;

TwoValues sizes_of(TwoValues values) {
  return std::bit_cast<TwoValues>(std::bit_cast<TwoFlags>(values) &
                                  std::numeric_limits<std::int64_t>::max());
}

TwoValues larger(TwoValues a, TwoValues b) { return a > b ? a : b; }

/// Compares a matrix with its mirror image, one square piece at a time.
template <class T>
class MirrorScan {
 public:
  MirrorScan(std::span<const T> values, std::size_t side)
      : values_(values.data()), side_(side), lengths_(side) {
    for (std::size_t i = 0; i < side; ++i) lengths_[i] = std::sqrt(std::abs(double{row(i)[i]}));
  }

  /// Stops at the first sign that the matrix is not symmetric, or not finite.
  ValueScan run() {
    Symmetry symmetry = Symmetry::exact;
    for (std::size_t top = 0; top < side_; top += piece) {
      for (std::size_t left = 0; left <= top; left += piece) {
        if (symmetry == Symmetry::exact && agrees(top, left, exact_symmetry_share)) continue;
        if (!agrees(top, left, rough_symmetry_share)) return {};
        symmetry = Symmetry::rough;
      }
    }
    const double largest = std::max(largest_[0], largest_[1]);
    return {std::isfinite(largest), largest, symmetry};
  }

 private:
  /// Two pieces and the two that follow them fit the second-level cache.
  static constexpr std::size_t piece = 64;

  [[nodiscard]] const T* row(std::size_t i) const { return values_ + i * side_; }

  /// A piece's rows are too short for the processor to see that they are read in order.
  void prefetch(std::size_t i, std::size_t first_column) const {
    constexpr std::size_t per_line = 64 / sizeof(T);
    const std::size_t end = i < side_ ? std::min(side_, first_column + piece) : 0;
    for (std::size_t j = first_column; j < end; j += per_line) __builtin_prefetch(row(i) + j);
  }

  /// Whether the piece with this corner is within `share` of its mirror image. NaN never is.
  bool agrees(std::size_t top, std::size_t left, double share) {
    const std::size_t bottom = std::min(side_, top + piece);
    const std::size_t right = std::min(side_, left + piece);
    TwoFlags within = {-1, -1};
    TwoValues largest = largest_;
    for (std::size_t i = top; i < bottom; i += 2) {
      // The last row of an odd number is taken twice.
      const std::size_t next = std::min(i + 1, bottom - 1);
      for (const std::size_t ahead : {i, next}) {
        prefetch(ahead, right);
        prefetch(right + ahead - top, top);
      }
      const TwoValues lengths = {lengths_[i], lengths_[next]};
      for (std::size_t j = left; j < right; ++j) {
        const TwoValues below = {row(i)[j], row(next)[j]};
        const TwoValues above = {row(j)[i], row(j)[next]};
        const TwoValues size = sizes_of(below);
        within &= sizes_of(below - above) <= share * (size + lengths * lengths_[j]);
        largest = larger(largest, larger(size, sizes_of(above)));
      }
    }
    largest_ = largest;
    return within[0] != 0 && within[1] != 0;
  }

  const T* values_;
  std::size_t side_;
  std::vector<double> lengths_;
  TwoValues largest_ = {};
};

}  // namespace

template <class T>
ValueScan scan_values(std::span<const T> values) {
  constexpr std::size_t chains = 4;
  TwoValues largest[chains] = {};
  // A NaN may drop out of a maximum, but it stays in a sum. No sum of sizes is NaN otherwise.
  TwoValues sums[chains] = {};
  const auto take = [&](std::size_t chain, TwoValues two) {
    largest[chain] = larger(largest[chain], sizes_of(two));
    sums[chain] += sizes_of(two);
  };
  std::size_t k = 0;
  for (; k + 2 * chains <= values.size(); k += 2 * chains) {
    for (std::size_t c = 0; c < chains; ++c) {
      take(c, TwoValues{values[k + 2 * c], values[k + 2 * c + 1]});
    }
  }
  for (; k < values.size(); ++k) take(0, TwoValues{values[k], 0});
  ValueScan scan;
  for (std::size_t c = 0; c < chains; ++c) {
    scan.largest = std::max({scan.largest, largest[c][0], largest[c][1]});
    scan.finite = scan.finite && !std::isnan(sums[c][0] + sums[c][1]);
  }
  scan.finite = scan.finite && std::isfinite(scan.largest);
  return scan;
}

template <class T>
ValueScan scan_square(std::span<const T> values, std::size_t side) {
  const ValueScan scan = MirrorScan<T>(values, side).run();
  return scan.symmetry == Symmetry::unproved ? scan_values(values) : scan;
}

template ValueScan scan_values(std::span<const double>);
template ValueScan scan_values(std::span<const float>);
template ValueScan scan_square(std::span<const double>, std::size_t);
template ValueScan scan_square(std::span<const float>, std::size_t);

}  // namespace gramian
