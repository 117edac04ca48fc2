#include "os/fork.h"

#include <pthread.h>
#include <unistd.h>

namespace gramian::os {

void watch_forks(void (*before)(), void (*in_parent)(), void (*in_child)()) {
  ::pthread_atfork(before, in_parent, in_child);
}

std::int64_t process_id() { return ::getpid(); }

}  // namespace gramian::os
