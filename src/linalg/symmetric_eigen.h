#ifndef GRAMIAN_LINALG_SYMMETRIC_EIGEN_H
#define GRAMIAN_LINALG_SYMMETRIC_EIGEN_H

#include "linalg/eigen_types.h"
#include "linalg/symmetric_matrix.h"

namespace gramian {

/// The `wanted` largest eigenvalues and their vectors, which have the same bits on any number of
/// threads. Requires 1 <= wanted <= size. With the matrix, it holds about three squares at its
/// peak. Throws InputError if the matrix is not finite, and Cancelled.
Eigenpairs symmetric_eigenpairs(SymmetricMatrix<double> matrix, std::size_t wanted,
                                const Runtime& runtime);

/// All the eigenpairs. Only the lower triangle is read.
Eigenpairs symmetric_eigenpairs(ReadView<double> lower, const Runtime& runtime);
Eigenpairs symmetric_eigenpairs(const Matrix& lower, const Runtime& runtime);

}  // namespace gramian

#endif
