#ifndef GRAMIAN_COMPAT_LIBSVM_PROBLEM_H
#define GRAMIAN_COMPAT_LIBSVM_PROBLEM_H

#include <span>
#include <vector>

#include "gramian/context.h"
#include "gramian/data.h"
#include "gramian/kernel.h"
#include "gramian/options.h"
#include "svm.h"

// From svm_problem and svm_parameter to the engine's types. Each function throws InputError for
// what it cannot accept, in LIBSVM's words where LIBSVM rejects it too.

namespace gramian::c_api {

inline bool is_classifier(const svm_parameter& param) {
  return param.svm_type == C_SVC || param.svm_type == NU_SVC;
}
inline bool is_regression(const svm_parameter& param) {
  return param.svm_type == EPSILON_SVR || param.svm_type == NU_SVR;
}
inline bool uses_degree(const svm_parameter& param) { return param.kernel_type == POLY; }
inline bool uses_coef0(const svm_parameter& param) {
  return param.kernel_type == POLY || param.kernel_type == SIGMOID;
}
inline bool uses_gamma(const svm_parameter& param) {
  return param.kernel_type == RBF || uses_coef0(param);
}

Formulation to_formulation(const svm_parameter& param);
Kernel to_kernel(const svm_parameter& param);
Options to_options(const svm_parameter& param);
Context to_context(const svm_parameter& param);

/// Sparse rows in which a node's index is its column.
Rows to_rows(std::span<const svm_node* const> rows);

/// A row to predict. With a precomputed kernel its serial is a placeholder, and may be anything.
Rows to_query(const svm_node* row, const svm_parameter& param);

struct TrainingSet {
  Dataset data = {};
  std::vector<Index> serials = {};  ///< For each row, if the kernel is precomputed.
};

TrainingSet to_training_set(const svm_problem& problem, const svm_parameter& param);

}  // namespace gramian::c_api

#endif
