#ifndef GRAMIAN_MODEL_H
#define GRAMIAN_MODEL_H

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gramian/context.h"
#include "gramian/data.h"
#include "gramian/expansion.h"
#include "gramian/kernel.h"
#include "gramian/options.h"

namespace gramian {

/// Something the user should know about a result.
struct Warning {
  enum class Kind {
    convergence,  ///< The solver stopped short of the tolerance.
    data,         ///< The data or the options are probably not what was meant.
    probability   ///< The probabilities are missing or not to be trusted.
  };
  Kind kind = Kind::data;
  std::string message = {};
};

/// How one quadratic problem was solved: a class pair's, or the only one. An approximate fit solves
/// no such problem, so its gap is infinite, and it gives only its steps and whether they converged.
struct FitReport {
  std::int64_t iterations = 0;  ///< SMO steps.
  double objective = 0;         ///< The dual objective, with LIBSVM's sign and scale.
  double kkt_gap = 0;           ///< A proved upper bound on the KKT gap.
  bool converged = true;
  std::size_t support_vectors = 0;
  std::size_t bounded_support_vectors = 0;
  /// The parameter that gives this solution in the twin formulation: ν for C-SVC and ε-SVR,
  /// C for ν-SVC, ε for ν-SVR.
  double equivalent_parameter = 0;
};

/// The content of a model, laid out as in LIBSVM.
///
/// A classifier of k classes has one decision function for each pair (0,1), (0,2), ... (k-2,k-1),
/// positive for the pair's first class. The other formulations have one, and no classes.
struct ModelData {
  Formulation formulation = Formulation::c_svc;
  Kernel kernel = Kernel::rbf();
  std::vector<double> classes = {};
  /// Grouped by class. With a precomputed kernel each holds one value: the column to read.
  Rows support_vectors = {};
  std::vector<std::size_t> support_counts = {};  ///< For each class.
  /// The training row of each support vector. Empty if the model came from a LIBSVM file.
  std::vector<Index> support_indices = {};
  /// k-1 rows (one without classes) and a column for each support vector. That of a vector of class
  /// i against class j is in row j if j < i, and otherwise in row j-1.
  Matrix coefficients = {};
  /// For each decision function: f(x) = Σ coefficient · K(support vector, x) - rho.
  std::vector<double> rho = {};
  /// Platt's sigmoid for each class pair. For regression, the residuals' Laplace scale is in a.
  std::vector<double> probability_a = {};
  std::vector<double> probability_b = {};
  std::vector<double> density_marks = {};  ///< Ten quantiles, for one-class probabilities.
  /// The solver's tolerance. A decision value is computed to within half of it.
  double tolerance = 1e-3;
  std::vector<FitReport> reports = {};  ///< For each decision function, where known.
  std::vector<Warning> warnings = {};   ///< Raised by training.
  /// Only in a model whose class pairs do not each have their own support vectors, such as an
  /// approximate one. The decision functions are then these, less rho. The classes rise,
  /// `support_vectors` holds the centres, and there are no counts, indices or coefficients.
  std::optional<Expansion> functions = {};
};

/// What Model::evaluate is to give besides the labels.
struct Outputs {
  bool decision_values = false;
  bool probabilities = false;
};

struct Predictions {
  /// The class with the most votes, the regression value, or +1 for an inlier and -1 otherwise.
  std::vector<double> labels = {};
  Matrix decision_values = {};  ///< A column for each decision function.
  Matrix probabilities = {};    ///< A column for each class; for one-class, inlier and outlier.
  /// With probabilities: the most probable class, which now and then is not the one voted for.
  std::vector<double> most_probable = {};
};

/// A trained machine: immutable, cheap to copy, and safe to use from several threads.
class Model {
 public:
  /// Throws InputError unless the parts are finite and agree in size.
  explicit Model(ModelData data);

  [[nodiscard]] const ModelData& data() const { return *data_; }

  /// The decision functions, which this evaluates in double precision.
  [[nodiscard]] const Expansion& expansion() const { return expansion_; }

  /// The same functions, with the order and the signs that they have when the labels rise. Tied
  /// votes may then fall differently.
  [[nodiscard]] Model with_sorted_classes() const;

  /// Whether evaluate() can give probabilities. Never so for regression.
  [[nodiscard]] bool has_probabilities() const;

  /// Dense rows must be as wide as the dense rows of training. Where either side is sparse, absent
  /// columns are zero. A row's result does not depend on the rows that come with it.
  [[nodiscard]] Predictions evaluate(const Rows& rows, Outputs outputs,
                                     const Context& context = {}) const;

  /// The labels of evaluate().
  [[nodiscard]] std::vector<double> predict(const Rows& rows, const Context& context = {}) const;

 private:
  std::shared_ptr<const ModelData> data_;
  Expansion expansion_;
};

/// Turns a classifier's decision values into a score for each class, as scikit-learn does. A score
/// is the class's votes, plus less than a third of a vote that grows with its summed values.
Matrix one_against_rest(const Matrix& decision_values, std::size_t classes);

}  // namespace gramian

#endif
