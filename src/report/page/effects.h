#ifndef GRAMIAN_REPORT_PAGE_EFFECTS_H
#define GRAMIAN_REPORT_PAGE_EFFECTS_H

#include <string>

#include "report/page/findings.h"

// Figures of how one feature's Shapley values depend on its value, as HTML.

namespace gramian::report {

/// For numbers and dates: a dot for each row, and a trend line.
std::string number_effect(const Findings& findings, std::size_t feature);

/// A bar for each of the commonest categories.
std::string category_effect(const Findings& findings, std::size_t feature,
                            const ColumnSpec& column);

/// A bar for each of the words that matter most.
std::string word_effect(const Findings& findings, std::size_t feature);

}  // namespace gramian::report

#endif
