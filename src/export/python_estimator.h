#ifndef GRAMIAN_EXPORT_PYTHON_ESTIMATOR_H
#define GRAMIAN_EXPORT_PYTHON_ESTIMATOR_H

#include "export/export_source.h"
#include "gramian/front/sections.h"

namespace gramian {

/// Takes the labels and the conventions of the Python estimator that wrote these sections, if one
/// did. Throws InputError if they are malformed.
void follow_python_estimator(const Sections& sections, ExportSource& source);

}  // namespace gramian

#endif
