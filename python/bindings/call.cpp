#include "call.h"

#include <chrono>
#include <future>
#include <mutex>
#include <stop_token>

#include "gramian/error.h"
#include "gramian/front/process.h"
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

bool finishes_soon(const std::future<void>& done) {
  const nb::gil_scoped_release released;
  return done.wait_for(signal_interval) == std::future_status::ready;
}

void run_watched(Context context, const Work& work, const nb::object& on_progress) {
  std::mutex mutex;
  std::optional<Progress> unreported;
  const auto exchange = [&](std::optional<Progress> progress) {
    const std::lock_guard lock(mutex);
    return std::exchange(unreported, progress);
  };
  if (!on_progress.is_none()) context.on_progress = exchange;
  std::stop_source stop;
  context.stop = stop.get_token();
  std::future<void> done = std::async(std::launch::async, [&] { work(context); });
  try {
    while (!finishes_soon(done)) {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      if (const auto progress = exchange(std::nullopt)) on_progress(Progress(*progress));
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
  if (!call.interruptible && call.on_progress.is_none()) {
    const nb::gil_scoped_release released;
    work(context);
  } else if (cost > most_inline_operations || !finishes_inline(context, work)) {
    run_watched(context, work, call.on_progress);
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
  nb::class_<Call>(module, "Call")
      .def(nb::init<int, std::size_t, bool, nb::object, std::string>(), nb::arg("threads"),
           nb::arg("memory_budget"), nb::arg("interruptible"), nb::arg("on_progress").none(),
           nb::arg("device"))
      .def("memory_budget", [](const Call& call) { return memory_budget_of(context_of(call)); });
}

}  // namespace gramian::python
