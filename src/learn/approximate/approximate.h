#ifndef GRAMIAN_LEARN_APPROXIMATE_APPROXIMATE_H
#define GRAMIAN_LEARN_APPROXIMATE_APPROXIMATE_H

#include "learn/approximate/row_source.h"
#include "model/predictor.h"

namespace gramian {

/// Trains the problem's machine by the approximation that its options name, which must not be
/// `none`. The result is the same on any number of threads. Throws InputError.
AnyModel train_approximate(const ApproximateProblem& problem, RowSource& source,
                           const Runtime& runtime);

inline AnyModel train_approximate(const ApproximateProblem& problem, const Dataset& data,
                                  const Runtime& runtime) {
  LocalRows source(data, runtime);
  return train_approximate(problem, source, runtime);
}

}  // namespace gramian

#endif
