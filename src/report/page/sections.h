#ifndef GRAMIAN_REPORT_PAGE_SECTIONS_H
#define GRAMIAN_REPORT_PAGE_SECTIONS_H

#include <string>

#include "report/page/findings.h"

// The page's sections, in their order. Each gives HTML, or nothing if it does not apply.

namespace gramian::report {

std::string verdict_section(const Findings& findings);
std::string columns_section(const Findings& findings);
std::string anomaly_section(const Findings& findings);
std::string class_section(const Findings& findings);
std::string threshold_section(const Findings& findings);
std::string number_section(const Findings& findings);
std::string examples_section(const Findings& findings);
std::string boundary_section(const Findings& findings);
std::string details_section(const Findings& findings);

}  // namespace gramian::report

#endif
