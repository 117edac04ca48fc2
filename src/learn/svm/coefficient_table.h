#ifndef GRAMIAN_LEARN_SVM_COEFFICIENT_TABLE_H
#define GRAMIAN_LEARN_SVM_COEFFICIENT_TABLE_H

#include <atomic>
#include <cstddef>
#include <deque>
#include <mutex>
#include <span>
#include <vector>

#include "gramian/data.h"

namespace gramian {

/// Collects a model's matrix of coefficients before it is known which training rows will be its
/// columns.
///
/// With many classes the matrix can dwarf the data. So a few coefficients are kept in a list, and
/// many are kept in a matrix with a column for every training row, which then becomes the model's.
class CoefficientTable {
 public:
  /// `groups` has the training rows in the order of the columns, and must outlive this. All their
  /// numbers are below `data_size`.
  CoefficientTable(std::size_t height, const std::vector<std::vector<Index>>& groups,
                   std::size_t data_size);

  /// Sets the coefficients of some training rows in one row of the matrix. None may be zero. It may
  /// be called from several threads at once.
  void add(std::size_t matrix_row, std::span<const Index> rows, std::span<const double> values);

  /// Gives the matrix without its empty columns. `support` receives the training row of each
  /// column, and `counts` the number of columns of each group.
  Matrix finish(std::vector<Index>& support, std::vector<std::size_t>& counts);

 private:
  struct Listed {
    Index matrix_row;
    Index row;
    double value;
  };

  [[nodiscard]] std::vector<char> used_columns() const;
  void move_list_to_matrix();
  void drop_columns(const std::vector<char>& used, std::size_t kept);

  const std::vector<std::vector<Index>>& groups_;
  std::vector<Index> column_of_;  ///< By training row.
  Matrix matrix_;                 ///< It has its shape from the start, but at first no values.
  std::atomic<bool> has_matrix_ = false;
  std::mutex list_mutex_;
  std::deque<Listed> list_;
};

}  // namespace gramian

#endif
