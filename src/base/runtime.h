#ifndef GRAMIAN_BASE_RUNTIME_H
#define GRAMIAN_BASE_RUNTIME_H

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>

#include "gramian/context.h"

namespace gramian {

class TimeEstimate;

/// A Context put to work for the length of one call: its threads, budget, progress and
/// cancellation. Every member may be called from any thread. Nothing is set up until it is needed,
/// so a small call pays for none of it.
class Runtime {
 public:
  explicit Runtime(Context context);
  ~Runtime();
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;

  [[nodiscard]] const Context& context() const { return context_; }
  [[nodiscard]] std::size_t threads() const;
  [[nodiscard]] std::size_t memory_budget() const;

  /// Runs task(0) ... task(count - 1) in parallel. Loops may nest; a thread that waits for an inner
  /// loop takes no outer task, which would multiply the memory in use.
  void for_each(std::size_t count, const std::function<void(std::size_t)>& task) const;

  /// As for_each, but starts the tasks in order and runs at most `width` at once. If several throw,
  /// the error is that of the first, whatever the timing.
  void for_each_job(std::size_t count, std::size_t width,
                    const std::function<void(std::size_t)>& job) const;

  /// Runs task(begin, end) over [0, count), cut at multiples of `grain`.
  void for_ranges(std::size_t count, std::size_t grain,
                  const std::function<void(std::size_t, std::size_t)>& task) const;

  /// Throws Cancelled if the caller has asked to stop.
  void check_stop() const;

  void add_problems(std::size_t count) const;
  void finish_problem() const;
  void report_steps(std::int64_t steps, double gap) const;
  /// Takes reports of the work that is left. Null unless the caller watches the progress.
  [[nodiscard]] TimeEstimate* time_estimate() const { return time_estimate_.get(); }

 private:
  class Pool;
  void publish_progress() const;

  Context context_;
  mutable std::atomic<std::size_t> threads_ = 0;
  mutable std::once_flag budget_known_;
  mutable std::size_t budget_ = 0;
  mutable std::once_flag pool_started_;
  mutable std::unique_ptr<Pool> pool_;
  mutable std::mutex progress_mutex_;
  mutable Progress progress_;
  mutable std::chrono::steady_clock::time_point last_published_;
  std::unique_ptr<TimeEstimate> time_estimate_;
};

}  // namespace gramian

#endif
