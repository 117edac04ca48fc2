#include "model/linear_model.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "data/arrays.h"
#include "gramian/error.h"
#include "model/weight_vectors.h"

namespace gramian {
namespace {

void check_linear_sizes(const LinearModel& model) {
  const Matrix& weights = model.weights;
  const std::size_t functions = model.classes.size() > 2 ? model.classes.size() : 1;
  if (model.classes.size() == 1 || model.intercepts.size() != functions ||
      weights.rows != functions || weights.values.empty() ||
      weights.values.size() % functions != 0 ||
      weights.values.size() / functions != weights.columns) {
    throw InputError("the weights, intercepts and classes of a linear model do not agree in size");
  }
}

void evaluate_linear(const LinearModel& model, const Rows& rows, const Evaluator::Receiver& receive,
                     const Context& context) {
  check_linear_sizes(model);
  if (rows.is_text()) throw InputError("a linear model takes rows of numbers, not strings");
  if (rows.size() > 0 && !rows.is_sparse() && rows.columns() != model.weights.columns) {
    throw InputError(fmt::format("the rows have {} columns, but the model was trained on {}",
                                 rows.columns(), model.weights.columns));
  }
  WeightVectors(model.weights, model.intercepts).evaluate(rows, receive, Runtime(context));
}

}  // namespace

void check_shape(const LinearModel& model) {
  check_linear_sizes(model);
  if (!all_finite(model.weights.values) || !all_finite(model.intercepts) ||
      !all_finite(model.classes)) {
    throw InputError("the weights, intercepts and classes of a linear model must be finite");
  }
  if (std::ranges::adjacent_find(model.classes, std::greater_equal()) != model.classes.end()) {
    throw InputError("the classes of a linear model must rise");
  }
}

Matrix LinearModel::decision_values(const Rows& rows, const Context& context) const {
  Matrix all = zeros(rows.size(), intercepts.size());
  const auto keep = [&all](std::size_t row, std::span<const double> values) {
    std::ranges::copy(values, &all(row, 0));
  };
  evaluate_linear(*this, rows, keep, context);
  return all;
}

std::vector<double> LinearModel::predict(const Rows& rows, const Context& context) const {
  std::vector<double> answers(rows.size());
  const auto answer = [&](std::size_t row, std::span<const double> values) {
    if (classes.empty()) {
      answers[row] = values[0];
    } else if (classes.size() == 2) {
      answers[row] = classes[values[0] > 0 ? 1 : 0];
    } else {
      answers[row] = classes[std::ranges::max_element(values) - values.begin()];
    }
  };
  evaluate_linear(*this, rows, answer, context);
  return answers;
}

}  // namespace gramian
