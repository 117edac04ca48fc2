#include "numeric_data.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "gramian/front/text.h"

namespace gramian::cli {
namespace {

double number_in(const Table& table, const TableColumn& column, std::size_t row) {
  std::string cell = column.text(row);
  std::ranges::replace(cell, column.decimal_mark, '.');
  try {
    return parse_number(cell);
  } catch (const InputError& cause) {
    throw InputError(fmt::format("{}: this model takes only numbers, but in the column {}: {}",
                                 table.locate(row), quote_word(column.name), cause.what()));
  }
}

/// Dense centres give dense rows, so that the compressed model takes what the original took.
Rows rows_of_libsvm_text(const Table& table, const Rows& features, const Rows& centres,
                         Index first) {
  std::vector<std::int64_t> offsets = {0};
  std::vector<Index> columns;
  std::size_t width = centres.columns();
  std::vector<double> values(centres.is_sparse() ? 0 : features.size() * width);
  for (std::size_t row = 0; row < features.size(); ++row) {
    for (const auto [index, value] : features.entries(row)) {
      if (index < first) {
        throw InputError(
            fmt::format("{}: a feature has the index 0; give --zero-based", table.locate(row)));
      }
      const auto column = static_cast<std::size_t>(index - first);
      if (centres.is_sparse()) {
        columns.push_back(index - first);
        values.push_back(value);
        width = std::max(width, column + 1);
      } else if (column < width) {
        values[row * width + column] = value;
      } else {
        throw InputError(fmt::format("{}: a feature has the index {}, but the model takes only {}",
                                     table.locate(row), index, width));
      }
    }
    offsets.push_back(std::ssize(columns));
  }
  if (!centres.is_sparse()) return Rows::dense(std::move(values), width);
  return Rows::sparse(std::move(offsets), std::move(columns), std::move(values), width);
}

Rows rows_of_columns(const Table& table, const TableColumn* target, const Rows& centres) {
  const std::size_t width = table.columns.size() - (target == nullptr ? 0 : 1);
  if (centres.is_sparse() ? width < centres.columns() : width != centres.columns()) {
    throw InputError(fmt::format("{} has {} columns of features, but the model takes {}{}",
                                 table.source, width, centres.columns(),
                                 target == nullptr ? "; --target names one that is none" : ""));
  }
  std::vector<double> values;
  values.reserve(table.size() * width);
  for (std::size_t row = 0; row < table.size(); ++row) {
    for (const TableColumn& column : table.columns) {
      if (&column != target) values.push_back(number_in(table, column, row));
    }
  }
  return Rows::dense(std::move(values), width);
}

}  // namespace

Dataset numeric_data(const Table& table, const Rows& centres, const Command& command) {
  if (centres.is_text())
    throw InputError("this model takes strings; compress it with gramian.compress in Python");
  const std::string name = table.features ? "label" : command.request.target;
  const TableColumn* target = name.empty() ? nullptr : &table.column(name);
  Dataset data;
  data.rows = table.features
                  ? rows_of_libsvm_text(table, *table.features, centres, command.zero_based ? 0 : 1)
                  : rows_of_columns(table, target, centres);
  for (std::size_t row = 0; target != nullptr && row < table.size(); ++row)
    data.targets.push_back(number_in(table, *target, row));
  return data;
}

}  // namespace gramian::cli
