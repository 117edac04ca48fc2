#ifndef GRAMIAN_LEARN_SVM_TRAINER_H
#define GRAMIAN_LEARN_SVM_TRAINER_H

#include <span>

#include "learn/training_set.h"

namespace gramian {

/// Trains on some of the set's counted rows. A classifier has the classes found among them.
ModelData fit_svm(const TrainingSet& set, std::span<const Index> rows, const Options& options,
                  const Runtime& runtime);

}  // namespace gramian

#endif
