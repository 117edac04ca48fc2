#include "model/model_shape.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <string_view>

#include "data/arrays.h"
#include "gramian/error.h"

namespace gramian {
namespace {

void check_count(std::string_view what, std::size_t found, std::size_t expected) {
  if (found == expected) return;
  throw InputError(fmt::format("the model has {} {}, but needs {}", found, what, expected));
}

void check_values(std::string_view what, const std::vector<double>& values, std::size_t expected) {
  check_count(what, values.size(), expected);
  if (all_finite(values)) return;
  throw InputError(fmt::format("the model's {} are not all finite", what));
}

void check_classes(const ModelData& model) {
  const std::size_t classes = model.classes.size();
  if (classes == 0) throw InputError("a classifier needs at least one class");
  check_values("class labels", model.classes, classes);
  check_count("distinct class labels", std::set(model.classes.begin(), model.classes.end()).size(),
              classes);
  if (model.functions) {
    if (std::ranges::is_sorted(model.classes)) return;
    throw InputError("the classes of a model that has its own functions must rise");
  }
  check_count("counts of support vectors", model.support_counts.size(), classes);
  std::size_t total = 0;
  for (const std::size_t count : model.support_counts) {
    total += std::min(count, model.support_vectors.size() + 1);
  }
  check_count("support vectors in its classes", total, model.support_vectors.size());
}

}  // namespace

std::vector<ClassPair> class_pairs(std::size_t classes) {
  std::vector<ClassPair> pairs;
  pairs.reserve(classes * (classes - 1) / 2);
  for (std::size_t first = 0; first < classes; ++first) {
    for (std::size_t second = first + 1; second < classes; ++second)
      pairs.push_back({first, second});
  }
  return pairs;
}

std::vector<std::size_t> class_starts(const ModelData& model) {
  std::vector<std::size_t> starts = {0};
  for (const auto count : model.support_counts)
    starts.push_back(starts.back() + static_cast<std::size_t>(count));
  return starts;
}

void require_support_vectors(const ModelData& model, std::string_view what) {
  if (!model.functions) return;
  throw InputError(fmt::format(
      "{} needs the support vectors of an exact model, but this model is approximate", what));
}

void check_shape(const ModelData& model) {
  if (model.formulation < Formulation::c_svc || model.formulation > Formulation::nu_svr) {
    throw InputError("the model has an unknown formulation");
  }
  const bool classifier = is_classifier(model.formulation);
  if (classifier) {
    check_classes(model);
  } else {
    check_count("class labels", model.classes.size(), 0);
  }
  const std::size_t sides = classifier ? model.classes.size() : 2;
  const std::size_t functions = sides * (sides - 1) / 2;
  const std::size_t vectors = model.support_vectors.size();
  if (model.functions) {
    check_count("decision functions", model.functions->offsets().size(), functions);
    check_count("support vectors", vectors, model.functions->centres().size());
    check_count("coefficients beside its functions", model.coefficients.values.size(), 0);
  } else {
    check_count("rows of coefficients", model.coefficients.rows, sides - 1);
    check_count("columns of coefficients", model.coefficients.columns, vectors);
    check_values("coefficients", model.coefficients.values, (sides - 1) * vectors);
  }
  check_values("values of rho", model.rho, functions);
  if (!model.support_indices.empty()) {
    check_count("support indices", model.support_indices.size(), vectors);
  }
  if (!model.reports.empty()) check_count("fit reports", model.reports.size(), functions);
  if (!model.probability_a.empty() || !model.probability_b.empty()) {
    check_values("values of probA", model.probability_a, functions);
    check_values("values of probB", model.probability_b, classifier ? functions : 0);
  }
  if (!model.density_marks.empty()) {
    check_values("density marks", model.density_marks, density_mark_count);
  }
  if (!(model.tolerance > 0)) throw InputError("the model's tolerance must be positive");
}

}  // namespace gramian
