#ifndef GRAMIAN_TABLE_FIT_CALIBRATION_FOLDS_H
#define GRAMIAN_TABLE_FIT_CALIBRATION_FOLDS_H

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "table/fit/contest.h"

namespace gramian {

/// Gathers the out-of-fold predictions that calibrate a classifier or a regression.
class CalibrationFolds {
 public:
  explicit CalibrationFolds(const PartTrainer& trainer) : trainer_(trainer) {}

  /// Takes what a model of this recipe predicted for the test rows of the split with this number.
  /// It replaces what that split had.
  void add(std::size_t split, const Recipe& recipe, std::vector<Index> rows,
           TablePredictions predicted);

  /// Fits the final recipe to further splits until there are enough rows, and again to those whose
  /// model was of the other kind. Says whether there was time for it.
  bool complete(const std::vector<Split>& splits, const Recipe& recipe, Deadline deadline,
                const Context& context);

  /// Nothing if no row was held out.
  [[nodiscard]] std::optional<TableCalibration> calibrate(const TableModelData& model,
                                                          const Context& context) const;

  /// The predictions that calibrate, for these rows. Requires rows that were given to add().
  [[nodiscard]] TablePredictions predictions_for(std::span<const Index> wanted) const;

 private:
  struct Fold {
    Recipe recipe;
    std::vector<Index> rows;
    TablePredictions predicted;
  };

  [[nodiscard]] std::vector<Index> rows() const;
  [[nodiscard]] TablePredictions predictions() const;
  [[nodiscard]] bool has_enough(const Recipe& recipe) const;

  const PartTrainer& trainer_;
  std::map<std::size_t, Fold> folds_;
};

}  // namespace gramian

#endif
