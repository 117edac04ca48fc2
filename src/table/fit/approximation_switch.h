#ifndef GRAMIAN_TABLE_FIT_APPROXIMATION_SWITCH_H
#define GRAMIAN_TABLE_FIT_APPROXIMATION_SWITCH_H

#include <optional>
#include <string>

#include "table/fit/fit_progress.h"
#include "table/fit/part_trainer.h"
#include "table/fit/recipe.h"

namespace gramian {

/// Decides whether a fit trains approximately. It decides once, so that the models that are scored
/// and the final one are trained alike.
class ApproximationSwitch {
 public:
  /// The deadline is that of the whole fit. The trainer must outlive this.
  ApproximationSwitch(const PartTrainer& trainer, Deadline deadline)
      : trainer_(trainer), deadline_(deadline), decided_(trainer.plan().request.approximate) {}

  /// If the request leaves it open, this times the recipe's machine on samples of a large part.
  Approximation decide(const Prepared& part, const Recipe& recipe, FitProgress& progress);

  /// Makes later fits take the method that this machine took. Requires a decision.
  Approximation follow(const Predictor& machine);

  /// Why the fit turned to an approximation by itself. Empty if it did not.
  [[nodiscard]] const std::string& reason() const { return reason_; }

 private:
  const PartTrainer& trainer_;
  Deadline deadline_;
  std::optional<Approximation> decided_;
  std::string reason_;
};

}  // namespace gramian

#endif
