#include "os/resources.h"

#include <sched.h>
#include <sys/mman.h>

#include <algorithm>
#include <thread>

#include "os/linux/limits.h"

namespace gramian::os {

std::size_t allowed_cores(std::size_t limit) {
  cpu_set_t mask;
  const bool has_mask = sched_getaffinity(0, sizeof(mask), &mask) == 0;
  const std::size_t cores = std::min<std::size_t>(
      limit, has_mask ? CPU_COUNT(&mask) : std::thread::hardware_concurrency());
  // Finding the quota means reading several files, which a single core can do without.
  return cores > 1 ? std::min(cores, cpu_quota("/").value_or(cores)) : cores;
}

std::size_t available_memory() { return memory_left("/"); }

void advise_huge_pages(void* start, std::size_t bytes) { ::madvise(start, bytes, MADV_HUGEPAGE); }

}  // namespace gramian::os
