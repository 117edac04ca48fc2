#ifndef GRAMIAN_REPORT_PAGE_VERDICT_H
#define GRAMIAN_REPORT_PAGE_VERDICT_H

#include <string>
#include <vector>

#include "report/page/findings.h"

// What the page says first, in sentences.

namespace gramian::report {

/// How good the model is, and against which baseline. The first sentence matters most.
std::vector<std::string> verdict_of(const Findings& findings);

/// What to distrust. The fit's warnings come last.
std::vector<std::string> doubts_about(const Findings& findings);

/// The classes of which more rows are missed than found, with the most misses first.
std::vector<std::size_t> mostly_missed(const Findings& findings);

/// The class that the verdict begins with, if accuracy would give a false idea.
std::optional<std::size_t> leading_class(const Findings& findings);

/// How far a model's first score is above a baseline's.
enum class Standing { no_better, within_margin, better };
/// The two are compared on the same rows. Nothing if there is no such baseline.
std::optional<Standing> standing_against(const Findings& findings, std::string_view baseline);

/// Such as "misses 38 of the 50 held-out rows that are “yes”".
std::string misses_text(const Findings& findings, std::size_t place);

}  // namespace gramian::report

#endif
