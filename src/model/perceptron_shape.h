#ifndef GRAMIAN_MODEL_PERCEPTRON_SHAPE_H
#define GRAMIAN_MODEL_PERCEPTRON_SHAPE_H

#include "gramian/perceptron.h"

namespace gramian {

constexpr std::size_t perceptron_functions(std::size_t classes) {
  return classes == 2 ? 1 : classes;
}

/// Throws InputError unless the parts agree.
void check_shape(const PerceptronModel& model);

}  // namespace gramian

#endif
