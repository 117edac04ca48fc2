#ifndef GRAMIAN_PLOT_PICTURES_H
#define GRAMIAN_PLOT_PICTURES_H

#include <cstdint>
#include <string>

#include "table/table_fit.h"

namespace gramian {

/// An SVG of the model among the table's rows, which need not have the target.
std::string draw_model(const TableModel& model, const Table& table, std::uint64_t seed,
                       const Context& context);

/// One self-contained HTML page.
std::string write_report(const Table& table, const FitPlan& plan, const TableFit& fit,
                         const Context& context);

}  // namespace gramian

#endif
