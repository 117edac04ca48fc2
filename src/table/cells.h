#ifndef GRAMIAN_TABLE_CELLS_H
#define GRAMIAN_TABLE_CELLS_H

#include <optional>
#include <string_view>

// What the text of one cell means.

namespace gramian {

/// Without the spaces, no-break spaces and control characters around it.
std::string_view trim(std::string_view cell);

/// Empty, or a spelling such as NA that is nobody's class.
bool is_missing_label(std::string_view cell);

/// As is_missing_label(), and also words and dashes, such as "none", that could be a class.
bool is_missing(std::string_view cell);

struct Amount {
  double value = 0;
  std::string_view symbol = {};  ///< A currency sign, "%" or nothing.
};

/// A finite number, perhaps with thousands separators and a symbol. 5% is 0.05.
std::optional<Amount> parse_amount(std::string_view cell, char decimal_mark);

constexpr char other_mark(char decimal_mark) { return decimal_mark == '.' ? ',' : '.'; }

/// Whether either decimal mark makes a number of the cell.
bool is_number(std::string_view cell);

/// Whether the two decimal marks make different numbers of it, as of 1.234.
bool has_two_readings(std::string_view cell);

}  // namespace gramian

#endif
