#include "os/fork.h"

#include "os/windows/system.h"

namespace gramian::os {

void watch_forks(void (* /*before*/)(), void (* /*in_parent*/)(), void (* /*in_child*/)()) {}

std::int64_t process_id() { return ::GetCurrentProcessId(); }

}  // namespace gramian::os
