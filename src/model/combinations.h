// New expansions that are made from the functions of another. Each keeps that one's cells, and its
// record of how it was approximated.

#ifndef GRAMIAN_MODEL_COMBINATIONS_H
#define GRAMIAN_MODEL_COMBINATIONS_H

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "gramian/expansion.h"

namespace gramian {

/// Some of an expansion's functions, each times a factor, and a constant.
struct Combination {
  std::vector<std::pair<std::size_t, double>> factors = {};
  double constant = 0;
};

/// A function for each combination, on the same centres.
Expansion combine_functions(const Expansion& functions, std::span<const Combination> combinations);

/// Adds a constant to each function. The coefficients are shared, not copied.
Expansion shift_functions(const Expansion& functions, std::span<const double> constants);

/// Functions without centres. `like` gives the form and the width of the rows that they take.
Expansion constant_functions(const Kernel& kernel, const Rows& like, std::vector<double> values);

/// The same functions, marked as the result of a low-rank fit.
Expansion as_low_rank(const Expansion& functions);

}  // namespace gramian

#endif
