#ifndef GRAMIAN_TABLE_FIT_RECIPE_H
#define GRAMIAN_TABLE_FIT_RECIPE_H

#include <string>
#include <vector>

#include "table/fit/encoded_problem.h"

namespace gramian {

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
