#ifndef GRAMIAN_FRONT_FIT_REQUEST_H
#define GRAMIAN_FRONT_FIT_REQUEST_H

#include "gramian/table.h"

namespace gramian {

/// Throws InputError if fit_table() would refuse the request on any table, as it does settings
/// that contradict each other.
void check_without_table(const FitRequest& request);

}  // namespace gramian

#endif
