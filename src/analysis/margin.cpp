#include "gramian/margin.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "data/row_storage.h"
#include "gram/make_gram.h"
#include "gramian/error.h"
#include "kernel/kernel_node.h"
#include "model/model_shape.h"

namespace gramian {
namespace {

void check_two_classes(const ModelData& model) {
  if (model.classes.size() == 2) return;
  throw InputError(
      fmt::format("a margin lies between two classes, but the model has {}", model.classes.size()));
}

/// The objective is ½‖w‖² - Σα for C-SVC, and ½‖w‖² for ν-SVC.
double squared_norm_from_objective(const ModelData& model) {
  if (model.reports.empty()) {
    throw InputError(
        "the margin is unknown: the model holds neither its precomputed kernel matrix nor a record "
        "of its training");
  }
  double half = model.reports[0].objective;
  if (model.formulation == Formulation::c_svc) {
    for (const double coefficient : model.coefficients.values) half += std::abs(coefficient);
  }
  return 2 * half;
}

double squared_norm_from_kernel(const ModelData& model, const Context& context) {
  const std::vector<double>& coefficients = model.coefficients.values;
  if (coefficients.empty()) return 0;
  const Runtime runtime(context);
  const auto gram = make_gram(model.kernel, model.support_vectors, RowRole::training, runtime);
  const std::vector<Index> ids = all_indices(coefficients.size());
  std::vector<double> sums(ids.size());
  gram->accumulate<double>(ids, coefficients, ids, sums, Reuse::unlikely, runtime);
  return std::inner_product(sums.begin(), sums.end(), coefficients.begin(), 0.0);
}

}  // namespace

double margin_width(const Model& model, const Context& context) {
  const ModelData& data = model.data();
  check_two_classes(data);
  require_support_vectors(data, "the width of the margin");
  const double squared_norm = is_precomputed(data.kernel) ? squared_norm_from_objective(data)
                                                          : squared_norm_from_kernel(data, context);
  return squared_norm == 0 ? std::numeric_limits<double>::infinity() : 2 / std::sqrt(squared_norm);
}

std::vector<double> slack(const Model& model, const Rows& rows, const std::vector<double>& labels,
                          const Context& context) {
  check_two_classes(model.data());
  const std::vector<double>& classes = model.data().classes;
  if (labels.size() != rows.size()) {
    throw InputError(fmt::format("there are {} rows but {} labels", rows.size(), labels.size()));
  }
  std::vector<double> values =
      model.evaluate(rows, {.decision_values = true}, context).decision_values.values;
  for (std::size_t row = 0; row < labels.size(); ++row) {
    if (labels[row] != classes[0] && labels[row] != classes[1]) {
      throw InputError(fmt::format("the label of row {} is not one of the model's classes", row));
    }
    values[row] = std::max(0.0, 1 - (labels[row] == classes[0] ? values[row] : -values[row]));
  }
  return values;
}

}  // namespace gramian
