#ifndef GRAMIAN_MODEL_MODEL_SHAPE_H
#define GRAMIAN_MODEL_MODEL_SHAPE_H

#include <cstddef>
#include <string_view>
#include <vector>

#include "gramian/model.h"
#include "gramian/perceptron.h"

namespace gramian {

constexpr std::size_t density_mark_count = 10;

struct ClassPair {
  std::size_t first;
  std::size_t second;
};

/// (0,1), (0,2), ... (k-2,k-1): the order of a classifier's decision functions.
std::vector<ClassPair> class_pairs(std::size_t classes);

/// The place of a pair among class_pairs().
constexpr std::size_t pair_number(ClassPair pair, std::size_t classes) {
  return pair.first * (2 * classes - pair.first - 1) / 2 + pair.second - pair.first - 1;
}

/// The first support vector of each class, and then their number. The pair (first, second) has the
/// coefficients of its first class in row second - 1 of the matrix, and those of its second in row
/// first.
std::vector<std::size_t> class_starts(const ModelData& model);

/// Throws InputError unless the parts of a model are finite and agree in size.
void check_shape(const ModelData& model);

/// A model that has ModelData::functions. Their offsets become its rho.
ModelData model_of_functions(Formulation formulation, std::vector<double> classes,
                             const Expansion& functions);

/// Throws InputError if the model has ModelData::functions. `what` is the thing that needs support
/// vectors, as the subject of a sentence.
void require_support_vectors(const ModelData& model, std::string_view what);

constexpr std::size_t perceptron_functions(std::size_t classes) {
  return classes == 2 ? 1 : classes;
}

/// Throws InputError unless the parts agree.
void check_shape(const PerceptronModel& model);

/// What Model::evaluate() makes of these decision values. The support vectors are not read.
/// Probabilities require a classifier that has them.
Predictions predictions_from(const ModelData& model, const Matrix& decisions, bool probabilities);

}  // namespace gramian

#endif
