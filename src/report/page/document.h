#ifndef GRAMIAN_REPORT_PAGE_DOCUMENT_H
#define GRAMIAN_REPORT_PAGE_DOCUMENT_H

#include <string_view>

#include "gramian/front/report.h"

namespace gramian::report {

/// Gives the page's content its styles and its frame.
ReportPage page_around(std::string_view title, std::string_view html);

}  // namespace gramian::report

#endif
