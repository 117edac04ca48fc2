#ifndef GRAMIAN_REPORT_PAGE_COLUMN_CELLS_H
#define GRAMIAN_REPORT_PAGE_COLUMN_CELLS_H

#include <string>
#include <vector>

#include "report/page/findings.h"

// A feature's values in some rows, as the user knows them.

namespace gramian::report {

/// Numbers, or dates in days since 1970. NaN where one is missing. Requires a column of either
/// type, or a feature of LIBSVM text.
std::vector<double> numbers_in(const Findings& findings, const Table& rows,
                               const std::string& feature);

/// The model's spelling of each category, or "(missing)", or "(other)" for one that it does not
/// tell apart.
std::vector<std::string> categories_in(const Findings& findings, const Table& rows,
                                       const ColumnSpec& column);

/// The cell of the first row.
std::string cell_in(const Findings& findings, const Table& rows, const std::string& feature);

}  // namespace gramian::report

#endif
