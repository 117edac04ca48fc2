#ifndef GRAMIAN_LINALG_TRIANGULAR_H
#define GRAMIAN_LINALG_TRIANGULAR_H

#include "linalg/matrix_view.h"

namespace gramian {

// These solve triangular systems in place, in float or double, on the calling thread. L is the
// lower triangle of `lower`, and each column of `sides` is a right side. Many right sides are
// solved fastest if they are stored by rows.

/// Replaces `sides` by L⁻¹ · sides.
template <class T>
void solve_lower(ReadView<T> lower, MatrixView<T> sides);

/// Replaces `sides` by L⁻ᵀ · sides.
template <class T>
void solve_lower_transposed(ReadView<T> lower, MatrixView<T> sides);

/// Where to cut a triangle in two, so that most of its parts are whole vectors.
std::size_t triangle_split(std::size_t size);

}  // namespace gramian

#endif
