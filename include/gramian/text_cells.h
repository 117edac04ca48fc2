#ifndef GRAMIAN_TEXT_CELLS_H
#define GRAMIAN_TEXT_CELLS_H

#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gramian/data.h"

namespace gramian {

struct DistinctCells;

/// A list of strings that takes little memory when they are numbers, dates, codes or categories.
/// Every string comes back byte for byte. Copies and selections share the memory of the original,
/// and keep it alive, but a change to one never shows in another.
class TextCells {
 public:
  class Iterator {
   public:
    using iterator_concept = std::forward_iterator_tag;
    using iterator_category = std::input_iterator_tag;
    using value_type = std::string;
    using difference_type = std::ptrdiff_t;
    using pointer = void;
    using reference = std::string;

    Iterator() = default;
    Iterator(const TextCells* cells, std::size_t row) : cells_(cells), row_(row) {}

    std::string operator*() const { return (*cells_)[row_]; }
    Iterator& operator++() {
      ++row_;
      return *this;
    }
    Iterator operator++(int) { return {cells_, row_++}; }
    bool operator==(const Iterator&) const = default;
    difference_type operator-(const Iterator& other) const {
      return static_cast<difference_type>(row_ - other.row_);
    }

   private:
    const TextCells* cells_ = nullptr;
    std::size_t row_ = 0;
  };
  using const_iterator = Iterator;
  using value_type = std::string;

  TextCells() = default;
  TextCells(const std::vector<std::string>& cells);
  TextCells(std::initializer_list<std::string_view> cells);

  void push_back(std::string_view cell);

  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] bool empty() const { return size() == 0; }
  /// A new string, so keep no view of it. It is const so that assigning to it does not compile.
  const std::string operator[](std::size_t row) const;
  [[nodiscard]] Iterator begin() const { return {this, 0}; }
  [[nodiscard]] Iterator end() const { return {this, size()}; }

  /// Requires rows below size(), unless there are no cells, which gives none.
  [[nodiscard]] TextCells select(std::span<const Index> rows) const;
  /// The same, for columns that are to share one list of rows.
  [[nodiscard]] TextCells select(std::shared_ptr<const std::vector<Index>> rows) const;

  /// The value of each cell that is a plain decimal with this mark, such as 7, -0.25 or 1.5e-03,
  /// and NaN for the others. This is much faster than parsing each string.
  [[nodiscard]] std::vector<double> decimals(char decimal_mark) const;
  /// The rows for which decimals() gives NaN, rising.
  [[nodiscard]] std::vector<Index> non_decimal_rows(char decimal_mark) const;

  [[nodiscard]] DistinctCells distinct() const;

 private:
  struct Storage;
  /// Where a row is in the storage.
  [[nodiscard]] std::size_t place(std::size_t row) const {
    return rows_ ? static_cast<std::size_t>((*rows_)[row]) : row;
  }

  std::shared_ptr<Storage> storage_;                ///< Null if there are no cells.
  std::shared_ptr<const std::vector<Index>> rows_;  ///< Null unless this is a selection.
};

/// The different strings among some cells, in the order in which they first occur.
struct DistinctCells {
  TextCells values;
  std::vector<Index> first_rows;  ///< For each value.
  std::vector<Index> counts;      ///< For each value, how many cells have it.
  std::vector<Index> places;      ///< For each cell, where it is among the values.
};

}  // namespace gramian

#endif
