#include "table/fit/deadline.h"

#include <cmath>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "gramian/error.h"

namespace gramian {

Deadline Deadline::after(std::optional<double> seconds) {
  // The clock counts nanoseconds, and would overflow in under 300 years.
  constexpr double most_seconds = 1e9;
  Deadline deadline;
  if (seconds && std::abs(*seconds) < most_seconds) {
    deadline.time_ = Clock::now() + std::chrono::duration_cast<Clock::duration>(
                                        std::chrono::duration<double>(*seconds));
  }
  return deadline;
}

double Deadline::seconds_left() const {
  return time_ ? std::chrono::duration<double>(*time_ - Clock::now()).count() : HUGE_VAL;
}

Deadline Deadline::share(double fraction) const { return after(fraction * seconds_left()); }

bool Deadline::attempt(const Context& context,
                       const std::function<void(const Context&)>& work) const {
  if (!time_) {
    work(context);
    return true;
  }
  if (has_passed()) return false;
  std::stop_source source;
  const std::stop_callback pass_on(context.stop, [&source] { source.request_stop(); });
  const std::jthread timer([&source, time = *time_](const std::stop_token& finished) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_until(lock, finished, time, [] { return false; });
    source.request_stop();
  });
  Context timed = context;
  timed.stop = source.get_token();
  try {
    work(timed);
  } catch (const Cancelled&) {
    if (context.stop.stop_requested()) throw;
    return false;
  }
  return true;
}

}  // namespace gramian
