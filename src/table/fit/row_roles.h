#ifndef GRAMIAN_TABLE_FIT_ROW_ROLES_H
#define GRAMIAN_TABLE_FIT_ROW_ROLES_H

#include <map>
#include <string>
#include <vector>

#include "table/fit/fit_plan.h"

// The columns that say how a row is to be used: its weight, its group and its time.

namespace gramian {

/// A weight for each row of the table, scaled to a mean of 1 over `rows`, and 0 for the others.
/// Takes those of weight 0 out of `rows`, with a warning. Throws InputError for a weight that is
/// missing or negative, and if all are 0.
std::vector<double> read_weights(const Table& table, const TableColumn& column,
                                 const CellRules& rules, std::vector<Index>& rows,
                                 std::vector<Warning>& warnings);

/// A number for each row that is the same for equal values, and -1 where the cell is missing.
std::vector<Index> number_values(const TableColumn& column, const CellRules& rules);

/// Reads the weights, groups and times of the plan's rows, and spells their columns in its request
/// as the table does.
void plan_row_roles(const Table& table, DetailedPlan& plan);

/// The request's column types, with the weights and the groups ignored. Throws InputError if one of
/// those is given another type.
std::map<std::string, ColumnType> types_with_roles(const Table& table, const FitRequest& request);

/// Says in each column's reason what role it has.
void note_roles(const FitRequest& request, std::vector<ColumnSpec>& specs);

}  // namespace gramian

#endif
