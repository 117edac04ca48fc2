#ifndef GRAMIAN_TABLE_FIT_CONTEST_H
#define GRAMIAN_TABLE_FIT_CONTEST_H

#include <string>
#include <vector>

#include "table/fit/fit_progress.h"
#include "table/fit/part_trainer.h"

namespace gramian {

/// What to train, on any rows.
struct Recipe {
  bool is_learned = false;
  Choice tuned = {};  ///< For the learned kernel, the search of the machine that it beat.
  MachineChoice choice = {};
  std::vector<std::string> cuts = {};  ///< What the deadline cut short, for the user.
  /// The contest's validation rows, and what the winner predicted for them.
  std::vector<Index> validation_rows = {};
  std::vector<double> validation_values = {};
};

/// Chooses the machine and its parameters from these rows alone. Where the request leaves it open,
/// the learned kernel and the support vector machine compete on validation rows. `share` is how
/// much of the fit's remaining work this is.
Recipe choose_recipe(const PartTrainer& trainer, const Prepared& part, Deadline deadline,
                     FitProgress& progress, double share);

}  // namespace gramian

#endif
