#ifndef GRAMIAN_LINALG_GRAM_OPERATOR_H
#define GRAMIAN_LINALG_GRAM_OPERATOR_H

#include <memory>
#include <optional>
#include <span>

#include "gram/gram.h"
#include "linalg/eigen_types.h"
#include "linalg/symmetric_matrix.h"

namespace gramian {

/// A training Gram matrix, as a matrix to multiply by. It keeps its entries in double, in float or
/// in both, as far as they fit in its allowance. Other entries are computed afresh in each product.
class GramOperator {
 public:
  /// `gram` and `runtime` must outlive this. The allowance is in bytes.
  GramOperator(const Gram& gram, std::size_t allowance, const Runtime& runtime);

  [[nodiscard]] const Gram& gram() const { return gram_; }

  /// Frees the entries that no longer fit.
  void set_allowance(std::size_t bytes);
  [[nodiscard]] bool keeps_doubles() const { return keeps_doubles_; }
  [[nodiscard]] bool keeps_floats() const { return keeps_floats_; }

  /// The product with `vectors`, which is one pass over the entries. Float is used only if it is
  /// asked for and saves_time_in_float().
  [[nodiscard]] RowMajorMatrix times(const RowMajorMatrix& vectors, Precision precision);

  [[nodiscard]] bool saves_time_in_float() const;
  /// An estimate of the norm of the matrix of errors, when the entries are in float.
  [[nodiscard]] double float_error() const;
  /// An estimate of the time of times(), in multiply-adds of a large matrix product in double.
  [[nodiscard]] double pass_cost(std::size_t vectors, Precision precision) const;

  /// Writes the given columns to `out`, which has a row step of 1.
  void copy_columns(std::span<const Index> ids, MatrixView<double> out);
  /// The entries between the given rows.
  [[nodiscard]] EigenMatrix square(std::span<const Index> ids);
  /// S K S + shift · I for the diagonal matrix S of the scales, in float or double.
  template <class T>
  [[nodiscard]] SymmetricMatrix<T> scaled(const Eigen::VectorXd& scales, double shift);

 private:
  const SymmetricMatrix<double>& doubles();
  const SymmetricMatrix<float>& floats();
  const GramColumns<double>& all_columns();
  [[nodiscard]] RowMajorMatrix times_in_float(const RowMajorMatrix& vectors);
  [[nodiscard]] RowMajorMatrix times_by_sums(const RowMajorMatrix& vectors);
  [[nodiscard]] RowMajorMatrix times_on_device(const RowMajorMatrix& vectors);

  const Gram& gram_;
  const Runtime& runtime_;
  /// Whether K v is faster as X (Xᵀ v), as under the linear kernel with few features.
  bool uses_sums_;
  bool keeps_doubles_ = false;
  bool keeps_floats_ = false;
  // Each of these is made when it is first needed.
  std::optional<SymmetricMatrix<double>> doubles_;
  std::optional<SymmetricMatrix<float>> floats_;
  std::unique_ptr<GramColumns<double>> all_columns_;
};

/// Whether so many square matrices of this size are within the memory budget.
bool squares_fit(std::size_t count, std::size_t size, const Runtime& runtime);

}  // namespace gramian

#endif
