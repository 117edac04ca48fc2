#ifndef GRAMIAN_TRAIN_H
#define GRAMIAN_TRAIN_H

#include <cstddef>
#include <vector>

#include "gramian/context.h"
#include "gramian/data.h"
#include "gramian/model.h"
#include "gramian/options.h"

namespace gramian {

/// Trains a support vector machine. Throws InputError where no right model exists; anything
/// doubtful about the model it returns is in ModelData::warnings.
Model train(const Dataset& data, const Options& options, const Context& context = {});

struct CrossValidation {
  /// For each row, the prediction of the model that did not train on it. With
  /// Options::probability a classifier predicts its most probable class.
  std::vector<double> predictions = {};
  /// The fits of all folds, one fold after another, with the rho of each.
  std::vector<FitReport> reports = {};
  std::vector<double> rho = {};
  std::vector<std::size_t> reports_per_fold = {};
  std::vector<std::size_t> support_vectors_per_fold = {};
  std::vector<Warning> warnings = {};
};

/// Cross-validates on random folds, stratified for a classifier. Requires folds >= 2; more folds
/// than rows means leave-one-out, with a warning.
CrossValidation cross_validate(const Dataset& data, const Options& options, int folds,
                               const Context& context = {});

}  // namespace gramian

#endif
