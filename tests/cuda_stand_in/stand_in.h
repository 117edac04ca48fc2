// What a test may ask of the stand-in for CUDA, and do to it. Call these only while no other thread
// uses it.
#ifndef GRAMIAN_TESTS_CUDA_STAND_IN_STAND_IN_H
#define GRAMIAN_TESTS_CUDA_STAND_IN_STAND_IN_H

#include <cstddef>
#include <functional>
#include <memory>
#include <span>

#include "gram/device/accelerator.h"

namespace gramian::stand_in {

/// The real CUDA back end, running on the stand-in.
std::unique_ptr<device::Accelerator> open_accelerator();

constexpr std::size_t device_bytes = std::size_t{4} << 30;

struct Usage {
  std::size_t used_bytes = 0;
  std::size_t peak_bytes = 0;
  /// The memory that is in use or that a pool keeps for reuse.
  std::size_t reserved_bytes = 0;
  /// Streams, pools, cuBLAS handles, and blocks of pinned or device memory.
  int open_resources = 0;
};
inline Usage usage;

struct Faults {
  /// If this is positive, each call that needs a resource counts it down, and the call that takes
  /// it to zero fails.
  int calls_to_failure = 0;
  /// This is called on the bytes of each copy to the host, and may change them.
  std::function<void(std::span<std::byte>)> spoil_download = {};
};
inline Faults faults;

/// The calling thread's device. There are two, but only the first has memory.
inline thread_local int current_device = 0;

}  // namespace gramian::stand_in

#endif
