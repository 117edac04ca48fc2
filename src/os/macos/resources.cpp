#include "os/resources.h"

#include <mach/mach.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

namespace gramian::os {

std::size_t allowed_cores(std::size_t limit) {
  return std::min<std::size_t>(limit, std::thread::hardware_concurrency());
}

std::size_t available_memory() {
  const auto page = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  vm_statistics64_data_t pages = {};
  mach_msg_type_number_t size = HOST_VM_INFO64_COUNT;
  const host_t host = ::mach_host_self();
  const kern_return_t result =
      ::host_statistics64(host, HOST_VM_INFO64, reinterpret_cast<host_info64_t>(&pages), &size);
  ::mach_port_deallocate(mach_task_self(), host);
  if (result != KERN_SUCCESS) return static_cast<std::size_t>(::sysconf(_SC_PHYS_PAGES)) * page / 2;
  return (std::size_t{pages.free_count} + pages.inactive_count) * page;
}

void advise_huge_pages(void* /*start*/, std::size_t /*bytes*/) {}

}  // namespace gramian::os
