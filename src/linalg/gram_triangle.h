#ifndef GRAMIAN_LINALG_GRAM_TRIANGLE_H
#define GRAMIAN_LINALG_GRAM_TRIANGLE_H

#include "gram/gram.h"
#include "linalg/symmetric_matrix.h"

namespace gramian {

// A training Gram matrix is symmetric, so these compute little more than half of its entries. T is
// the precision of the entries, float or double.

/// The whole matrix.
template <class T>
SymmetricMatrix<T> gram_triangle(const Gram& gram, const Runtime& runtime);

/// out += K · vectors, without holding K. Many vectors are multiplied fastest if stored by rows.
template <class T>
void add_gram_product(MatrixView<T> out, const Gram& gram, ReadView<T> vectors,
                      const Runtime& runtime);

}  // namespace gramian

#endif
