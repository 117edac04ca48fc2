#ifndef GRAMIAN_FEATURE_MAPS_H
#define GRAMIAN_FEATURE_MAPS_H

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gramian/context.h"
#include "gramian/data.h"
#include "gramian/kernel.h"

namespace gramian {

struct FeatureMapOptions {
  /// The last power kept of an rbf's series. An rbf requires it.
  std::optional<int> order = {};
  std::size_t max_features = 100000;
  /// Empty for x0, x1 and so on, or a name for each column.
  std::vector<std::string> column_names = {};
};

struct FeatureMap {
  Matrix values = {};
  /// The monomial in each column, such as "x0^2 x1", without its constant factor.
  std::vector<std::string> names = {};
};

/// φ(x) for each row, where K(x, z) = φ(x)·φ(z). Takes linear, poly and rbf, and their sums,
/// products, multiples, powers and column subsets. Throws InputError for any other kernel.
FeatureMap feature_map(const Kernel& kernel, const Rows& rows,
                       const FeatureMapOptions& options = {}, const Context& context = {});

/// A linear map of a row's kernel values against fixed rows.
struct KernelProjection {
  Kernel kernel = Kernel::rbf();
  /// With a precomputed kernel each holds one value: the column to read.
  Rows landmarks = {};
  /// A row for each output, and a column for each landmark.
  Rows directions = {};

  [[nodiscard]] Matrix transform(const Rows& rows, const Context& context = {}) const;
};

/// Features whose dot products approximate the kernel, from `components` random rows, or all if
/// there are fewer. The negative part of an indefinite kernel is dropped.
KernelProjection nystroem(const Kernel& kernel, const Rows& rows, std::size_t components,
                          std::uint64_t seed = 0, const Context& context = {});

/// What becomes of a negative eigenvalue: zero, or its absolute value.
enum class Repair { clip, flip };

/// Maps any row to its repaired kernel values against `rows`, for Kernel::precomputed().
/// Throws InputError for an asymmetric kernel, or if the matrix does not fit the memory budget.
KernelProjection repair_spectrum(const Kernel& kernel, const Rows& rows, Repair repair,
                                 const Context& context = {});

/// Feature j of x is amplitude · cos(frequencies[j]·x + phases[j]).
struct FourierFeatures {
  Rows frequencies = {};
  std::vector<double> phases = {};
  double amplitude = 0;

  [[nodiscard]] Matrix transform(const Rows& rows, const Context& context = {}) const;
};

/// Random features for rows of so many columns. Takes rbf, laplacian and matern, and their sums,
/// products, multiples, powers, normalised forms and column subsets.
FourierFeatures fourier_features(const Kernel& kernel, std::size_t columns, std::size_t components,
                                 std::uint64_t seed = 0, const Context& context = {});

}  // namespace gramian

#endif
