#ifndef GRAMIAN_LINALG_PRODUCT_H
#define GRAMIAN_LINALG_PRODUCT_H

#include <type_traits>

#include "base/runtime.h"
#include "linalg/matrix_view.h"

namespace gramian {

// T is float or double. Each matrix must have a row step or a column step of 1, and `out` must not
// overlap the others.

/// out += factor · left · right, on the calling thread. If `out` has at least two rows and two
/// columns, each entry is rounded in a way that depends on its row and its column alone. So a
/// product may be cut into such parts without changing a bit.
template <class T>
void add_product(MatrixView<T> out, std::type_identity_t<T> factor, ReadView<T> left,
                 ReadView<T> right);

/// The same on all threads, with a result that does not depend on their number. Throws Cancelled.
template <class T>
void add_product(MatrixView<T> out, std::type_identity_t<T> factor, ReadView<T> left,
                 ReadView<T> right, const Runtime& runtime);

/// out += factor · rows · rowsᵀ on and below the diagonal, on the calling thread. Entries above the
/// diagonal may or may not be updated. `out` must have a row step of 1.
template <class T>
void add_lower_square(MatrixView<T> out, std::type_identity_t<T> factor, ReadView<T> rows);

}  // namespace gramian

#endif
