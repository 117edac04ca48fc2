#ifndef GRAMIAN_MODEL_LOGISTIC_MODEL_H
#define GRAMIAN_MODEL_LOGISTIC_MODEL_H

#include "gramian/logistic.h"

namespace gramian {

/// Throws InputError unless the classes rise, and there is the right number of functions for them.
void check_shape(const LogisticModel& model);

/// A column for each class, from the values of a LogisticModel's functions.
Matrix logistic_log_probabilities(const Matrix& scores);
Matrix logistic_probabilities(const Matrix& scores);

}  // namespace gramian

#endif
