// Takes the place of src/base/thread_pool.cpp under ThreadSanitizer. The system's oneTBB is not
// instrumented, so each task that it handed to another thread would be reported as a race.
#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

#include "os/thread_pool.h"

namespace gramian {
namespace {

class PlainPool final : public ThreadPool {
 public:
  explicit PlainPool(std::size_t threads) : threads_(threads) {}

  void run(std::size_t count, const std::function<void(std::size_t)>& task) override {
    std::atomic<std::size_t> next = 0;
    const auto work = [&] {
      // Relaxed, or this counter would order the tasks and so hide races between them.
      for (std::size_t i = 0; (i = next.fetch_add(1, std::memory_order_relaxed)) < count;) task(i);
    };
    std::vector<std::future<void>> workers(std::min(count, threads_));
    for (std::future<void>& worker : workers) worker = std::async(std::launch::async, work);
    for (std::future<void>& worker : workers) worker.get();
  }

 private:
  std::size_t threads_;
};

}  // namespace

ThreadPool* gramian_new_thread_pool(std::size_t threads) { return new PlainPool(threads); }

}  // namespace gramian
