#include "export/export_source.h"

#include <memory>

#include "compress/compression.h"
#include "data/arrays.h"
#include "data/row_storage.h"
#include "gramian/error.h"
#include "model/evaluator.h"
#include "model/linear_model.h"
#include "model/logistic_model.h"
#include "table/fit/table_model.h"

namespace gramian {

ExportSource source_of(const Model& model) { return {{model, model.data().classes}}; }

ExportSource source_of(const RidgeModel& model) { return {{model}}; }

ExportSource source_of(const LogisticModel& model) {
  check_shape(model);
  return {{model, model.classes}};
}

ExportSource source_of(const PerceptronModel& model) {
  check_shape(model);
  return {{model, model.classes}};
}

ExportSource source_of(const LinearModel& model) {
  check_shape(model);
  Predictor machine = machine_of_weights(Rows::dense(model.weights.values, model.weights.columns),
                                         model.intercepts);
  machine.classes = model.classes;
  return {std::move(machine)};
}

ExportSource source_of(const CompressedModel& model) { return {model.data().machine}; }

ExportSource source_of(const TableModel& model) { return {model.data().machine, model}; }

Predictor machine_of_directions(const Kernel& kernel, const Rows& centres, const Rows& directions) {
  if (directions.columns() != centres.size()) {
    throw InputError("the directions do not match the landmarks");
  }
  const auto coefficients = std::make_shared<const Matrix>(as_matrix(directions));
  KernelSums sums =
      full_sums(kernel, centres, coefficients->values, std::vector<double>(directions.size()));
  return {RidgeModel{Expansion(std::move(sums), coefficients)}};
}

Predictor machine_of_weights(const Rows& weights, std::vector<double> offsets) {
  static constexpr double one[] = {1};
  if (offsets.size() != weights.size()) throw InputError("the offsets do not match the weights");
  KernelSums sums = {Kernel::linear(), weights, {}, {}};
  sums.offsets = std::move(offsets);
  for (std::size_t f = 0; f < weights.size(); ++f) sums.runs.push_back({f, f, one});
  return {RidgeModel{Expansion(std::move(sums), nullptr)}};
}

}  // namespace gramian
