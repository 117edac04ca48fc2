#ifndef GRAMIAN_PYTHON_SORTED_CLASSES_H
#define GRAMIAN_PYTHON_SORTED_CLASSES_H

#include "gramian/model.h"

namespace gramian::python {

/// The same decision functions, with the order and the signs they have when the labels rise.
/// Tied votes may then fall differently.
Model with_sorted_classes(const Model& model);

}  // namespace gramian::python

#endif
