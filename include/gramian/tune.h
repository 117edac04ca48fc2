#ifndef GRAMIAN_TUNE_H
#define GRAMIAN_TUNE_H

#include <cstddef>
#include <vector>

#include "gramian/context.h"
#include "gramian/data.h"
#include "gramian/model.h"
#include "gramian/options.h"

namespace gramian {

/// What to choose among. Every combination of the lists is scored. A list left empty is searched
/// from the data's own scale, if the formulation or a kernel has a use for it.
struct SearchSpace {
  /// Expressions. Where parsed text leaves a gamma out, it comes from `gamma`. Empty for the RBF
  /// kernel.
  std::vector<Kernel> kernels = {};
  std::vector<double> gamma = {};
  std::vector<double> c = {};
  std::vector<double> epsilon = {};
  std::vector<double> nu = {};
  int folds = 5;  ///< Random, and stratified for a classifier.
};

/// One candidate, cross-validated.
struct Trial {
  Options options = {};    ///< Ready for train().
  std::size_t kernel = 0;  ///< Its place in SearchSpace::kernels.
  double gamma = 0;        ///< 0 if the kernel left none out.
  /// Accuracy or R² on each fold, and their mean. NaN if the candidate has no model.
  std::vector<double> fold_scores = {};
  double score = 0;
  /// The rows it was scored with: fewer than all if it was dropped early.
  std::size_t rows = 0;
};

struct Tuning {
  std::vector<Trial> trials = {};
  std::size_t best = 0;
  std::vector<Warning> warnings = {};
};

/// Searches for a classifier or a regression. All that the space does not vary is as in `options`,
/// whose own kernel is not used. If every list is given, the best is the first with the top score;
/// otherwise it is the simplest of those that nearly tie. Throws InputError if none has a model.
Tuning tune(const Dataset& data, const Options& options, const SearchSpace& space = {},
            const Context& context = {});

}  // namespace gramian

#endif
