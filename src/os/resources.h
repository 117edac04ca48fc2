#ifndef GRAMIAN_OS_RESOURCES_H
#define GRAMIAN_OS_RESOURCES_H

#include <cstddef>

namespace gramian::os {

/// The cores that this process may run on, within a container's CPU quota, but at most `limit`.
std::size_t allowed_cores(std::size_t limit);

/// The bytes that this process can still take.
std::size_t available_memory();

/// Asks for huge pages for a block that consists of whole ones. Only Linux can be asked.
void advise_huge_pages(void* start, std::size_t bytes);

}  // namespace gramian::os

#endif
