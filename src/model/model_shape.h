#ifndef GRAMIAN_MODEL_MODEL_SHAPE_H
#define GRAMIAN_MODEL_MODEL_SHAPE_H

#include <cstddef>
#include <vector>

#include "gramian/model.h"

namespace gramian {

constexpr std::size_t density_mark_count = 10;

constexpr bool is_classifier(Formulation kind) {
  return kind == Formulation::c_svc || kind == Formulation::nu_svc;
}

constexpr bool is_regression(Formulation kind) {
  return kind == Formulation::epsilon_svr || kind == Formulation::nu_svr;
}

struct ClassPair {
  std::size_t first;
  std::size_t second;
};

/// (0,1), (0,2), ... (k-2,k-1): the order of a classifier's decision functions.
std::vector<ClassPair> class_pairs(std::size_t classes);

/// Throws InputError unless the parts of a model are finite and agree in size.
void check_shape(const ModelData& model);

}  // namespace gramian

#endif
