#ifndef GRAMIAN_LEARN_LEARNED_LEARNED_MACHINE_H
#define GRAMIAN_LEARN_LEARNED_LEARNED_MACHINE_H

#include <cstddef>

#include "learn/learned/kernel_learning.h"
#include "model/predictor.h"

namespace gramian {

// These fit all the rows with a kernel that was learnt from them. The rows must be warped already,
// and their weights must be above zero and 1 on average, or absent.

/// Ridge regression.
Predictor fit_learned_regressor(const Dataset& data, const LearnedKernel& learned,
                                const Context& context, Approximation approximation = {});

/// Logistic regression. Unless a class is rare, its scores are averaged with those of ridge
/// regression, which errs on other rows. Both have the same centres, so the result is still one
/// expansion under a softmax. Approximate fits would not share centres, so they are not averaged.
Predictor fit_learned_classifier(const Dataset& data, std::size_t classes,
                                 const LearnedKernel& learned, const Context& context,
                                 Approximation approximation = {});

}  // namespace gramian

#endif
