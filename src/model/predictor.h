#ifndef GRAMIAN_MODEL_PREDICTOR_H
#define GRAMIAN_MODEL_PREDICTOR_H

#include <span>
#include <variant>
#include <vector>

#include "gramian/logistic.h"
#include "gramian/perceptron.h"
#include "gramian/ridge.h"
#include "model/model_shape.h"

namespace gramian {

/// The probability 1 / (1 + exp(a · decision + b)).
struct Sigmoid {
  double a = 0;
  double b = 0;
};

/// In the order of MachineKind.
using AnyModel = std::variant<Model, PerceptronModel, RidgeModel, LogisticModel>;

/// A fitted machine of any kind: an expansion, and the rule that turns its values into answers.
///
/// Code above this type asks it for answers and never evaluates an expansion itself.
struct Predictor {
  AnyModel model;
  std::vector<double> classes = {};  ///< Empty unless it classifies.
  /// One for each class pair, once it is calibrated. A support vector classifier holds its own,
  /// and logistic regression needs none.
  std::vector<Sigmoid> sigmoids = {};
  std::vector<Warning> warnings = {};  ///< Raised by training.

  [[nodiscard]] MachineKind kind() const { return static_cast<MachineKind>(model.index()); }
  /// Whether its probabilities come from the fit itself. They then need no calibration, and always
  /// agree with its decisions.
  [[nodiscard]] bool fits_probabilities() const { return kind() == MachineKind::logistic; }
  [[nodiscard]] const Kernel& kernel() const { return expansion().kernel(); }
  [[nodiscard]] const Rows& centres() const { return expansion().centres(); }

  /// As Model::evaluate(), but that other machines have a decision value for each class, or for two
  /// classes one that is positive for the second.
  [[nodiscard]] Predictions evaluate(const Rows& rows, Outputs outputs,
                                     const Context& context) const;

  /// Given one row's decision values, the one that is positive for the first class of a pair.
  [[nodiscard]] double pair_decision(std::span<const double> decisions, ClassPair pair) const;

  /// Makes it give probabilities, by a sigmoid on the decision value of each class pair.
  void set_sigmoids(std::vector<Sigmoid> by_pair);

  /// For explanations, which take the functions apart.
  [[nodiscard]] const Expansion& expansion() const;
};

/// The lead that favour_decided() gives. It is large enough to survive printing with three
/// decimals.
constexpr double least_lead = 0.002;

/// Makes each row's decided class its most probable, by moving as little probability to it as that
/// takes. Sigmoids know less than the machine about rare classes and small tables, so letting them
/// overrule it would lose accuracy.
void favour_decided(std::span<const double> decided, Matrix& probabilities);

}  // namespace gramian

#endif
