#ifndef GRAMIAN_LINALG_MATRIX_OPS_H
#define GRAMIAN_LINALG_MATRIX_OPS_H

#include <cstddef>

#include "linalg/matrix_view.h"

namespace gramian {

/// A patch is the part of a product that is summed in registers. It has up to this many columns.
constexpr std::size_t patch_columns = 6;

/// The largest triangle that MatrixOps::substitute takes.
constexpr std::size_t most_substituted = 32;

/// The innermost loops of the dense algorithms, compiled for each instruction set. Unless a comment
/// says otherwise, each matrix must have a row step of 1.
template <class T>
struct MatrixOps {
  std::size_t lanes;       ///< The entries in a vector.
  std::size_t patch_rows;  ///< The most rows of a patch, which is a whole number of vectors.

  /// Copies `matrix` in strips of `patch_rows` rows, one after the other. The last strip is filled
  /// up to a whole vector with zeros. `matrix` may have any steps.
  void (*pack_strips)(ReadView<T> matrix, T* strips);

  /// patch += factor · left · right. `left` is read in whole vectors, so it must have readable rows
  /// up to the end of the last. `right` may have any steps.
  void (*add_patch)(MatrixView<T> patch, T factor, ReadView<T> left, ReadView<T> right);

  /// sums += factor · matrix · weights.
  void (*add_columns)(T* sums, T factor, ReadView<T> matrix, const T* weights);

  /// dots += factor · matrixᵀ · vector.
  void (*add_dots)(T* dots, T factor, ReadView<T> matrix, const T* vector);

  /// Both of the above with a factor of 1, for one reading of the matrix.
  void (*add_columns_and_dots)(T* sums, T* dots, ReadView<T> matrix, const T* weights,
                               const T* vector);

  /// Replaces `sides` by sides · L⁻ᵀ, or by sides · L⁻¹ if `backward`. L is the lower triangle of
  /// `lower`. Both may have any steps.
  void (*substitute)(MatrixView<T> sides, ReadView<T> lower, bool backward);
};

/// The loops for the best instruction set that this CPU has.
template <class T>
const MatrixOps<T>& matrix_ops();

template <>
const MatrixOps<float>& matrix_ops<float>();
template <>
const MatrixOps<double>& matrix_ops<double>();

}  // namespace gramian

#endif
