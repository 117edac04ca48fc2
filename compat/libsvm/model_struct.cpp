#include "model_struct.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <new>
#include <string_view>
#include <utility>
#include <vector>

#include "gramian/error.h"
#include "problem.h"

namespace gramian::c_api {
namespace {

constexpr std::size_t density_mark_count = 10;
// In the order of kernel_type.
constexpr std::array<std::string_view, 5> kernel_names = {"linear", "poly", "rbf", "sigmoid",
                                                          "precomputed"};

template <class T>
std::span<const T> required(const T* array, std::size_t count, const char* name) {
  if (array == nullptr && count > 0) throw InputError(fmt::format("the model has no {}", name));
  return {array, count};
}

/// Zeroed, never NULL, and the client's to free().
template <class T>
T* allocate(std::size_t count) {
  // NOLINTNEXTLINE(bugprone-sizeof-expression): T is a pointer for the arrays of rows.
  void* memory = std::calloc(std::max<std::size_t>(count, 1), sizeof(T));
  if (memory == nullptr) throw std::bad_alloc();
  return static_cast<T*>(memory);
}

template <class T, class Values>
T* allocate_copy(const Values& values) {
  T* copy = allocate<T>(values.size());
  std::copy(values.begin(), values.end(), copy);
  return copy;
}

double* allocate_unless_empty(const std::vector<double>& values) {
  return values.empty() ? nullptr : allocate_copy<double>(values);
}

template <class T>
void free_and_clear(T*& array) {
  std::free(std::exchange(array, nullptr));
}

/// All but the rows that SV points to, and sv_indices.
OwnedModel common_struct(const ModelData& data, const svm_parameter& param) {
  OwnedModel model(allocate<svm_model>(1));
  const std::size_t count = data.support_vectors.size();
  model->param = param;
  model->nr_class = is_classifier(param) ? static_cast<int>(data.classes.size()) : 2;
  model->l = static_cast<int>(count);
  model->SV = allocate<svm_node*>(count);
  model->sv_coef = allocate<double*>(model->nr_class - 1);
  for (int row = 0; row < model->nr_class - 1; ++row) {
    model->sv_coef[row] =
        allocate_copy<double>(std::span(data.coefficients.values).subspan(row * count, count));
  }
  model->rho = allocate_copy<double>(data.rho);
  model->probA = allocate_unless_empty(data.probability_a);
  model->probB = allocate_unless_empty(data.probability_b);
  model->prob_density_marks = allocate_unless_empty(data.density_marks);
  if (is_classifier(param)) {
    model->label = allocate_copy<int>(data.classes);
    model->nSV = allocate_copy<int>(data.support_counts);
  }
  return model;
}

svm_parameter prediction_parameters(const ModelData& data) {
  const Kernel& kernel = data.kernel;
  svm_parameter param{};
  param.svm_type = static_cast<int>(data.formulation);
  param.kernel_type = static_cast<int>(
      std::find(kernel_names.begin(), kernel_names.end(), kernel.name()) - kernel_names.begin());
  param.degree = static_cast<int>(kernel.parameter("degree").value_or(0));
  param.gamma = kernel.parameter("gamma").value_or(0);
  param.coef0 = kernel.parameter("coef0").value_or(0);
  return param;
}

Rows serials_of(std::span<svm_node* const> support_vectors) {
  std::vector<double> serials;
  for (const svm_node* row : support_vectors) {
    serials.push_back(required(row, 1, "row for a support vector")[0].value);
  }
  return Rows::dense(std::move(serials), 1);
}

}  // namespace

ModelArrays arrays_of(const svm_model& model) {
  if (model.l < 0 || (is_classifier(model.param) && model.nr_class < 1)) {
    throw InputError(
        fmt::format("the model has {} classes and {} support vectors", model.nr_class, model.l));
  }
  const std::size_t classes = is_classifier(model.param) ? model.nr_class : 2;
  const std::size_t functions = classes * (classes - 1) / 2;
  ModelArrays arrays{.support_vectors = required(model.SV, model.l, "SV"),
                     .coefficients = required(model.sv_coef, classes - 1, "sv_coef"),
                     .rho = required(model.rho, functions, "rho")};
  for (const double* row : arrays.coefficients) required(row, model.l, "row of sv_coef");
  if (is_classifier(model.param)) {
    arrays.labels = required(model.label, classes, "label");
    arrays.support_counts = required(model.nSV, classes, "nSV");
  }
  if (!has_probability_arrays(model)) return arrays;
  if (model.param.svm_type == ONE_CLASS) {
    arrays.density_marks = {model.prob_density_marks, density_mark_count};
  } else {
    arrays.probability_a = {model.probA, functions};
    if (is_classifier(model.param)) arrays.probability_b = {model.probB, functions};
  }
  return arrays;
}

bool has_probability_arrays(const svm_model& model) {
  if (is_classifier(model.param)) return model.probA != nullptr && model.probB != nullptr;
  if (is_regression(model.param)) return model.probA != nullptr;
  return model.param.svm_type == ONE_CLASS && model.prob_density_marks != nullptr;
}

Model to_model(const svm_model& model) {
  const ModelArrays arrays = arrays_of(model);
  ModelData data{.formulation = to_formulation(model.param), .kernel = to_kernel(model.param)};
  data.classes.assign(arrays.labels.begin(), arrays.labels.end());
  data.support_vectors = model.param.kernel_type == PRECOMPUTED ? serials_of(arrays.support_vectors)
                                                                : to_rows(arrays.support_vectors);
  for (const int count : arrays.support_counts) {
    if (count < 0) throw InputError("the model has a negative count in nSV");
    data.support_counts.push_back(count);
  }
  data.coefficients = {.rows = arrays.coefficients.size(), .columns = data.support_vectors.size()};
  for (const double* row : arrays.coefficients) {
    data.coefficients.values.insert(data.coefficients.values.end(), row, row + model.l);
  }
  data.rho.assign(arrays.rho.begin(), arrays.rho.end());
  data.probability_a.assign(arrays.probability_a.begin(), arrays.probability_a.end());
  data.probability_b.assign(arrays.probability_b.begin(), arrays.probability_b.end());
  data.density_marks.assign(arrays.density_marks.begin(), arrays.density_marks.end());
  return Model(std::move(data));
}

void free_arrays(svm_model& model) {
  if (model.free_sv != 0 && model.l > 0 && model.SV != nullptr) std::free(model.SV[0]);
  if (model.sv_coef != nullptr) {
    for (int row = 0; row < model.nr_class - 1; ++row) std::free(model.sv_coef[row]);
  }
  free_and_clear(model.SV);
  free_and_clear(model.sv_coef);
  free_and_clear(model.rho);
  free_and_clear(model.probA);
  free_and_clear(model.probB);
  free_and_clear(model.prob_density_marks);
  free_and_clear(model.sv_indices);
  free_and_clear(model.label);
  free_and_clear(model.nSV);
}

void FreeModel::operator()(svm_model* model) const {
  free_arrays(*model);
  std::free(model);
}

OwnedModel trained_struct(const ModelData& data, const svm_problem& problem,
                          const svm_parameter& param) {
  OwnedModel model = common_struct(data, param);
  model->sv_indices = allocate<int>(model->l);
  for (int i = 0; i < model->l; ++i) {
    model->SV[i] = problem.x[data.support_indices[i]];
    model->sv_indices[i] = data.support_indices[i] + 1;
  }
  // A lone class has no sigmoids, but clients take these pointers to mean "has probabilities".
  if (model->nr_class == 1 && param.probability != 0) {
    model->probA = allocate<double>(0);
    model->probB = allocate<double>(0);
  }
  return model;
}

OwnedModel loaded_struct(const ModelData& data) {
  OwnedModel model = common_struct(data, prediction_parameters(data));
  model->free_sv = 1;
  if (model->l == 0) return model;
  std::size_t nodes = 0;
  for (int i = 0; i < model->l; ++i) nodes += data.support_vectors.entries(i).size() + 1;
  svm_node* node = model->SV[0] = allocate<svm_node>(nodes);
  for (int i = 0; i < model->l; ++i) {
    model->SV[i] = node;
    for (const auto [column, value] : data.support_vectors.entries(i)) *node++ = {column, value};
    *node++ = {-1, 0};
  }
  return model;
}

}  // namespace gramian::c_api
