#ifndef GRAMIAN_IO_NON_DATA_ROWS_H
#define GRAMIAN_IO_NON_DATA_ROWS_H

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "io/csv_records.h"

namespace gramian {

/// Spots rows that have a table's shape but are not data: totals, and dashes under the header.
class NonDataRows {
 public:
  /// Takes every row in turn, and gives the cause if it is such a one.
  std::optional<std::string> check(const Record& row, bool is_last, char decimal_mark);

 private:
  struct Sum {
    double value = 0;
    std::size_t terms = 0;  ///< Those that are not 0.
  };
  std::vector<Sum> sums_;
  std::set<std::string> total_labels_;
  std::size_t rows_ = 0;
};

}  // namespace gramian

#endif
