#ifndef GRAMIAN_LEARN_APPROXIMATE_PROBLEM_H
#define GRAMIAN_LEARN_APPROXIMATE_PROBLEM_H

#include <cstddef>
#include <vector>

#include "gramian/logistic.h"
#include "gramian/ridge.h"

namespace gramian {

/// What an approximate fit is to learn, in the same terms for every machine.
///
/// Its rows come as a Dataset, which has target_columns() targets for each row, one row after the
/// other.
struct ApproximateProblem {
  static ApproximateProblem of(const Options& options);
  static ApproximateProblem of(const LogisticOptions& options);
  static ApproximateProblem of(const RidgeOptions& options, std::size_t targets);

  MachineKind machine = MachineKind::svm;
  /// Logistic regression has the formulation c_svc here, and ridge regression has epsilon_svr.
  Options options = {};
  std::vector<double> alpha = {};  ///< For ridge regression: one for each target.

  // The members below are set once the rows have been counted.
  std::vector<double> classes = {};  ///< Those that have weight, rising.
  /// For ridge regression: the root mean square of each target, or 1 in place of 0.
  std::vector<double> target_scales = {};

  [[nodiscard]] bool classifies() const { return is_classifier(options.formulation); }
  [[nodiscard]] bool is_one_class() const { return options.formulation == Formulation::one_class; }
  [[nodiscard]] std::size_t target_columns() const;
  /// How many functions the model has. A support vector classifier has one for each class pair.
  [[nodiscard]] std::size_t model_functions() const;
  /// The place of a label in `classes`, or their number if it is not there.
  [[nodiscard]] std::size_t place_of(double label) const;
};

/// A model has a function for each pair of classes, in each cell or on every landmark.
constexpr std::size_t most_approximate_classes = 256;

}  // namespace gramian

#endif
