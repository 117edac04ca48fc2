#include "gram/device/queue_pool.h"

#include <fmt/format.h>

#include <atomic>

#include "gramian/error.h"
#include "os/files.h"
#include "os/fork.h"
#include "os/loader.h"

#define GRAMIAN_QUOTE_EXPANDED(name) #name
#define GRAMIAN_QUOTE(name) GRAMIAN_QUOTE_EXPANDED(name)

namespace gramian::device {
namespace {

std::unique_ptr<Accelerator> load_cuda() {
  void* entry = nullptr;
  try {
    entry = os::load_function("libgramian_cuda.so", GRAMIAN_QUOTE(GRAMIAN_OPEN_ACCELERATOR));
  } catch (const os::Failure& cause) {
    throw DeviceError(fmt::format(
        "cannot use the GPU: the CUDA back end did not load ({}); it is built with gramian, from "
        "source, where nvcc is installed",
        cause.what()));
  }
  return std::unique_ptr<Accelerator>(reinterpret_cast<Accelerator* (*)()>(entry)());
}

/// The process that has asked for the GPU, or 0.
std::atomic<std::int64_t> gpu_process = 0;

/// CUDA does not survive a fork, and neither do the locks of the pool.
void refuse_forked_child() {
  if (gpu_process == 0 || gpu_process == os::process_id()) return;
  throw DeviceError("cannot use the GPU in a child that was forked after its parent asked for it");
}

}  // namespace

QueuePool::Lease::Lease(QueuePool& pool) : pool_(pool) {
  refuse_forked_child();
  std::unique_lock lock(pool.mutex_);
  pool.returned_.wait(lock, [&pool] { return pool.lent_ < max_queues; });
  if (pool.idle_.empty()) pool.idle_.push_back(pool.accelerator_->make_queue());
  queue_ = std::move(pool.idle_.back());
  pool.idle_.pop_back();
  ++pool.lent_;
}

QueuePool::Lease::~Lease() {
  try {
    queue_->wait();
  } catch (const DeviceError&) {
    // Any result is read after a wait of its own, which throws. So it is enough to drop the queue.
    queue_.reset();
  }
  const std::lock_guard lock(pool_.mutex_);
  if (queue_) pool_.idle_.push_back(std::move(queue_));
  --pool_.lent_;
  pool_.returned_.notify_one();
}

QueuePool& cuda_queues() {
  refuse_forked_child();
  gpu_process = os::process_id();
  // A GPU's context belongs to the process. It is never destroyed, since models may outlive main().
  static QueuePool& pool = *new QueuePool(load_cuda());
  return pool;
}

}  // namespace gramian::device
