#include "gramian/model.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "data/arrays.h"
#include "gramian/error.h"
#include "model/combinations.h"
#include "model/evaluator.h"
#include "model/many_classes.h"
#include "model/model_shape.h"
#include "model/probabilities.h"
#include "model/votes.h"

namespace gramian {
namespace {

/// A class pair has one run of coefficients for each of its classes.
KernelSums sums_of(const ModelData& model, std::vector<double> offsets) {
  const std::span<const double> all = model.coefficients.values;
  if (!is_classifier(model.formulation)) {
    return full_sums(model.kernel, model.support_vectors, all, std::move(offsets));
  }
  const auto& counts = model.support_counts;
  const std::vector<std::size_t> starts = class_starts(model);
  KernelSums sums = {model.kernel, model.support_vectors, {}, std::move(offsets)};
  std::size_t function = 0;
  const auto add_run = [&](std::size_t owner, std::size_t row) {
    const std::size_t first = row * model.coefficients.columns + starts[owner];
    sums.runs.push_back({function, starts[owner], all.subspan(first, counts[owner])});
  };
  sums.runs.reserve(2 * model.rho.size());
  for (std::size_t first = 0; first < counts.size(); ++first) {
    for (std::size_t second = first + 1; second < counts.size(); ++second, ++function) {
      add_run(first, second - 1);
      add_run(second, first);
    }
  }
  return sums;
}

/// Checks the model, and gives its decision functions.
Expansion decision_functions(const std::shared_ptr<const ModelData>& model) {
  check_shape(*model);
  std::vector<double> offsets(model->rho.size());
  std::ranges::transform(model->rho, offsets.begin(), std::negate());
  if (model->functions) return shift_functions(*model->functions, offsets);
  return {sums_of(*model, std::move(offsets)), model};
}

/// A label must be that of the exact decision values. Values that the caller sees must also be
/// within half the tolerance. Decision values must have the right signs, since callers count them.
Accuracy accuracy_for(const ModelData& model, Outputs outputs) {
  const bool regression = is_regression(model.formulation);
  const bool classifier = is_classifier(model.formulation);
  const bool shows_values = regression || outputs.decision_values || outputs.probabilities;
  const double allowed = model.tolerance / 2;
  const std::size_t sides = classifier ? model.classes.size() : 2;
  // Most rows have decision values of about this size or more. One of many pairs seldom decides.
  const double usual_size = !classifier ? std::abs(model.rho[0]) / 32 : sides == 2 ? 1.5 : 6;
  return {shows_values ? 0.8 * allowed : usual_size,
          [=](std::span<const double> values, std::span<const double> errors) {
            const auto small = [allowed](double error) { return error <= allowed; };
            if (shows_values && !std::ranges::all_of(errors, small)) return false;
            if (regression) return true;
            return outputs.decision_values ? are_signs_certain(values, errors)
                                           : is_vote_certain(values, errors, sides);
          }};
}

double label_of(const ModelData& model, std::span<const double> decisions) {
  if (is_regression(model.formulation)) return decisions[0];
  if (!is_classifier(model.formulation)) return decisions[0] > 0 ? 1 : -1;
  return model.classes[most_voted(decisions, model.classes.size())];
}

void add_probabilities(const ModelData& model, std::span<const double> decisions, std::size_t row,
                       Predictions& result) {
  const std::span<double> out(&result.probabilities(row, 0), result.probabilities.columns);
  write_probabilities(model, decisions, out);
  // One-class probabilities are a coarse scale of ten steps, which cannot overrule the label.
  result.most_probable[row] =
      is_classifier(model.formulation)
          ? model.classes[std::max_element(out.begin(), out.end()) - out.begin()]
          : result.labels[row];
}

Predictions room_for(const ModelData& model, std::size_t rows, Outputs outputs) {
  Predictions result = {std::vector<double>(rows)};
  if (outputs.decision_values) result.decision_values = zeros(rows, model.rho.size());
  if (outputs.probabilities) {
    result.probabilities = zeros(rows, model.classes.empty() ? 2 : model.classes.size());
    result.most_probable.resize(rows);
  }
  return result;
}

void fill_row(const ModelData& model, Outputs outputs, std::size_t row,
              std::span<const double> decisions, Predictions& result) {
  result.labels[row] = label_of(model, decisions);
  if (outputs.decision_values) {
    std::ranges::copy(decisions, result.decision_values.values.data() + row * decisions.size());
  }
  if (outputs.probabilities) add_probabilities(model, decisions, row, result);
}

}  // namespace

Predictions predictions_from(const ModelData& model, const Matrix& decisions, bool probabilities) {
  const Outputs outputs = {.decision_values = true, .probabilities = probabilities};
  Predictions result = room_for(model, decisions.rows, outputs);
  for (std::size_t row = 0; row < decisions.rows; ++row) {
    fill_row(model, outputs, row, row_of(decisions, row), result);
  }
  return result;
}

ModelData model_of_functions(Formulation formulation, std::vector<double> classes,
                             const Expansion& functions) {
  std::vector<double> rho(functions.offsets().size());
  std::ranges::transform(functions.offsets(), rho.begin(), std::negate());
  ModelData model = {formulation, functions.kernel(), std::move(classes), functions.centres()};
  model.functions = shift_functions(functions, rho);
  model.rho = std::move(rho);
  return model;
}

Model::Model(ModelData data)
    : data_(std::make_shared<const ModelData>(std::move(data))),
      expansion_(decision_functions(data_)) {}

bool Model::has_probabilities() const {
  if (is_classifier(data().formulation)) return !data().probability_a.empty();
  return data().formulation == Formulation::one_class && !data().density_marks.empty();
}

Predictions Model::evaluate(const Rows& rows, Outputs outputs, const Context& context) const {
  const ModelData& model = data();
  if (outputs.probabilities && !has_probabilities()) {
    throw InputError("this model was not trained to give probabilities");
  }
  Predictions result = room_for(model, rows.size(), outputs);
  const auto receive = [&](std::size_t row, std::span<const double> decisions) {
    fill_row(model, outputs, row, decisions, result);
  };
  const Evaluator& evaluator = expansion_.evaluator();
  const Runtime runtime(context);
  const bool labels_only = !outputs.decision_values && !outputs.probabilities;
  // These short cuts read each class's own support vectors.
  const bool done = !model.functions &&
                    (labels_only ? vote_among_many(model, evaluator, rows, result.labels, runtime)
                                 : sum_small_classes(model, evaluator, rows, receive, runtime));
  if (!done) evaluator.evaluate(rows, accuracy_for(model, outputs), receive, runtime);
  return result;
}

std::vector<double> Model::predict(const Rows& rows, const Context& context) const {
  return evaluate(rows, {}, context).labels;
}

}  // namespace gramian
