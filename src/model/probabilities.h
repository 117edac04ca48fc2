#ifndef GRAMIAN_MODEL_PROBABILITIES_H
#define GRAMIAN_MODEL_PROBABILITIES_H

#include <span>

#include "gramian/model.h"

namespace gramian {

/// Neither class of a pair is ever less probable than this.
constexpr double least_pair_probability = 1e-7;

/// 1 / (1 + exp(a · decision + b)), without overflow.
double platt_probability(double decision, double a, double b);

/// One row's probabilities from its decision values. Requires a model that has probabilities.
void write_probabilities(const ModelData& model, std::span<const double> decisions,
                         std::span<double> out);

}  // namespace gramian

#endif
