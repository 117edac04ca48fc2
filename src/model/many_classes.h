// Two faster ways to predict with a classifier of many classes. Both work on the CPU, from a row's
// kernel values and the coefficients as the model holds them.
//
// Each returns false if it does not suit the model, or if a value overflows. The caller must then
// use Evaluator::evaluate(), which also reports the overflow.
#ifndef GRAMIAN_MODEL_MANY_CLASSES_H
#define GRAMIAN_MODEL_MANY_CLASSES_H

#include <span>

#include "gramian/model.h"
#include "model/evaluator.h"

namespace gramian {

/// Writes the label that wins the vote for each row, and computes only the few pairs that decide
/// it. If float leaves the winner in doubt, or the vote is close, all pairs are counted in double.
bool vote_among_many(const ModelData& model, const Evaluator& evaluator, const Rows& rows,
                     std::span<double> labels, const Runtime& runtime);

/// Gives all the decision values of each row, in double. It is for classes with so few support
/// vectors that the evaluator's vectors would be mostly padding.
bool sum_small_classes(const ModelData& model, const Evaluator& evaluator, const Rows& rows,
                       const Evaluator::Receiver& receive, const Runtime& runtime);

}  // namespace gramian

#endif
