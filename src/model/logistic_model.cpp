#include "model/logistic_model.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "data/arrays.h"
#include "gramian/error.h"
#include "model/votes.h"

namespace gramian {

void check_shape(const LogisticModel& model) {
  const std::vector<double>& classes = model.classes;
  const bool rising =
      std::adjacent_find(classes.begin(), classes.end(), std::not_fn(std::less())) == classes.end();
  if (classes.size() < 2 || !rising ||
      model.decide.offsets().size() != (classes.size() == 2 ? 1 : classes.size())) {
    throw InputError("the logistic model's classes and functions do not agree");
  }
}

Matrix logistic_log_probabilities(const Matrix& scores) {
  Matrix logs = zeros(scores.rows, std::max<std::size_t>(scores.columns, 2));
  for (std::size_t row = 0; row < scores.rows; ++row) {
    // The first of two classes keeps its score of zero.
    const std::span<double> own = row_of(logs, row);
    std::ranges::copy(row_of(scores, row), own.last(scores.columns).begin());
    double& leader = *std::ranges::max_element(own);
    const double largest = leader;
    double others = 0;
    for (double& value : own) {
      value -= largest;
      if (&value != &leader) others += std::exp(value);
    }
    const double log_sum = std::log1p(others);
    for (double& value : own) value -= log_sum;
  }
  return logs;
}

Matrix logistic_probabilities(const Matrix& scores) {
  Matrix probabilities = logistic_log_probabilities(scores);
  for (double& value : probabilities.values) value = std::exp(value);
  return probabilities;
}

std::vector<double> LogisticModel::predict(const Rows& rows, const Context& context) const {
  check_shape(*this);
  return gather(classes, leading_classes(decide(rows, context)));
}

Matrix LogisticModel::probabilities(const Rows& rows, const Context& context) const {
  check_shape(*this);
  return logistic_probabilities(decide(rows, context));
}

Matrix LogisticModel::log_probabilities(const Rows& rows, const Context& context) const {
  check_shape(*this);
  return logistic_log_probabilities(decide(rows, context));
}

}  // namespace gramian
