#ifndef GRAMIAN_OS_FORK_H
#define GRAMIAN_OS_FORK_H

#include <cstdint>

#include "gramian/front/process.h"

namespace gramian {

/// To be called before a thread pool is made.
void note_threads_started();

/// Whether a thread pool had been made before this process was forked. Such a pool has lost its
/// threads and may be locked, so it must not be touched.
bool forked_from_threads();

namespace os {

/// Has these functions called around every fork. Windows never forks.
void watch_forks(void (*before)(), void (*in_parent)(), void (*in_child)());

std::int64_t process_id();

}  // namespace os
}  // namespace gramian

#endif
