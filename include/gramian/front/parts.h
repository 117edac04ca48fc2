#ifndef GRAMIAN_FRONT_PARTS_H
#define GRAMIAN_FRONT_PARTS_H

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "gramian/kernel.h"

namespace gramian {

// Kernels and rows, taken apart for a language that has objects of its own for them.

/// Builds any operation that Kernel::name() can give, but for a function. Throws InputError.
Kernel make_kernel(std::string_view name, const std::map<std::string, double>& parameters,
                   std::vector<Kernel> operands, std::vector<Column> columns,
                   std::vector<double> weights = {});

/// What the outermost operation of a kernel holds, besides its operands.
struct KernelPart {
  using Value = std::variant<std::monostate, bool, int, double>;  ///< Empty if it was left out.

  std::vector<std::pair<std::string_view, Value>> parameters;
  std::vector<Column> columns;
  std::string function_name;
};

KernelPart outermost_part(const Kernel& kernel);

/// Whether Kernel::with_defaults() would give some part of it a gamma.
bool leaves_gamma_out(const Kernel& kernel);

/// Views of what Rows holds. The values are doubles or floats; only sparse rows have the rest.
struct StoredValues {
  std::span<const double> doubles;
  std::span<const float> floats;
  std::span<const std::int64_t> offsets;
  std::span<const Index> indices;

  [[nodiscard]] std::size_t size() const { return doubles.size() + floats.size(); }
};

StoredValues stored_values(const Rows& rows);

/// The same view, whose values the caller promises not to change. Training then need not read a
/// precomputed matrix again to check it.
Rows as_unchanging(const Rows& rows);  // NOLINT(readability-redundant-declaration)

/// The mean and the variance of all entries, the absent ones too.
std::pair<double, double> entry_moments(const Rows& rows);

/// What scikit-learn's gamma="scale" means for so many columns, whose entries have this variance.
/// Throws InputError if the variance has overflowed.
double scale_gamma(std::size_t columns, double variance);

}  // namespace gramian

#endif
