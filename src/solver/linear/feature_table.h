#ifndef GRAMIAN_SOLVER_LINEAR_FEATURE_TABLE_H
#define GRAMIAN_SOLVER_LINEAR_FEATURE_TABLE_H

#include <span>
#include <vector>

#include "base/runtime.h"
#include "data/row_storage.h"
#include "solver/linear/vector_ops.h"

namespace gramian {

/// Whether the rows may all be moved by one vector. That changes nothing if the intercept is free,
/// and rows around the origin are much easier for coordinate descent.
enum class Centring { allowed, forbidden };

/// The rows that a linear function is fitted to, each with one more feature that is constant.
///
/// Rows are read in place where that is fast. They are copied if the other form, dense or sparse,
/// suits them better, or if most of their columns are unused. Sums are split among threads by the
/// size of the data alone, so no result depends on the number of threads.
class FeatureTable {
 public:
  /// Row i of the table is row ids[i] of `source`. Requires a row.
  FeatureTable(const Rows& source, std::span<const Index> ids, double constant, Centring centring,
               const Runtime& runtime);

  [[nodiscard]] std::size_t size() const { return ids_.size(); }
  /// The length of a weight vector. Its last weight is that of the constant.
  [[nodiscard]] std::size_t width() const { return columns_ + 1; }
  [[nodiscard]] double constant() const { return constant_; }
  [[nodiscard]] bool is_sparse() const { return storage_->is_sparse(); }
  /// The mean number of stored values in a row.
  [[nodiscard]] double row_length() const { return row_length_; }
  /// The work of one dot() or add(), in the unit of linear_policy.h.
  [[nodiscard]] double row_work() const;
  /// |x|² of each row, without the constant.
  [[nodiscard]] std::span<const double> squared_norms() const { return squared_norms_; }
  /// 0, 1, ... size() - 1.
  [[nodiscard]] std::span<const Index> all() const { return all_; }
  /// What was subtracted from every row. Empty if the rows are sparse.
  [[nodiscard]] std::span<const double> centre() const { return centre_; }
  [[nodiscard]] std::size_t source_column(std::size_t column) const {
    return source_columns_.empty() ? column : static_cast<std::size_t>(source_columns_[column]);
  }

  [[nodiscard]] double dot(Index row, const double* weights) const;
  /// weights += factor · row.
  void add(Index row, double factor, double* weights) const;
  /// Starts to fetch a row from memory, for a caller that visits rows in a random order.
  void prefetch(Index row) const;

  /// out[k] = row rows[k] · weights.
  void multiply(std::span<const Index> rows, const double* weights, double* out,
                const Runtime& runtime) const;
  /// out += Σ factors[k] · row rows[k].
  void add_rows(std::span<const Index> rows, const double* factors, double* out,
                const Runtime& runtime) const;
  /// out += Σ factors[k] · (row rows[k] · vector) · row rows[k].
  void add_projections(std::span<const Index> rows, const double* factors, const double* vector,
                       double* out, const Runtime& runtime) const;

  /// Calls visit(column, value) by rising column, for the stored values and then the constant.
  template <class Visit>
  void for_each_value(Index row, Visit&& visit) const {
    if (is_sparse()) {
      storage_->for_each_stored(ids_[row], visit);
    } else {
      storage_->for_each_stored(ids_[row], [&](std::size_t column, double value) {
        visit(column, value - centre_[column]);
      });
    }
    visit(columns_, constant_);
  }

 private:
  void choose_form();
  void copy_as_sparse();
  void copy_as_dense();
  void drop_unused_columns(std::size_t stored);
  void adopt(Rows copy);
  void measure_rows(const Runtime& runtime);
  [[nodiscard]] std::size_t stored_values() const;
  [[nodiscard]] DenseView view() const;
  [[nodiscard]] Scattered sparse_row(Index row) const;
  void multiply_here(std::span<const Index> rows, const double* weights, double* out) const;
  void add_rows_here(std::span<const Index> rows, const double* factors, double* out) const;
  /// Calls add(begin, end, sums) on parts of `count` rows, and adds all the sums to `out`.
  template <class Add>
  void sum_in_parts(std::size_t count, double* out, const Runtime& runtime, const Add& add) const;

  Rows rows_;
  const RowStorage* storage_;
  std::vector<Index> ids_;
  std::vector<Index> all_;
  std::size_t columns_;
  double constant_;
  double row_length_ = 0;
  std::vector<Index> source_columns_;  ///< Empty if all columns are kept.
  std::vector<double> centre_;
  std::vector<double> squared_norms_;
};

}  // namespace gramian

#endif
