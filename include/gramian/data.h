#ifndef GRAMIAN_DATA_H
#define GRAMIAN_DATA_H

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace gramian {

/// The number of a row or a column, from 0.
using Index = std::int32_t;

struct RowStorage;

/// Immutable feature rows. Copies share their storage.
///
/// Every factory throws InputError for a value that is not finite or a shape that does not add up.
class Rows {
 public:
  /// No rows.
  Rows();

  /// Row-major values.
  static Rows dense(std::vector<double> values, std::size_t columns);

  /// Row-major values, not copied. They must outlive the rows, which `owner` can see to.
  /// A trained model keeps no reference to them.
  static Rows view(std::span<const double> values, std::size_t columns,
                   std::shared_ptr<const void> owner = {});
  static Rows view(std::span<const float> values, std::size_t columns,
                   std::shared_ptr<const void> owner = {});

  /// Compressed sparse rows: row i holds the entries offsets[i] to offsets[i + 1].
  /// The indices of a row may come in any order, but not twice.
  static Rows sparse(std::vector<std::int64_t> offsets, std::vector<Index> indices,
                     std::vector<double> values, std::size_t columns);

  /// UTF-8 strings, for string kernels. They have no columns.
  static Rows strings(std::vector<std::string> strings);

  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] std::size_t columns() const;
  [[nodiscard]] bool is_sparse() const;

  [[nodiscard]] bool is_text() const;
  /// Requires is_text().
  [[nodiscard]] const std::string& text(std::size_t row) const;

  struct Entry {
    Index column;
    double value;
  };
  /// The non-zero entries of a row, by rising column.
  [[nodiscard]] std::vector<Entry> entries(std::size_t row) const;

  /// A copy of the given rows, in the given order.
  [[nodiscard]] Rows select(std::span<const Index> rows) const;

  /// For the library's own use.
  [[nodiscard]] const RowStorage& storage() const { return *storage_; }

 private:
  friend Rows as_unchanging(const Rows& rows);

  explicit Rows(std::shared_ptr<const RowStorage> storage);
  std::shared_ptr<const RowStorage> storage_;
};

/// Rows with what is to be learnt from them.
struct Dataset {
  Rows rows = {};
  /// A class label or a regression target for each row. One-class training ignores them.
  std::vector<double> targets = {};
  /// Empty, or a weight for each row: k counts as k copies of the row, and 0 as its absence.
  std::vector<double> weights = {};
};

/// A row-major table of results.
struct Matrix {
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::vector<double> values = {};

  [[nodiscard]] double operator()(std::size_t row, std::size_t column) const {
    return values[row * columns + column];
  }
  [[nodiscard]] double& operator()(std::size_t row, std::size_t column) {
    return values[row * columns + column];
  }
};

}  // namespace gramian

#endif
