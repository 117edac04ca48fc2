#include <algorithm>
#include <functional>

#include "gramian/error.h"
#include "model/perceptron_shape.h"

namespace gramian {

void check_shape(const PerceptronModel& model) {
  const std::vector<double>& classes = model.classes;
  const std::size_t functions = perceptron_functions(classes.size());
  const bool rising =
      std::adjacent_find(classes.begin(), classes.end(), std::not_fn(std::less())) == classes.end();
  constexpr std::int64_t most_visits = std::int64_t{1} << 62;
  if (classes.size() < 2 || !rising || model.visits < 1 || model.visits > most_visits ||
      model.decide.offsets().size() != functions || model.latest.offsets().size() != functions ||
      model.latest.centres().size() != model.decide.centres().size()) {
    throw InputError("the perceptron's classes, functions and visits do not agree");
  }
}

std::vector<double> PerceptronModel::predict(const Rows& rows, const Context& context) const {
  check_shape(*this);
  const Matrix scores = decide(rows, context);
  std::vector<double> labels(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const double* own = &scores.values[row * scores.columns];
    labels[row] = scores.columns == 1 ? classes[*own > 0 ? 1 : 0]
                                      : classes[std::max_element(own, own + scores.columns) - own];
  }
  return labels;
}

}  // namespace gramian
