#ifndef GRAMIAN_MODEL_LINEAR_MODEL_H
#define GRAMIAN_MODEL_LINEAR_MODEL_H

#include "gramian/linear.h"

namespace gramian {

/// Throws InputError unless the parts are finite and agree in size.
void check_shape(const LinearModel& model);

}  // namespace gramian

#endif
