#ifndef GRAMIAN_LEARN_SVM_ABSENT_CLASSES_H
#define GRAMIAN_LEARN_SVM_ABSENT_CLASSES_H

#include <vector>

#include "gramian/model.h"

namespace gramian {

/// Gives a classifier all of `classes`. One that it was not trained on has no support vectors, and
/// loses to every class that it was trained on. Requires that both lists of classes rise.
void add_absent_classes(ModelData& model, const std::vector<double>& classes, bool probability);

}  // namespace gramian

#endif
