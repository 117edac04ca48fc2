#include "compress/student.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "compress/teacher.h"
#include "data/arrays.h"
#include "data/row_storage.h"
#include "evaluate/calibration.h"
#include "kernel/kernel_node.h"
#include "model/combinations.h"
#include "model/evaluator.h"
#include "model/logistic_model.h"

namespace gramian {
namespace {

Expansion scaled_functions(const Expansion& functions, double factor) {
  std::vector<Combination> combinations(functions.offsets().size());
  for (std::size_t f = 0; f < combinations.size(); ++f) combinations[f].factors = {{f, factor}};
  return combine_functions(functions, combinations);
}

/// The factor on the scores whose softmax is nearest to `wanted`, in cross-entropy. The slope of
/// that loss rises with the factor, so its zero is found by bisection.
double softmax_factor(const Matrix& scores, const Matrix& wanted) {
  double low = -5;
  double high = 5;
  for (int halving = 0; halving < 14; ++halving) {
    const double middle = std::midpoint(low, high);
    Matrix scaled = scores;
    for (double& score : scaled.values) score *= std::exp(middle);
    const Matrix found = logistic_probabilities(scaled);
    // The first of two classes has no score of its own.
    const std::size_t first = found.columns - scores.columns;
    double slope = 0;
    for (std::size_t row = 0; row < scores.rows; ++row) {
      for (std::size_t c = first; c < found.columns; ++c)
        slope += (found(row, c) - wanted(row, c)) * scores(row, c - first);
    }
    (slope < 0 ? low : high) = middle;
  }
  return std::exp(std::midpoint(low, high));
}

/// Each row counts for both classes, with the probabilities that are wanted.
Sigmoid sigmoid_for(const Matrix& scores, const Matrix& wanted) {
  // Platt's fit draws its targets toward a half, since labels are noisy. These targets are not.
  constexpr double evidence = 1e4;
  std::vector<double> decisions, signs, weights;
  for (std::size_t row = 0; row < scores.rows; ++row) {
    for (const std::size_t side : {0, 1}) {
      decisions.push_back(-scores.values[row]);
      signs.push_back(side == 0 ? 1 : -1);
      weights.push_back(evidence * wanted(row, side));
    }
  }
  return fit_sigmoid(decisions, signs, weights);
}

/// The same support vector machine on other functions, which have the same scale.
Model with_functions(const ModelData& from, const Expansion& functions) {
  ModelData model = model_of_functions(from.formulation, from.classes, functions);
  model.probability_a = from.probability_a;
  model.probability_b = from.probability_b;
  model.density_marks = from.density_marks;
  model.tolerance = from.tolerance;
  return Model(std::move(model));
}

Predictor with_functions(Predictor machine, const Expansion& functions) {
  machine.warnings.clear();
  if (const auto* svm = std::get_if<Model>(&machine.model)) {
    machine.model = with_functions(svm->data(), functions);
  } else if (machine.fits_probabilities()) {
    machine.model = LogisticModel{functions, machine.classes, 0, HUGE_VAL};
  } else {
    machine.model = RidgeModel{functions};
  }
  return machine;
}

/// Moves a detector's boundary as little as it takes to flag as many of the rows as the teacher
/// does. Many rows lie close to that boundary, so a small error would change their number greatly.
Expansion flagging_as_many(const Expansion& functions, const Expansion& teacher, const Rows& rows,
                           const Context& context) {
  const auto flagged = static_cast<std::size_t>(std::ranges::count_if(
      teacher(rows, context).values, [](double value) { return value <= 0; }));
  std::vector<double> values = functions(rows, context).values;
  std::ranges::sort(values);
  const double last_flagged = flagged == 0 ? -HUGE_VAL : values[flagged - 1];
  const double first_passed = flagged == values.size() ? HUGE_VAL : values[flagged];
  if (last_flagged <= 0 && first_passed > 0) return functions;
  // Far rows must still be flagged, so the boundary stays well above their value.
  const double far = functions.offsets()[0];
  const double boundary = last_flagged > 0 ? last_flagged : first_passed;
  const double margin = 1e-6 * std::abs(far) * (last_flagged > 0 ? 1 : -1);
  return shift_functions(functions,
                         std::vector{-std::max(boundary + margin, std::min(far / 2, 0.0))});
}

}  // namespace

Predictor student_machine(const Expansion& functions, double factor, const Predictor& teacher,
                          const Rows& rows, const Runtime& runtime) {
  const Context& context = runtime.context();
  if (is_one_class(teacher))
    return with_functions(teacher, flagging_as_many(functions, teacher.expansion(), rows, context));
  Predictor student = {RidgeModel{scaled_functions(functions, 1 / factor)}, teacher.classes};
  if (!is_classifier(teacher) || !gives_probabilities(teacher)) return student;
  const Matrix wanted = teacher.evaluate(rows, {.probabilities = true}, context).probabilities;
  if (teacher.classes.size() == 2 && !teacher.fits_probabilities()) {
    student.sigmoids = {sigmoid_for(student.expansion()(rows, context), wanted)};
  } else {
    const double sharpness = softmax_factor(functions(rows, context), wanted);
    student.model =
        LogisticModel{scaled_functions(functions, sharpness), teacher.classes, 0, HUGE_VAL};
  }
  return student;
}

std::optional<Predictor> on_weight_vectors(const Predictor& machine) {
  const KernelSums& sums = machine.expansion().evaluator().sums();
  if (sums.kernel.node().op != KernelOp::linear || sums.cells) return {};
  const std::size_t functions = sums.offsets.size();
  std::vector<std::map<Index, double>> weights(functions);
  for (const auto& [function, first, coefficients] : sums.runs) {
    std::map<Index, double>& own = weights[function];
    for (std::size_t k = 0; k < coefficients.size(); ++k) {
      for (const Rows::Entry entry : sums.centres.entries(first + k))
        own[entry.column] += coefficients[k] * entry.value;
    }
  }
  std::vector<std::int64_t> starts = {0};
  std::vector<Index> columns;
  std::vector<double> values;
  Matrix identity = zeros(functions, functions);
  for (std::size_t f = 0; f < functions; ++f) {
    for (const auto& [column, value] : weights[f]) {
      columns.push_back(column);
      values.push_back(value);
    }
    starts.push_back(std::ssize(values));
    identity(f, f) = 1;
  }
  const std::size_t width = sums.centres.columns();
  Rows vectors = Rows::sparse(std::move(starts), std::move(columns), std::move(values), width);
  if (!sums.centres.is_sparse()) vectors = Rows::dense(as_matrix(vectors).values, width);
  return with_functions(machine, {sums.kernel, vectors, std::move(identity), sums.offsets});
}

}  // namespace gramian
