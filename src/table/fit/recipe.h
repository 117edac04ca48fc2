#ifndef GRAMIAN_TABLE_FIT_RECIPE_H
#define GRAMIAN_TABLE_FIT_RECIPE_H

#include <cstddef>
#include <string>
#include <vector>

#include "table/fit/encoded_problem.h"

namespace gramian {

/// On so few rows, or on the part that is not held out, `automatic` may train a support vector
/// machine as one cell. That takes as long as the exact fit, and later fits would not follow it.
/// So a fit names its method for so few rows.
constexpr std::size_t most_rows_to_name_method = 40000;

/// What to train, on any rows.
struct Recipe {
  bool is_learned = false;
  Choice tuned = {};  ///< For the learned kernel, the search of the machine that it beat.
  Approximation approximation = {};
  MachineChoice choice = {};
  std::vector<std::string> cuts = {};  ///< What the deadline cut short, for the user.
  /// The contest's validation rows, and what the winner predicted for them.
  std::vector<Index> validation_rows = {};
  std::vector<double> validation_values = {};
};

}  // namespace gramian

#endif
