#ifndef GRAMIAN_REPORT_TEXT_WIDTH_H
#define GRAMIAN_REPORT_TEXT_WIDTH_H

#include <string>
#include <string_view>
#include <vector>

// SVG does not lay text out, so a picture must know beforehand how much room its labels take.

namespace gramian::report {

/// In pixels, for Helvetica or Arial. It errs on the wide side.
double text_width(std::string_view text, double font_size);

/// As much of the text as fits, with an ellipsis if some was cut.
std::string fit_text(std::string_view text, double pixels, double font_size);

/// The same, but cut in the middle, since names in a list often differ only at their ends.
std::string fit_name(std::string_view text, double pixels, double font_size);

/// Lines that fit, broken at spaces. A word that is too long for a line is cut.
std::vector<std::string> wrap_text(std::string_view text, double pixels, double font_size);

}  // namespace gramian::report

#endif
