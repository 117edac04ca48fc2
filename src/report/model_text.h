#ifndef GRAMIAN_REPORT_MODEL_TEXT_H
#define GRAMIAN_REPORT_MODEL_TEXT_H

#include <optional>
#include <string>
#include <string_view>

#include "gramian/front/pictures.h"
#include "table/fit/table_model.h"

// How a table model and its parts are named in pictures and in the report.

namespace gramian::report {

/// The expression with its numbers rounded, for reading.
std::string short_text(const Kernel& kernel);

/// Such as "one-class SVM".
std::string machine_text(const TableModelData& model);

std::optional<double> parameter_of(const TableModelData& model, std::string_view name);

/// What the reader calls this column.
std::string shown_name(const ColumnNames& names, const std::string& column);

}  // namespace gramian::report

#endif
