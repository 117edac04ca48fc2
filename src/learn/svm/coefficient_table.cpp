#include "learn/svm/coefficient_table.h"

#include <utility>

namespace gramian {

CoefficientTable::CoefficientTable(std::size_t height,
                                   const std::vector<std::vector<Index>>& groups,
                                   std::size_t data_size)
    : groups_(groups), column_of_(data_size), matrix_{height, 0} {
  for (const std::vector<Index>& group : groups) {
    for (const Index row : group) column_of_[row] = static_cast<Index>(matrix_.columns++);
  }
}

void CoefficientTable::add(std::size_t matrix_row, std::span<const Index> rows,
                           std::span<const double> values) {
  if (!has_matrix_) {
    const std::lock_guard lock(list_mutex_);
    // The list may take a quarter of the bytes of the full matrix.
    const std::size_t longest_list =
        matrix_.rows * matrix_.columns * sizeof(double) / sizeof(Listed) / 4;
    if (!has_matrix_ && list_.size() + rows.size() <= longest_list) {
      for (std::size_t k = 0; k < rows.size(); ++k) {
        list_.push_back({static_cast<Index>(matrix_row), rows[k], values[k]});
      }
      return;
    }
    if (!has_matrix_) move_list_to_matrix();
  }
  for (std::size_t k = 0; k < rows.size(); ++k) {
    matrix_(matrix_row, column_of_[rows[k]]) = values[k];
  }
}

Matrix CoefficientTable::finish(std::vector<Index>& support, std::vector<std::size_t>& counts) {
  const std::vector<char> used = used_columns();
  for (const std::vector<Index>& group : groups_) {
    const std::size_t before = support.size();
    for (const Index row : group) {
      if (used[column_of_[row]] == 0) continue;
      column_of_[row] = static_cast<Index>(support.size());
      support.push_back(row);
    }
    counts.push_back(support.size() - before);
  }
  if (has_matrix_) {
    drop_columns(used, support.size());
  } else {
    matrix_.columns = support.size();
    move_list_to_matrix();
  }
  return std::move(matrix_);
}

std::vector<char> CoefficientTable::used_columns() const {
  std::vector<char> used(matrix_.columns);
  for (const Listed& listed : list_) used[column_of_[listed.row]] = 1;
  for (std::size_t c = 0; has_matrix_ && c < used.size(); ++c) {
    for (std::size_t r = 0; r < matrix_.rows && used[c] == 0; ++r) {
      if (matrix_(r, c) != 0) used[c] = 1;
    }
  }
  return used;
}

void CoefficientTable::move_list_to_matrix() {
  matrix_.values.resize(matrix_.rows * matrix_.columns);
  for (const Listed& listed : std::exchange(list_, {})) {
    matrix_(listed.matrix_row, column_of_[listed.row]) = listed.value;
  }
  has_matrix_ = true;
}

void CoefficientTable::drop_columns(const std::vector<char>& used, std::size_t kept) {
  if (kept == matrix_.columns) return;
  std::size_t size = 0;
  for (std::size_t r = 0; r < matrix_.rows; ++r) {
    for (std::size_t c = 0; c < used.size(); ++c) {
      if (used[c] != 0) matrix_.values[size++] = matrix_(r, c);
    }
  }
  matrix_.columns = kept;
  matrix_.values.resize(size);
  // Giving the room back takes a copy, which raises the peak. That pays only if it is a small one.
  if (2 * kept <= used.size()) matrix_.values.shrink_to_fit();
}

}  // namespace gramian
