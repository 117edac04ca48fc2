#include "base/buffer.h"

#include <new>

#include "base/huge_pages.h"
#include "os/resources.h"

namespace gramian {
namespace {

constexpr std::size_t vector_alignment = 64;
constexpr std::size_t huge_page = std::size_t{2} << 20;

void* align(void* allocation, std::size_t alignment, std::size_t bytes) {
  std::size_t space = bytes + alignment;
  return std::align(alignment, bytes, allocation, space);
}

}  // namespace

void prefer_huge_pages(void* start, std::size_t bytes) {
  if (std::align(huge_page, huge_page, start, bytes) == nullptr) return;
  os::advise_huge_pages(start, bytes / huge_page * huge_page);
}

void ReleaseBytes::operator()(void*) const { ::operator delete(allocation); }

std::unique_ptr<void, ReleaseBytes> allocate_bytes(std::size_t bytes) {
  // Aligned by hand, since malloc is slow to reuse aligned blocks.
  const bool huge = bytes >= huge_page;
  const std::size_t alignment = huge ? huge_page : vector_alignment;
  const std::size_t used = round_up(bytes, alignment);
  void* allocation = ::operator new(used + alignment);
  void* start = align(allocation, alignment, used);
  prefer_huge_pages(start, used);
  return {start, ReleaseBytes{allocation}};
}

}  // namespace gramian
