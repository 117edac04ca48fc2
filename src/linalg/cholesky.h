#ifndef GRAMIAN_LINALG_CHOLESKY_H
#define GRAMIAN_LINALG_CHOLESKY_H

#include <optional>
#include <utility>

#include "linalg/symmetric_matrix.h"

namespace gramian {

/// The lower triangle L with L Lᵀ = A, in float or double. All that takes a Runtime uses its
/// threads, gives the same bits on any number of them, and throws Cancelled.
template <class T>
class Cholesky {
 public:
  /// Factorises the matrix in its own memory. A pivot is the square of an entry of L's diagonal.
  /// The result is empty if a pivot is not above `least_pivot`, as happens when the matrix is
  /// singular, indefinite or not finite.
  static std::optional<Cholesky> of(SymmetricMatrix<T> matrix, double least_pivot,
                                    const Runtime& runtime);

  [[nodiscard]] std::size_t size() const { return lower_.size(); }
  /// An entry of L, which the rest of its column follows in memory. Requires row >= column.
  [[nodiscard]] const T& operator()(std::size_t row, std::size_t column) const {
    return *lower_.from(row, column).data;
  }

  /// Replaces `sides` by A⁻¹ · sides. Many right sides are solved fastest if stored by rows.
  void solve(MatrixView<T> sides, const Runtime& runtime) const;
  /// Replaces `sides` by L⁻¹ · sides, which is the first half of solve().
  void solve_forward(MatrixView<T> sides, const Runtime& runtime) const;
  /// Replaces `sides` by L⁻ᵀ · sides, which is the second half.
  void solve_backward(MatrixView<T> sides, const Runtime& runtime) const;

 private:
  explicit Cholesky(SymmetricMatrix<T> lower) : lower_(std::move(lower)) {}

  SymmetricMatrix<T> lower_;  ///< What it holds above the diagonal means nothing.
};

extern template class Cholesky<float>;
extern template class Cholesky<double>;

}  // namespace gramian

#endif
