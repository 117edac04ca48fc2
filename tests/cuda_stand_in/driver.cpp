// Errors, devices and streams.
#include "driver.h"

#include <cstdio>
#include <cstdlib>
#include <utility>
#include <vector>

#include "stand_in.h"

struct CUstream_st {
  int device;
  std::vector<std::function<void()>> pending = {};
};

namespace gramian::stand_in {
namespace {

thread_local cudaError_t last_error = cudaSuccess;

}  // namespace

void require(bool holds, const char* rule) {
  if (holds) return;
  std::fprintf(stderr, "The stand-in for CUDA found a broken rule: %s.\n", rule);
  std::abort();
}

bool call_fails() { return faults.calls_to_failure > 0 && --faults.calls_to_failure == 0; }

cudaError_t out_of_memory() { return last_error = cudaErrorMemoryAllocation; }

void enqueue(cudaStream_t stream, std::function<void()> work) {
  require(stream != nullptr, "work must name its stream, since no other waits for the default one");
  stream->pending.push_back(std::move(work));
}

void require_current_device(cudaStream_t stream) {
  require(stream != nullptr, "a kernel must name its stream");
  require(stream->device == current_device,
          "a kernel must be launched on a stream of the thread's current device");
}

}  // namespace gramian::stand_in

using namespace gramian::stand_in;

cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }

const char* cudaGetErrorString(cudaError_t status) {
  return status == cudaSuccess ? "no error" : "out of memory";
}

cudaError_t cudaGetDeviceCount(int* count) {
  *count = 2;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int) {
  properties->name = "a stand-in";
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* device) {
  *device = current_device;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  current_device = device;
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned) {
  const std::lock_guard lock(driver_mutex);
  if (call_fails()) return out_of_memory();
  *stream = new CUstream_st{current_device};
  ++usage.open_resources;
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  const std::lock_guard lock(driver_mutex);
  for (const auto& work : std::exchange(stream->pending, {})) work();
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  cudaStreamSynchronize(stream);
  const std::lock_guard lock(driver_mutex);
  delete stream;
  --usage.open_resources;
  return cudaSuccess;
}
