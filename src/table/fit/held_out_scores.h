#ifndef GRAMIAN_TABLE_FIT_HELD_OUT_SCORES_H
#define GRAMIAN_TABLE_FIT_HELD_OUT_SCORES_H

#include <span>
#include <vector>

#include "table/fit/calibration_folds.h"
#include "table/fit/part_trainer.h"

namespace gramian {

/// Gathers what a model and the baselines make of rows that they were not trained on.
class HeldOutScores {
 public:
  explicit HeldOutScores(const PartTrainer& trainer) : trainer_(trainer) {}

  /// `model` must have learnt only from the part, and `rows` must not be in it. Gives the
  /// model's predictions for them.
  TablePredictions add(const Prepared& part, const TableModelData& model,
                       std::span<const Index> rows, const Context& context);
  /// For the same part and rows. Says whether there was time for it.
  bool add_linear(const Prepared& part, std::span<const Index> rows, Deadline deadline,
                  const Context& context);

  /// Sets the fit's held-out scores and baselines, and warns of a model that is of no use. The
  /// calibration of the fit's model gives the held-out rows their intervals or sets.
  void write(TableFit& fit, const CalibrationFolds& calibration, const Context& context) const;

 private:
  void warn_if_useless(std::vector<Warning>& warnings) const;

  const PartTrainer& trainer_;
  std::vector<HeldOutFold> folds_;
  std::vector<Index> rows_;
  TablePredictions model_;
  std::vector<double> linear_;
  /// The commonest class or the mean, as the first score would have it.
  std::vector<double> usual_;
  /// The best constant by the metric and the weights that choices were made with.
  TablePredictions constant_;
};

}  // namespace gramian

#endif
