#include "call.h"

#include <chrono>
#include <future>
#include <mutex>
#include <stop_token>

#include "gramian/error.h"
#include "gramian/front/process.h"
#include "gramian/front/progress_text.h"
#include "gramian/front/text.h"

namespace gramian::python {
namespace {

using Work = std::function<void(const Context&)>;

/// Some milliseconds of work, below which starting a thread would show in the time.
constexpr double most_inline_operations = 3e7;
constexpr std::chrono::milliseconds signal_interval(50);

/// A small problem can still be a hard one, so this gives up at the first report of progress.
bool finishes_inline(Context context, const Work& work) {
  const nb::gil_scoped_release released;
  std::stop_source stop;
  context.stop = stop.get_token();
  context.on_progress = [&stop](const Progress&) { stop.request_stop(); };
  try {
    work(context);
    return true;
  } catch (const Cancelled&) {
    return false;
  }
}

/// Carries the progress that Python wants from the engine's threads to the calling thread.
class ProgressRelay {
 public:
  explicit ProgressRelay(const Call& call)
      : call_(call),
        wants_all_(!call.on_progress.is_none()),
        wants_suggestion_(!call.on_long_fit.is_none()) {}

  /// This must outlive the use of `context`.
  void watch(Context& context) {
    if (!wants_all_ && !wants_suggestion_) return;
    context.on_progress = [this](const Progress& progress) {
      const std::lock_guard lock(mutex_);
      if (wants_all_) latest_ = progress;
      if (progress.suggests_approximation && std::exchange(wants_suggestion_, false)) {
        suggestion_ = progress;
      }
    };
  }

  [[nodiscard]] bool has_news() {
    const std::lock_guard lock(mutex_);
    return latest_ || suggestion_;
  }

  /// Requires the GIL.
  void deliver() {
    if (const auto progress = take(latest_)) call_.on_progress(Progress(*progress));
    if (const auto progress = take(suggestion_)) call_.on_long_fit(Progress(*progress));
  }

 private:
  std::optional<Progress> take(std::optional<Progress>& slot) {
    const std::lock_guard lock(mutex_);
    return std::exchange(slot, std::nullopt);
  }

  const Call& call_;
  bool wants_all_;
  bool wants_suggestion_;
  std::mutex mutex_;
  std::optional<Progress> latest_;
  std::optional<Progress> suggestion_;
};

/// Returns false when there is news, or it is time to look for signals. The GIL is taken back no
/// more often than that, since a daemon thread must not take it while Python shuts down.
bool finishes_undisturbed(const std::future<void>& done, bool interruptible, ProgressRelay& relay) {
  const nb::gil_scoped_release released;
  while (done.wait_for(signal_interval) != std::future_status::ready) {
    if (interruptible || relay.has_news()) return false;
  }
  return true;
}

void run_watched(Context context, const Work& work, const Call& call) {
  ProgressRelay relay(call);
  relay.watch(context);
  std::stop_source stop;
  context.stop = stop.get_token();
  std::future<void> done = std::async(std::launch::async, [&] { work(context); });
  try {
    while (!finishes_undisturbed(done, call.interruptible, relay)) {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      relay.deliver();
    }
  } catch (const std::exception&) {
    stop.request_stop();
    const nb::gil_scoped_release released;
    done.wait();
    throw;
  }
  done.get();
}

}  // namespace

Context context_of(const Call& call) {
  return {.threads = call.threads,
          .memory_budget = call.memory_budget,
          .device = device_named(call.device)};
}

void run_work(const Call& call, double cost, const Work& work) {
  const Context context = context_of(call);
  const bool is_small = cost <= most_inline_operations;
  const bool may_warn = !is_small && !call.on_long_fit.is_none();
  if (!call.interruptible && call.on_progress.is_none() && !may_warn) {
    const nb::gil_scoped_release released;
    work(context);
  } else if (!is_small || !finishes_inline(context, work)) {
    run_watched(context, work, call);
  }
}

void bind_call(nb::module_& module) {
  nb::class_<Progress>(module, "Progress")
      .def_ro("problems_done", &Progress::problems_done)
      .def_ro("problems", &Progress::problems)
      .def_ro("iterations", &Progress::iterations)
      .def_ro("gap", &Progress::gap)
      .def_ro("seconds", &Progress::seconds)
      .def_ro("seconds_left", &Progress::seconds_left)
      .def_ro("suggests_approximation", &Progress::suggests_approximation);
  module.def("rough_duration", &rough_duration);
  nb::class_<Call>(module, "Call")
      .def(nb::init<int, std::size_t, bool, nb::object, std::string, nb::object>(),
           nb::arg("threads"), nb::arg("memory_budget"), nb::arg("interruptible"),
           nb::arg("on_progress").none(), nb::arg("device"), nb::arg("on_long_fit").none())
      .def("memory_budget", [](const Call& call) { return memory_budget_of(context_of(call)); });
}

}  // namespace gramian::python
