#ifndef GRAMIAN_REPORT_MARKUP_H
#define GRAMIAN_REPORT_MARKUP_H

#include <cstddef>
#include <string>
#include <string_view>

namespace gramian::report {

/// Text that stays text in SVG and HTML. What XML forbids, and bytes that are not UTF-8, become
/// the replacement character.
std::string escape(std::string_view text);

/// At most `length` characters, the last being an ellipsis if some were cut.
std::string shorten(std::string_view text, std::size_t length);

/// A column's or a class's name, for text that can wrap. Names may differ in any part, so only a
/// very long one is cut, and then in the middle.
std::string shorten_name(std::string_view name);

/// Such as 12,345.
std::string count_text(std::size_t count);

/// Such as "1 row" and "1,200 held-out rows".
std::string rows_text(std::size_t count, std::string_view kind = "");

/// Such as 83%. A decimal is given near 0% and 100%, and neither is reached by rounding.
std::string percent_text(double share);

/// To some significant digits, and without an exponent where that is short enough.
std::string number_text(double value, int digits);

}  // namespace gramian::report

#endif
