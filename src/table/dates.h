#ifndef GRAMIAN_TABLE_DATES_H
#define GRAMIAN_TABLE_DATES_H

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "table/table.h"

namespace gramian {

/// How to read 01/02/2024.
enum class DateOrder { unknown, day_first, month_first };

/// Days since 1970, with the time of day as a fraction. Under an unknown order, nothing for a date
/// that the order would change.
std::optional<double> parse_date(std::string_view cell, DateOrder order);

/// Whether either order makes a date of the cell.
bool is_date(std::string_view cell);

/// The order that the first telling cell shows.
DateOrder find_date_order(const TableColumn& column);

/// NaN where a cell is missing. Throws InputError, naming the line, for one that is no sure date.
std::vector<double> read_dates(const Table& table, const TableColumn& column, DateOrder order);

/// Such as 2024-12-31.
std::string date_text(double days);

}  // namespace gramian

#endif
