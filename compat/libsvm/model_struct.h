#ifndef GRAMIAN_COMPAT_LIBSVM_MODEL_STRUCT_H
#define GRAMIAN_COMPAT_LIBSVM_MODEL_STRUCT_H

#include <memory>
#include <span>

#include "gramian/model.h"
#include "svm.h"

// Between svm_model, whose arrays clients read, replace and free, and the engine's Model.

namespace gramian::c_api {

/// The arrays of an svm_model that decide its predictions. Those that do not apply are empty.
struct ModelArrays {
  std::span<svm_node* const> support_vectors = {};
  std::span<double* const> coefficients = {};
  std::span<const double> rho = {};
  std::span<const int> labels = {};
  std::span<const int> support_counts = {};
  std::span<const double> probability_a = {};
  std::span<const double> probability_b = {};
  std::span<const double> density_marks = {};
};

/// Throws InputError if a count is impossible or an array is missing.
ModelArrays arrays_of(const svm_model& model);

bool has_probability_arrays(const svm_model& model);

/// Copies the whole model. Throws InputError if its parts do not agree.
Model to_model(const svm_model& model);

/// Frees the arrays and sets their pointers to NULL.
void free_arrays(svm_model& model);

struct FreeModel {
  void operator()(svm_model* model) const;
};
using OwnedModel = std::unique_ptr<svm_model, FreeModel>;

/// Its support vectors point into the problem.
OwnedModel trained_struct(const ModelData& data, const svm_problem& problem,
                          const svm_parameter& param);

/// It owns its support vectors.
OwnedModel loaded_struct(const ModelData& data);

}  // namespace gramian::c_api

#endif
