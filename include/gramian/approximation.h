#ifndef GRAMIAN_APPROXIMATION_H
#define GRAMIAN_APPROXIMATION_H

#include <cstddef>
#include <string_view>

namespace gramian {

/// Ways to train in a time that grows about as the number of rows does.
enum class ApproximateMethod {
  none,       ///< Solve the exact problem.
  automatic,  ///< Take whichever of the two below does better on validation rows.
  cells,      ///< Cut the rows into overlapping cells, and solve each cell exactly.
  low_rank    ///< Fit one model to all rows, whose centres are a few of them: the landmarks.
};

/// Whether to train approximately, and how. docs/guide/large.md is the manual.
struct Approximation {
  ApproximateMethod method = ApproximateMethod::none;
  /// The rows of a cell, or the number of landmarks. 0 takes the default, as `automatic` must.
  std::size_t size = 0;

  [[nodiscard]] bool is_wanted() const { return method != ApproximateMethod::none; }
};

/// "none", "auto", "cells" or "low_rank".
std::string_view name_of(ApproximateMethod method);

/// Reads the name of a method, which a size may follow, as in "cells:16000". Throws InputError.
Approximation parse_approximation(std::string_view text);

/// Throws InputError unless the size is in the method's range.
void validate(const Approximation& approximation);

}  // namespace gramian

#endif
