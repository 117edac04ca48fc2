#include "os/resources.h"

#include <algorithm>
#include <bit>

#include "os/windows/system.h"

namespace gramian::os {

std::size_t allowed_cores(std::size_t limit) {
  DWORD_PTR allowed = 0;
  DWORD_PTR present = 0;
  ::GetProcessAffinityMask(::GetCurrentProcess(), &allowed, &present);
  // A mask covers one group of at most 64 cores, so it counts only if it leaves some out.
  const std::size_t cores = allowed != present ? static_cast<DWORD>(std::popcount(allowed))
                                               : ::GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
  return std::min(limit, cores);
}

std::size_t available_memory() {
  MEMORYSTATUSEX memory = {};
  memory.dwLength = sizeof(memory);
  if (!::GlobalMemoryStatusEx(&memory)) fail_with_last_error();
  // An allocation fails once the commit limit is reached, even if its pages are never touched.
  return std::min(memory.ullAvailPhys, memory.ullAvailPageFile);
}

void advise_huge_pages(void* /*start*/, std::size_t /*bytes*/) {}

}  // namespace gramian::os
