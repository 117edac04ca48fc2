#ifndef GRAMIAN_LEARN_SVM_FIT_HOOKS_H
#define GRAMIAN_LEARN_SVM_FIT_HOOKS_H

#include <functional>

#include "learn/svm/formulations.h"
#include "learn/training_set.h"
#include "model/model_shape.h"

namespace gramian {

/// Lets a caller take part in the fit of each decision function. Either function may be empty.
/// They are called from several threads at once.
struct FitHooks {
  /// Where to start. The pair's classes are numbered as in the training set.
  std::function<Restart(ClassPair, const Subproblem&)> start = {};
  std::function<void(const Subproblem&, const SubproblemFit&)> observe = {};
};

/// fit_svm() on all of the set's counted rows.
ModelData fit_svm_with(const FitHooks& hooks, const TrainingSet& set, const Options& options,
                       const Runtime& runtime);

}  // namespace gramian

#endif
