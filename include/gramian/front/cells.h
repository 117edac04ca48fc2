#ifndef GRAMIAN_FRONT_CELLS_H
#define GRAMIAN_FRONT_CELLS_H

#include "gramian/expansion.h"

namespace gramian {

/// Whether the functions differ from cell to cell. If not, their coefficients and offsets describe
/// them fully. That holds for a model of one cell too.
bool has_several_cells(const Expansion& functions);

}  // namespace gramian

#endif
