#ifndef GRAMIAN_REPORT_PAGE_PHRASES_H
#define GRAMIAN_REPORT_PAGE_PHRASES_H

#include <string>
#include <string_view>

#include "evaluate/curves.h"

// How the page words names and figures. All of these give text, and not markup.

namespace gramian::report {

/// A class or a column within a sentence, cut short if it is long.
std::string in_quotes(std::string_view name);

/// Errors are in the target's units, and may be of any size. Other scores have three decimals.
std::string score_text(double score, std::string_view name = "");
std::string score_name(const std::string& name);

/// To some significant digits, with commas between thousands, as in 17,800.
std::string amount_text(double value, int digits);

/// With enough digits to show a difference of the size of `error`.
std::string amount_within(double value, double error, int fewest_digits = 4);

/// Such as +0.25.
std::string signed_text(double value);

/// Such as "between 14% and 37%", which is the 95% interval of a share.
std::string range_text(std::size_t count, std::size_t total);

std::string share_text(std::size_t count, std::size_t total);

/// "is" or "are".
std::string_view is_or_are(std::size_t count);

}  // namespace gramian::report

#endif
