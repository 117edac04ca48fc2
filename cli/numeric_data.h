#ifndef GRAMIAN_CLI_NUMERIC_DATA_H
#define GRAMIAN_CLI_NUMERIC_DATA_H

#include "command.h"

namespace gramian::cli {

/// A table's numbers as they stand, for a machine that has these centres and knows no columns. The
/// targets are the labels of LIBSVM text, or else the column that the command names, if any.
Dataset numeric_data(const Table& table, const Rows& centres, const Command& command);

}  // namespace gramian::cli

#endif
