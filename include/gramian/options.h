#ifndef GRAMIAN_OPTIONS_H
#define GRAMIAN_OPTIONS_H

#include <cstdint>
#include <map>
#include <string>

#include "gramian/approximation.h"
#include "gramian/kernel.h"

namespace gramian {

/// The problem to solve. The values are those of svm-train's -s.
enum class Formulation { c_svc, nu_svc, one_class, epsilon_svr, nu_svr };

constexpr bool is_classifier(Formulation kind) {
  return kind == Formulation::c_svc || kind == Formulation::nu_svc;
}
constexpr bool is_regression(Formulation kind) {
  return kind == Formulation::epsilon_svr || kind == Formulation::nu_svr;
}

/// The machines that can be tuned, and fitted to a table.
enum class MachineKind { svm, perceptron, ridge, logistic };

/// The order of a classifier's classes, which fixes its signs and breaks its tied votes.
enum class ClassOrder {
  /// As LIBSVM: by first appearance, except that +1 precedes -1 when there is no other class.
  first_seen,
  /// As scikit-learn: by rising label.
  sorted
};

/// What to train. A formulation ignores the options it has no use for.
struct Options {
  Formulation formulation = Formulation::c_svc;
  Kernel kernel = Kernel::rbf();
  double c = 1;             ///< The cost of an error in C-SVC (infinite: a hard margin) and SVR.
  double nu = 0.5;          ///< In (0, 1]: ν-SVC, one-class and ν-SVR.
  double epsilon = 0.1;     ///< Half the width of ε-SVR's tube.
  double tolerance = 1e-3;  ///< The KKT gap at which the solver stops.
  /// From label to a factor on the weights of that class's rows.
  std::map<double, double> class_weights = {};
  ClassOrder class_order = ClassOrder::first_seen;
  bool probability = false;  ///< Also fit a probability model.
  bool shrinking = true;     ///< Set settled rows aside for a while. Affects speed only.
  /// The most SMO steps for each class pair; negative for no limit.
  std::int64_t max_iterations = -1;
  std::uint64_t seed = 0;  ///< Draws the folds of cross-validation and of probability models.
  /// From label to what warnings call that class. Any other class is called by its label.
  std::map<double, std::string> class_names = {};
  /// The classes of an approximate model always rise, whatever `class_order` says.
  Approximation approximate = {};
};

/// Throws InputError, naming the option, unless the options in use are in range.
void validate(const Options& options);

}  // namespace gramian

#endif
