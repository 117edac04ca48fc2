#ifndef GRAMIAN_DATA_VALUE_SCAN_H
#define GRAMIAN_DATA_VALUE_SCAN_H

#include <cstddef>
#include <cstdint>
#include <span>

namespace gramian {

/// Two mirrored entries are compared on the scale |K(i, j)| + sqrt|K(i, i) K(j, j)|. They count as
/// equal within this share of it, which is room for the rounding of double.
constexpr double exact_symmetry_share = 1e-13;
/// This share is room for a matrix that was computed in float, or printed with six digits.
constexpr double rough_symmetry_share = 1e-4;

enum class Symmetry : std::uint8_t {
  unproved,  ///< The values are not a dense square, or they are not even roughly symmetric.
  rough,
  exact
};

/// What one pass over some values finds out. A precomputed kernel matrix can take longer to read
/// than to train on, so everything that training must know of it is found in the same pass.
struct ValueScan {
  bool finite = true;
  double largest = 0;  ///< The largest size of a value, if all are finite.
  Symmetry symmetry = Symmetry::unproved;
};

/// Does not look for symmetry.
template <class T>
ValueScan scan_values(std::span<const T> values);

/// For a row-major matrix with `side` rows and as many columns.
template <class T>
ValueScan scan_square(std::span<const T> values, std::size_t side);

}  // namespace gramian

#endif
