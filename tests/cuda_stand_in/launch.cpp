// Runs a kernel: one block after another, and in a block each thread up to the next barrier.
#include <deque>
#include <utility>

#include "driver.h"
#include "fiber.h"

namespace gramian::stand_in {
namespace {

constexpr const char* barrier_rule = "all threads of a block must reach the same __syncthreads";

/// A thread has stopped either at the line of a barrier or at its end.
constexpr int thread_end = 0;
int stopped_at = thread_end;
bool on_fiber = false;
const std::function<void()>* kernel_thread = nullptr;

[[noreturn]] void run_threads() {
  while (true) {
    (*kernel_thread)();
    stopped_at = thread_end;
    Fiber::suspend();
  }
}

/// Runs one thread until it stops, and returns where that was.
int advance(unsigned thread) {
  static auto& fibers = *new std::deque<Fiber>;
  while (fibers.size() <= thread) fibers.emplace_back(run_threads);
  threadIdx = {thread, 0, 0};
  on_fiber = true;
  fibers[thread].resume();
  on_fiber = false;
  return stopped_at;
}

/// A thread that lacks a barrier sees the wrong values only if it runs ahead of the right
/// neighbour. So the threads of every other block take their turns backwards.
void run_block() {
  static bool backwards = false;
  backwards = !backwards;
  const auto thread_of = [](unsigned turn) { return backwards ? blockDim.x - 1 - turn : turn; };
  int stop = advance(thread_of(0));
  if (stop == thread_end) {
    // The first thread met no barrier, so no other may. Plain calls are then enough, and faster.
    for (unsigned turn = 1; turn < blockDim.x; ++turn) {
      threadIdx.x = thread_of(turn);
      (*kernel_thread)();
    }
    return;
  }
  while (true) {
    for (unsigned turn = 1; turn < blockDim.x; ++turn)
      require(advance(thread_of(turn)) == stop, barrier_rule);
    if (stop == thread_end) return;
    stop = advance(thread_of(0));
  }
}

}  // namespace

cudaError_t launch(const cudaLaunchConfig_t& config, std::function<void()> thread) {
  const std::lock_guard lock(driver_mutex);
  const dim3 grid = config.gridDim;
  const dim3 block = config.blockDim;
  require(grid.x >= 1 && grid.x <= 0x7fffffff && grid.y >= 1 && grid.y <= 65535,
          "a grid must be 1 to 2^31 - 1 blocks wide, and 1 to 65,535 high");
  require(block.x >= 1 && block.x <= 1024, "a block must have 1 to 1,024 threads");
  require(grid.z == 1 && block.y == 1 && block.z == 1,
          "the stand-in runs only grids of two dimensions and blocks of one");
  require_current_device(config.stream);
  if (call_fails()) return out_of_memory();
  enqueue(config.stream, [grid, block, thread = std::move(thread)] {
    kernel_thread = &thread;
    blockDim = block;
    for (unsigned y = 0; y < grid.y; ++y) {
      for (unsigned x = 0; x < grid.x; ++x) {
        blockIdx = {x, y, 0};
        run_block();
      }
    }
  });
  return cudaSuccess;
}

}  // namespace gramian::stand_in

void __syncthreads(int line) {
  using namespace gramian::stand_in;
  require(on_fiber, barrier_rule);
  stopped_at = line;
  Fiber::suspend();
}
