#ifndef GRAMIAN_LEARN_SVM_TRAINER_H
#define GRAMIAN_LEARN_SVM_TRAINER_H

#include <functional>
#include <span>

#include "learn/svm/assembly.h"
#include "learn/svm/formulations.h"
#include "learn/training_set.h"

namespace gramian {

/// Stands in for fit_subproblem(), and for the count of problems in the progress. It is called from
/// several threads at once, each with another decision function.
using SubproblemFitter = std::function<SubproblemFit(std::size_t function, const Subproblem&)>;

/// Lets a caller take part in the fit of each decision function. Either function may be empty.
/// They are called from several threads at once.
struct FitHooks {
  /// Where to start. The pair's classes are numbered as in the training set.
  std::function<Restart(ClassPair, const Subproblem&)> start = {};
  std::function<void(const Subproblem&, const SubproblemFit&)> observe = {};
};

/// Trains on some of the set's counted rows. A classifier has the classes found among them. The
/// result has the support vectors' indices, but no copy of them. `fitter` may be empty.
ModelData fit_svm(const TrainingSet& set, std::span<const Index> rows, const Options& options,
                  const SubproblemFitter& fitter, const Runtime& runtime,
                  const FitHooks& hooks = {});

/// The work of fit_svm() on the `chosen` functions, which come largest first. The others are empty.
std::vector<FittedFunction> fit_functions(const TrainingSet& set, const SvmLayout& layout,
                                          std::span<const Index> chosen, const Options& options,
                                          const Runtime& runtime);

}  // namespace gramian

#endif
