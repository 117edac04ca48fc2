#include "os/thread_pool.h"

#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <atomic>

namespace gramian {
namespace {

class TbbPool final : public ThreadPool {
 public:
  explicit TbbPool(std::size_t threads)
      : arena_(std::min(static_cast<int>(threads), tbb::info::default_concurrency())) {
    arena_.initialize();
  }

  void run(std::size_t count, const std::function<void(std::size_t)>& task) override {
    // The outermost loop has no outer task to keep its caller from, and isolating it would stop the
    // caller from helping with the inner loops of the last task.
    const Entry entry(running_);
    const auto loop = [&] {
      // Isolated, so that an error elsewhere cannot cut this loop short without an exception.
      tbb::task_group_context group(tbb::task_group_context::isolated);
      tbb::parallel_for(std::size_t{0}, count, task, tbb::simple_partitioner(), group);
    };
    arena_.execute([&] { entry.is_first ? loop() : tbb::this_task_arena::isolate(loop); });
  }

 private:
  struct Entry {
    explicit Entry(std::atomic<int>& counter) : running(counter), is_first(running++ == 0) {}
    ~Entry() { --running; }
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;

    std::atomic<int>& running;
    bool is_first;
  };

  tbb::task_arena arena_;
  std::atomic<int> running_ = 0;
};

}  // namespace

[[gnu::visibility("default")]] ThreadPool* gramian_new_thread_pool(std::size_t threads) {
  return new TbbPool(threads);
}

}  // namespace gramian
