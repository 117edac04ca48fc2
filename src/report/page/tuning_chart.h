#ifndef GRAMIAN_REPORT_PAGE_TUNING_CHART_H
#define GRAMIAN_REPORT_PAGE_TUNING_CHART_H

#include <string>
#include <string_view>

#include "gramian/tune.h"

namespace gramian::report {

/// The chosen kernel's scores over the two parameters that varied most. Requires a trial.
std::string tuning_chart(const Tuning& tuning, std::string_view score_name,
                         const std::string& title, double width);

}  // namespace gramian::report

#endif
