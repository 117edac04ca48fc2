#ifndef GRAMIAN_COMPRESS_DESCENT_H
#define GRAMIAN_COMPRESS_DESCENT_H

#include <random>

#include "compress/lesson.h"

namespace gramian {

/// A student that has learnt a like lesson already needs fewer and smaller steps.
enum class Schooling { from_the_start, further };

/// Moves the student's centres, coefficients and kernel width by gradient steps. The loss is the
/// cross-entropy against a classifier's odds, and otherwise the squared error. Requires a lesson
/// that moves_centres(). Returns the student as it is if the steps do not lower the loss.
Expansion descend(const Expansion& student, const Lesson& lesson, Schooling schooling,
                  std::mt19937_64& random, const Runtime& runtime);

}  // namespace gramian

#endif
