#ifndef GRAMIAN_LEARN_SVM_STREAM_LEARNER_H
#define GRAMIAN_LEARN_SVM_STREAM_LEARNER_H

#include <vector>

#include "base/runtime.h"
#include "gramian/incremental.h"

namespace gramian {

/// Fits the kept rows, starting from `earlier`, which may be empty. Then merges rows until they and
/// their model fit in the memory budget. docs/internals/streams.md gives the reasons.
///
/// Unlike the rows of the result, `kept` must hold the values of all its rows.
/// Requires that all rows count, and that a classifier's rising `classes` include every target.
SvmStream learn_within_budget(KeptRows kept, const ModelData& earlier,
                              const std::vector<double>& classes, const Options& options,
                              const Runtime& runtime);

/// Throws InputError unless the parts of a stream agree.
void check_stream(const SvmStream& stream);

}  // namespace gramian

#endif
