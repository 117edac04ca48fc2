#ifndef GRAMIAN_IO_TABLE_SECTIONS_H
#define GRAMIAN_IO_TABLE_SECTIONS_H

#include "io/sections.h"
#include "table/table_model.h"

namespace gramian {

/// The "machine" is "table", so that no reader takes the inner machine without its encoder.
void put_model(const TableModel& model, Sections& sections);
TableModel get_table_model(const Sections& sections);

}  // namespace gramian

#endif
