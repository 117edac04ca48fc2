#ifndef GRAMIAN_LINALG_TRIDIAGONAL_EIGENPAIRS_H
#define GRAMIAN_LINALG_TRIDIAGONAL_EIGENPAIRS_H

#include "linalg/tridiagonal_form.h"

namespace gramian {

/// The `wanted` largest eigenvalues and their vectors, by divide and conquer. Requires a matrix
/// whose norm is zero or not far from 1. Throws Cancelled.
Eigenpairs tridiagonal_eigenpairs(const Tridiagonal& matrix, std::size_t wanted,
                                  const Runtime& runtime);

}  // namespace gramian

#endif
