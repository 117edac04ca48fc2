#ifndef GRAMIAN_COMPRESS_LEAST_SQUARES_H
#define GRAMIAN_COMPRESS_LEAST_SQUARES_H

#include <random>

#include "compress/lesson.h"

namespace gramian {

/// A first student, whose centres are at most so many of the lesson's rows. They are chosen one by
/// one, each to remove most of the squared error that is left.
Expansion choose_centres(const Lesson& lesson, std::size_t vectors, std::mt19937_64& random,
                         const Runtime& runtime);

/// The student with the coefficients of least squared error.
Expansion refit_coefficients(const Expansion& student, const Lesson& lesson,
                             const Runtime& runtime);

}  // namespace gramian

#endif
