// The Accelerator interface on the CUDA runtime and cuBLAS. Everything runs on device 0.
#include <cublas_v2.h>
#include <cuda_runtime.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <string>
#include <type_traits>

#include "gram/cuda/pair_tiles.cuh"
#include "gram/device/accelerator.h"
#include "gramian/error.h"

namespace gramian::device {
namespace {

void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  // Reading the error clears it, so that no later call is blamed for it.
  cudaGetLastError();
  throw DeviceError(std::string("cannot use the GPU: ") + doing + ": " +
                    cudaGetErrorString(status));
}

void check(cublasStatus_t status, const char* doing) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw DeviceError(std::string("cannot use the GPU: ") + doing + ": " +
                    cublasGetStatusString(status));
}

/// The current device belongs to the thread, which other libraries in the process use too.
class OnFirstDevice {
 public:
  OnFirstDevice() {
    if (cudaGetDevice(&earlier_) == cudaSuccess && earlier_ != 0) cudaSetDevice(0);
  }
  ~OnFirstDevice() {
    if (earlier_ != 0) cudaSetDevice(earlier_);
  }

 private:
  int earlier_ = 0;
};

template <auto destroy>
struct Destroy {
  template <class Handle>
  void operator()(Handle* handle) const {
    destroy(handle);
  }
};
template <class Handle, auto destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroy<destroy>>;
using Stream = Owned<cudaStream_t, cudaStreamDestroy>;

Stream make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return Stream(stream);
}

void* allocate_on(cudaStream_t stream, cudaMemPool_t pool, std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMallocFromPoolAsync(&memory, bytes, pool, stream), "allocating its memory");
  return memory;
}

unsigned blocks_for(std::size_t count, unsigned block) {
  return static_cast<unsigned>((count + block - 1) / block);
}

template <class Calls>
__global__ void make_calls(const Calls job, unsigned size) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < size) job(i);
}

class CudaQueue final : public Queue {
 public:
  explicit CudaQueue(cudaMemPool_t pool) : pool_(pool), stream_(make_stream()) {
    void* staging = nullptr;
    check(cudaMallocHost(&staging, transfer_limit), "pinning host memory");
    staging_.reset(static_cast<std::byte*>(staging));
  }

  void* allocate(std::size_t bytes) override { return allocate_on(stream_.get(), pool_, bytes); }
  void release(void* memory) noexcept override { cudaFreeAsync(memory, stream_.get()); }

  void upload(void* to, const void* from, std::size_t bytes) override {
    if (staged_ + bytes > transfer_limit) wait();
    std::byte* copy = staging_.get() + staged_;
    std::memcpy(copy, from, bytes);
    constexpr std::size_t line = 256;
    staged_ += (bytes + line - 1) / line * line;
    check(cudaMemcpyAsync(to, copy, bytes, cudaMemcpyHostToDevice, stream_.get()), "copying to it");
  }

  const void* download(const void* from, std::size_t bytes) override {
    // The stream is done with every earlier upload before it gets here.
    check(cudaMemcpyAsync(staging_.get(), from, bytes, cudaMemcpyDeviceToHost, stream_.get()),
          "copying from it");
    wait();
    return staging_.get();
  }

  void clear(void* memory, std::size_t bytes) override {
    check(cudaMemsetAsync(memory, 0, bytes, stream_.get()), "clearing its memory");
  }

  void run(const Job& job) override {
    const OnFirstDevice here;
    std::visit([this](const auto& chosen) { launch(chosen); }, job);
  }

  void wait() override {
    check(cudaStreamSynchronize(stream_.get()), "running a job");
    staged_ = 0;
  }

 private:
  /// Unlike a launch with angle brackets, this returns its own error and no earlier call's. It is
  /// also plain C++, so the tests can compile it for the host.
  template <class... Parameters>
  void start(void (*kernel)(Parameters...), dim3 grid, unsigned threads,
             const Parameters&... arguments) {
    cudaLaunchConfig_t config = {};
    config.gridDim = grid;
    config.blockDim = threads;
    config.stream = stream_.get();
    check(cudaLaunchKernelEx(&config, kernel, arguments...), "starting a job");
  }

  template <class Calls>
  void launch(const Calls& job) {
    constexpr unsigned threads = 256;
    if (job.size() > std::numeric_limits<int>::max())
      throw DeviceError("a tile is too large for the GPU");
    if (job.size() == 0) return;
    start(make_calls<Calls>, blocks_for(job.size(), threads), threads, job,
          static_cast<unsigned>(job.size()));
  }

  template <class T>
  void launch(const PairJob<T>& job) {
    // In the order of Term.
    void (*const kernels[])(PairJob<T>) = {
        pair_tiles<T, Term::product>, pair_tiles<T, Term::squared_difference>,
        pair_tiles<T, Term::l1>, pair_tiles<T, Term::chi2>, pair_tiles<T, Term::minimum>};
    const dim3 grid(blocks_for(job.columns.count, PairJob<T>::tile_columns),
                    blocks_for(job.rows.count, job.sink.rows_per_part));
    start(kernels[static_cast<int>(job.term)], grid, pair_threads, job);
  }

  /// cuBLAS is column-major, so it sees the tile transposed: columns · rowsᵀ.
  template <class T>
  void launch(const ProductJob<T>& job) {
    const auto multiply = [&](auto gemm) {
      const T zero = 0;
      const auto depth = static_cast<int>(job.depth);
      const auto width = static_cast<int>(job.column_count);
      check(gemm(blas(), CUBLAS_OP_T, CUBLAS_OP_N, width, static_cast<int>(job.row_count), depth,
                 &job.factor, job.columns, depth, job.rows, depth, &zero, job.tile, width),
            "multiplying matrices");
    };
    if constexpr (std::is_same_v<T, float>) {
      multiply(cublasSgemm);
    } else {
      multiply(cublasDgemm);
    }
  }

  /// One handle for each stream keeps cuBLAS reproducible. Its default mode does not round to TF32.
  cublasHandle_t blas() {
    if (!blas_) {
      cublasHandle_t handle = nullptr;
      check(cublasCreate(&handle), "starting cuBLAS");
      Owned<cublasHandle_t, cublasDestroy> owned(handle);
      check(cublasSetStream(handle, stream_.get()), "starting cuBLAS");
      blas_ = std::move(owned);
    }
    return blas_.get();
  }

  cudaMemPool_t pool_;
  Stream stream_;
  Owned<cublasHandle_t, cublasDestroy> blas_;
  /// Only copies from and to pinned memory leave the thread free and run at full speed.
  Owned<std::byte*, cudaFreeHost> staging_;
  std::size_t staged_ = 0;
};

class CudaAccelerator final : public Accelerator {
 public:
  CudaAccelerator() {
    int count = 0;
    check(cudaGetDeviceCount(&count), "found no CUDA device with a fitting driver");
    const OnFirstDevice here;
    cudaDeviceProp properties = {};
    check(cudaGetDeviceProperties(&properties, 0), "reading its properties");
    name_ = properties.name;
    stream_ = make_stream();
    cudaMemPoolProps kind = {};
    kind.allocType = cudaMemAllocationTypePinned;
    kind.location = {cudaMemLocationTypeDevice, 0};
    cudaMemPool_t pool = nullptr;
    check(cudaMemPoolCreate(&pool, &kind), "creating a memory pool");
    pool_.reset(pool);
    // By default every wait gives the free memory back, and mapping it again takes milliseconds.
    std::uint64_t keep_all = std::numeric_limits<std::uint64_t>::max();
    check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_all),
          "creating a memory pool");
  }

  [[nodiscard]] std::string name() const override { return name_; }

  [[nodiscard]] std::size_t free_memory() const override {
    const OnFirstDevice here;
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "reading its free memory");
    const std::size_t held = pool_bytes(cudaMemPoolAttrReservedMemCurrent);
    return free + held - std::min(held, pool_bytes(cudaMemPoolAttrUsedMemCurrent));
  }

  void* allocate(std::size_t bytes) override {
    void* memory = allocate_on(stream_.get(), pool_.get(), bytes);
    check(cudaStreamSynchronize(stream_.get()), "allocating its memory");
    return memory;
  }
  void release(void* memory) noexcept override { cudaFreeAsync(memory, stream_.get()); }

  std::unique_ptr<Queue> make_queue() override {
    const OnFirstDevice here;
    return std::make_unique<CudaQueue>(pool_.get());
  }

  void trim() noexcept override {
    constexpr std::size_t spare = std::size_t{256} << 20;
    cudaStreamSynchronize(stream_.get());
    cudaMemPoolTrimTo(pool_.get(), pool_bytes(cudaMemPoolAttrUsedMemCurrent) + spare);
  }

 private:
  /// Zero if it cannot be read, which only makes estimates more careful.
  [[nodiscard]] std::size_t pool_bytes(cudaMemPoolAttr attribute) const noexcept {
    std::uint64_t bytes = 0;
    cudaMemPoolGetAttribute(pool_.get(), attribute, &bytes);
    return bytes;
  }

  std::string name_;
  Stream stream_;
  Owned<cudaMemPool_t, cudaMemPoolDestroy> pool_;
};

}  // namespace
}  // namespace gramian::device

extern "C" __attribute__((visibility("default"))) gramian::device::Accelerator*
GRAMIAN_OPEN_ACCELERATOR() {
  return new gramian::device::CudaAccelerator();
}
