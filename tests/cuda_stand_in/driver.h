// What the parts of the stand-in share.
#ifndef GRAMIAN_TESTS_CUDA_STAND_IN_DRIVER_H
#define GRAMIAN_TESTS_CUDA_STAND_IN_DRIVER_H

#include <functional>
#include <mutex>

#include "cuda_runtime.h"

namespace gramian::stand_in {

/// A call of the runtime holds this throughout, and so does the work that it runs.
inline std::mutex driver_mutex;

/// Ends the process if a rule of CUDA is broken. An error code could go unread.
void require(bool holds, const char* rule);

/// Whether a test has asked that this call fail.
bool call_fails();
/// Notes the error for cudaGetLastError, and returns it.
cudaError_t out_of_memory();

/// The work runs as late as CUDA allows, which is when the host waits for this very stream.
void enqueue(cudaStream_t stream, std::function<void()> work);
void require_current_device(cudaStream_t stream);

/// Requires that the bytes lie within one block of device memory that exists by now.
void require_device_memory(const void* start, std::size_t bytes);

}  // namespace gramian::stand_in

#endif
