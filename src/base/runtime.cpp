#include "base/runtime.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <limits>
#include <utility>

#include "base/time_estimate.h"
#include "gramian/error.h"
#include "gramian/front/process.h"
#include "os/fork.h"
#include "os/resources.h"
#include "os/thread_pool.h"

namespace gramian {
namespace {

/// The cores that this process may run on, capped by OMP_NUM_THREADS.
std::size_t usable_cores() {
  std::size_t asked = 0;
  if (const char* setting = std::getenv("OMP_NUM_THREADS")) {
    std::from_chars(setting, setting + std::strlen(setting), asked);
  }
  const std::size_t limit = asked > 0 ? asked : std::numeric_limits<std::size_t>::max();
  return std::max<std::size_t>(os::allowed_cores(limit), 1);
}

}  // namespace

class Runtime::Pool {
 public:
  explicit Pool(std::size_t threads) {
    note_threads_started();
    threads_ = gramian_new_thread_pool(threads);
  }
  ~Pool() {
    if (!forked_from_threads()) delete threads_;
  }
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;

  [[nodiscard]] ThreadPool& threads() const { return *threads_; }

 private:
  ThreadPool* threads_;
};

Runtime::Runtime(Context context) : context_(std::move(context)) {
  if (context_.threads < 0) throw InputError("the number of threads must not be negative");
  if (!context_.on_progress) return;
  last_published_ = std::chrono::steady_clock::now();
  const auto seconds = [start = last_published_] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  time_estimate_ = std::make_unique<TimeEstimate>(seconds);
}

Runtime::~Runtime() = default;

std::size_t Runtime::threads() const {
  if (forked_from_threads()) return 1;
  if (threads_ == 0) {
    threads_ = context_.threads > 0 ? static_cast<std::size_t>(context_.threads) : usable_cores();
  }
  return threads_;
}

std::size_t Runtime::memory_budget() const {
  std::call_once(budget_known_, [this] {
    budget_ = context_.memory_budget > 0 ? context_.memory_budget : os::available_memory() / 3;
  });
  return budget_;
}

void Runtime::for_each(std::size_t count, const std::function<void(std::size_t)>& task) const {
  if (count <= 1 || threads() == 1) {
    for (std::size_t i = 0; i < count; ++i) task(i);
    return;
  }
  std::call_once(pool_started_, [this] { pool_ = std::make_unique<Pool>(threads()); });
  pool_->threads().run(count, task);
}

void Runtime::for_each_job(std::size_t count, std::size_t width,
                           const std::function<void(std::size_t)>& job) const {
  std::atomic<std::size_t> next = 0;
  std::mutex failure_mutex;
  std::size_t first_failed = count;
  std::exception_ptr failure;
  const std::size_t lanes = count > 1 && width > 1 ? std::min({count, width, threads()}) : 1;
  for_each(lanes, [&](std::size_t) {
    for (std::size_t i = next++; i < count; i = next++) {
      try {
        check_stop();
        job(i);
      } catch (...) {
        next = count;
        const std::lock_guard lock(failure_mutex);
        if (i < first_failed) {
          first_failed = i;
          failure = std::current_exception();
        }
      }
    }
  });
  if (failure) std::rethrow_exception(failure);
}

void Runtime::for_ranges(std::size_t count, std::size_t grain,
                         const std::function<void(std::size_t, std::size_t)>& task) const {
  if (count <= grain) {
    if (count > 0) task(0, count);
    return;
  }
  for_each((count + grain - 1) / grain,
           [&](std::size_t i) { task(i * grain, std::min(count, (i + 1) * grain)); });
}

std::size_t memory_budget_of(const Context& context) { return Runtime(context).memory_budget(); }

void Runtime::check_stop() const {
  if (context_.stop.stop_requested()) throw Cancelled();
  // One pass over the kernel matrix can take minutes. It reports no steps, but it does come here.
  if (!time_estimate_ || !time_estimate_->is_overdue()) return;
  if (const std::unique_lock lock(progress_mutex_, std::try_to_lock); lock) publish_progress();
}

void Runtime::add_problems(std::size_t count) const {
  if (!context_.on_progress) return;
  const std::lock_guard lock(progress_mutex_);
  progress_.problems += count;
}

void Runtime::finish_problem() const {
  if (!context_.on_progress) return;
  const std::lock_guard lock(progress_mutex_);
  ++progress_.problems_done;
  publish_progress();
}

void Runtime::report_steps(std::int64_t steps, double gap) const {
  if (!context_.on_progress) return;
  const std::lock_guard lock(progress_mutex_);
  progress_.iterations += steps;
  progress_.gap = gap;
  publish_progress();
}

void Runtime::publish_progress() const {
  const auto now = std::chrono::steady_clock::now();
  if (now - last_published_ < std::chrono::milliseconds(100)) return;
  last_published_ = now;
  time_estimate_->describe(progress_);
  context_.on_progress(progress_);
}

}  // namespace gramian
