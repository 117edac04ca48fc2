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

template <class Value>
std::optional<Value> value_named(const NamedValues<Value>& values, std::string_view name) {
  for (const auto& [key, value] : values) {
    if (key == name) return value;
  }
  return std::nullopt;
}

/// What the reader calls this column.
std::string shown_name(const ColumnNames& names, const std::string& column);

}  // namespace gramian::report

#endif
