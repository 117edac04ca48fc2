#ifndef GRAMIAN_TABLE_FIT_CONTEST_H
#define GRAMIAN_TABLE_FIT_CONTEST_H

#include "table/fit/approximation_switch.h"
#include "table/fit/fit_progress.h"
#include "table/fit/part_trainer.h"
#include "table/fit/recipe.h"

namespace gramian {

/// Chooses the machine and its parameters from these rows alone. Where the request leaves it open,
/// the learned kernel and the support vector machine compete on validation rows. `share` is how
/// much of the fit's remaining work this is.
Recipe choose_recipe(const PartTrainer& trainer, const Prepared& part, Deadline deadline,
                     ApproximationSwitch& approximation, FitProgress& progress, double share);

}  // namespace gramian

#endif
