#include "base/buffer.h"

#include <sys/mman.h>

#include <new>

namespace gramian {
namespace {

constexpr std::size_t vector_alignment = 64;
constexpr std::size_t huge_page = std::size_t{2} << 20;

void* align(void* allocation, std::size_t alignment, std::size_t bytes) {
  std::size_t space = bytes + alignment;
  return std::align(alignment, bytes, allocation, space);
}

}  // namespace

void ReleaseBytes::operator()(void*) const {
  if (mapped > 0) {
    munmap(allocation, mapped);
  } else {
    ::operator delete(allocation);
  }
}

std::unique_ptr<void, ReleaseBytes> allocate_bytes(std::size_t bytes) {
  if (bytes < huge_page) {
    // Aligned by hand: malloc's per-thread cache does not serve aligned requests.
    void* allocation = ::operator new(bytes + vector_alignment);
    return {align(allocation, vector_alignment, bytes), ReleaseBytes{allocation, 0}};
  }
  const std::size_t used = round_up(bytes, huge_page);
  const std::size_t mapped = used + huge_page;
  void* allocation =
      mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (allocation == MAP_FAILED) throw std::bad_alloc();
  void* start = align(allocation, huge_page, used);
#ifdef MADV_HUGEPAGE
  madvise(start, used, MADV_HUGEPAGE);
#endif
  return {start, ReleaseBytes{allocation, mapped}};
}

}  // namespace gramian
