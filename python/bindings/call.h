#ifndef GRAMIAN_PYTHON_CALL_H
#define GRAMIAN_PYTHON_CALL_H

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <utility>

#include "bindings.h"
#include "gramian/context.h"

namespace gramian::python {

/// How to run one call into the engine.
struct Call {
  int threads = 0;
  std::size_t memory_budget = 0;
  bool interruptible = false;  ///< The calling thread is the one that handles signals.
  nb::object on_progress;      ///< None, or called with a Progress on the calling thread.
  std::string device;
};

/// Its resources, without its progress and signals.
Context context_of(const Call& call);

/// Runs `work` without the GIL, and raises what a signal handler raises meanwhile. `operations` is
/// a rough count of its multiply-adds. The work may be cancelled and begun again.
void run_work(const Call& call, double operations, const std::function<void(const Context&)>& work);

/// run_work() for work with a result.
template <class Work>
auto run(const Call& call, double operations, const Work& work) {
  std::optional<decltype(work(Context{}))> result;
  run_work(call, operations, [&](const Context& context) { result.emplace(work(context)); });
  return std::move(*result);
}

}  // namespace gramian::python

#endif
