#ifndef GRAMIAN_LEARN_LEARNER_H
#define GRAMIAN_LEARN_LEARNER_H

#include <cstddef>
#include <functional>
#include <limits>
#include <string_view>

#include "gramian/front/search.h"
#include "learn/training_set.h"
#include "model/predictor.h"
#include "solver/solver.h"

namespace gramian {

/// What a search can choose, from the outermost loop of a grid to the innermost.
enum Parameter : std::size_t { gamma_axis, epsilon_axis, nu_axis, c_axis, axis_count };

struct LearnerTraits {
  std::string_view name;
  bool fits_numbers = true;
  /// A table with more rows is refused, since the fit would take minutes.
  std::size_t most_rows = std::numeric_limits<std::size_t>::max();
  /// A larger table is tuned on a sample of this size.
  std::size_t most_tuning_rows = std::numeric_limits<std::size_t>::max();
  /// Whether it can be trained approximately.
  bool approximates = true;
};

/// Trains on one split's training rows, and predicts its test rows. It is called with options that
/// differ only in a rising C, so it may start each fit from the last. It throws InputError if there
/// is no model.
using SplitFitter = std::function<HeldOut(const Options&)>;

/// A kind of machine. Folds, scores, calibration and the search know machines only through this.
///
/// Every learner reads the kernel and the seed from Options, and C if it uses one. The formulation
/// tells it whether the targets are classes or numbers.
class Learner {
 public:
  [[nodiscard]] virtual LearnerTraits traits() const = 0;

  /// Whether epsilon, nu or C has an effect on the fit.
  [[nodiscard]] virtual bool uses(Parameter parameter, Formulation formulation) const = 0;

  /// Throws InputError where no right model exists.
  [[nodiscard]] virtual Predictor fit(const Dataset& data, const Options& options,
                                      const Context& context) const = 0;

  /// By default, each call is a fit() to a copy of the training rows, on one thread. A learner that
  /// can share the set's Gram matrix, or start warm, overrides this.
  [[nodiscard]] virtual SplitFitter split_fitter(const TrainingSet& set, Split split,
                                                 const Options& options, Rigour rigour,
                                                 const Runtime& runtime) const;

  /// How many split fitters may work at once, when there are so many `fits` to do.
  [[nodiscard]] virtual std::size_t folds_at_once(const TrainingSet& set, const Options& options,
                                                  std::size_t fits, const Runtime& runtime) const;

 protected:
  ~Learner() = default;  ///< Learners are constants, which are never deleted.
};

const Learner& learner_of(MachineKind machine);

// Each is defined in its machine's folder.
const Learner& svm_learner();
const Learner& perceptron_learner();
const Learner& ridge_learner();
const Learner& logistic_learner();

/// The bytes that a split fitter may take, where the learner leaves folds_at_once() as it is. The
/// number of threads has no say in this, and for a small set neither has the caller's budget.
std::size_t fold_budget(const TrainingSet& set, const Runtime& runtime);

/// The distinct targets, rising, if the options ask for a classifier; otherwise none.
std::vector<double> classes_to_learn(const Dataset& data, const Options& options);

}  // namespace gramian

#endif
