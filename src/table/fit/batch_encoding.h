#ifndef GRAMIAN_TABLE_FIT_BATCH_ENCODING_H
#define GRAMIAN_TABLE_FIT_BATCH_ENCODING_H

#include <span>

#include "table/encode/encoder.h"

namespace gramian {

/// Encodes some of the table's rows without a copy of all their cells. It gives no warnings, since
/// the plan has warned of these rows already.
Rows encode_in_batches(const Encoder& encoder, const Table& table, std::span<const Index> rows);

}  // namespace gramian

#endif
