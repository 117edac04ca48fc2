// Device memory, pinned memory, and the copies between them.
#include <algorithm>
#include <cstdint>
#include <cstring>
#include <map>
#include <new>

#include "driver.h"
#include "stand_in.h"

/// All pools share the counts in `usage`, so a pool itself holds nothing.
struct CUmemPoolHandle_st {};

namespace gramian::stand_in {
namespace {

/// Each block is an allocation of its own, so that AddressSanitizer guards its ends.
class Blocks {
 public:
  struct Block {
    std::size_t bytes;
    /// Device memory exists only from when its stream reaches the allocation.
    bool exists;
  };

  void* add(Block block) {
    void* start = operator new(block.bytes, alignment);
    blocks_[start] = block;
    ++usage.open_resources;
    return start;
  }

  void remove(void* start) {
    require(at(start).exists, "memory must not be freed before its stream has allocated it");
    blocks_.erase(start);
    operator delete(start, alignment);
    --usage.open_resources;
  }

  Block& at(const void* start) {
    require(blocks_.contains(start), "only the start of a block may be freed, and only once");
    return blocks_[start];
  }

  [[nodiscard]] bool hold(const void* start, std::size_t bytes) const {
    const auto next = blocks_.upper_bound(start);
    if (next == blocks_.begin()) return false;
    const auto& [first, block] = *std::prev(next);
    return block.exists && address(start) + bytes <= address(first) + block.bytes;
  }

 private:
  static constexpr std::align_val_t alignment{256};
  static std::uintptr_t address(const void* p) { return reinterpret_cast<std::uintptr_t>(p); }

  std::map<const void*, Block> blocks_;
};

Blocks device_blocks;
Blocks pinned_blocks;

/// As floats or doubles these bytes are NaNs, so that reading them spoils a result.
void poison(void* memory, std::size_t bytes) { std::memset(memory, 0xff, bytes); }

}  // namespace

void require_device_memory(const void* start, std::size_t bytes) {
  require(
      bytes == 0 || device_blocks.hold(start, bytes),
      "device memory must be used within its block, after its allocation and before its release");
}

}  // namespace gramian::stand_in

using namespace gramian::stand_in;

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  const std::lock_guard lock(driver_mutex);
  *total = current_device == 0 ? device_bytes : 0;
  *free = current_device == 0 ? device_bytes - usage.reserved_bytes : 0;
  return cudaSuccess;
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  const std::lock_guard lock(driver_mutex);
  require(properties->allocType == cudaMemAllocationTypePinned &&
              properties->location.type == cudaMemLocationTypeDevice &&
              properties->location.id == 0,
          "a pool must be of pinned memory on the first device");
  if (call_fails()) return out_of_memory();
  *pool = new CUmemPoolHandle_st;
  ++usage.open_resources;
  return cudaSuccess;
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t, cudaMemPoolAttr attribute, void*) {
  require(attribute == cudaMemPoolAttrReleaseThreshold, "a pool's current counts cannot be set");
  return cudaSuccess;
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t, cudaMemPoolAttr attribute, void* value) {
  const std::lock_guard lock(driver_mutex);
  *static_cast<std::uint64_t*>(value) =
      attribute == cudaMemPoolAttrUsedMemCurrent ? usage.used_bytes : usage.reserved_bytes;
  return cudaSuccess;
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t, std::size_t kept) {
  const std::lock_guard lock(driver_mutex);
  usage.reserved_bytes = std::clamp(kept, usage.used_bytes, usage.reserved_bytes);
  return cudaSuccess;
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  cudaMemPoolTrimTo(pool, 0);
  const std::lock_guard lock(driver_mutex);
  delete pool;
  --usage.open_resources;
  return cudaSuccess;
}

cudaError_t cudaMallocFromPoolAsync(void** memory, std::size_t bytes, cudaMemPool_t,
                                    cudaStream_t stream) {
  const std::lock_guard lock(driver_mutex);
  if (call_fails() || bytes > device_bytes - usage.used_bytes) return out_of_memory();
  usage.used_bytes += bytes;
  usage.peak_bytes = std::max(usage.peak_bytes, usage.used_bytes);
  usage.reserved_bytes = std::max(usage.reserved_bytes, usage.used_bytes);
  void* start = *memory = device_blocks.add({.bytes = bytes, .exists = false});
  enqueue(stream, [=] {
    poison(start, bytes);
    device_blocks.at(start).exists = true;
  });
  return cudaSuccess;
}

cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream) {
  const std::lock_guard lock(driver_mutex);
  const std::size_t bytes = device_blocks.at(memory).bytes;
  // A pool may give this memory to the stream's next allocation, so it counts as free already.
  usage.used_bytes -= bytes;
  enqueue(stream, [=] {
    poison(memory, bytes);
    device_blocks.remove(memory);
  });
  return cudaSuccess;
}

cudaError_t cudaMallocHost(void** memory, std::size_t bytes) {
  const std::lock_guard lock(driver_mutex);
  if (call_fails()) return out_of_memory();
  *memory = pinned_blocks.add({.bytes = bytes, .exists = true});
  return cudaSuccess;
}

cudaError_t cudaFreeHost(void* memory) {
  const std::lock_guard lock(driver_mutex);
  pinned_blocks.remove(memory);
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  const std::lock_guard lock(driver_mutex);
  if (call_fails()) return out_of_memory();
  enqueue(stream, [=] {
    const bool downloads = kind == cudaMemcpyDeviceToHost;
    require_device_memory(downloads ? from : to, bytes);
    require(pinned_blocks.hold(downloads ? to : from, bytes),
            "the host's side of an asynchronous copy must lie in pinned memory");
    std::memcpy(to, from, bytes);
    if (downloads && faults.spoil_download)
      faults.spoil_download({static_cast<std::byte*>(to), bytes});
  });
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* memory, int value, std::size_t bytes, cudaStream_t stream) {
  const std::lock_guard lock(driver_mutex);
  if (call_fails()) return out_of_memory();
  enqueue(stream, [=] {
    require_device_memory(memory, bytes);
    std::memset(memory, value, bytes);
  });
  return cudaSuccess;
}
