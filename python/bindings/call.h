#ifndef GRAMIAN_PYTHON_CALL_H
#define GRAMIAN_PYTHON_CALL_H

#include <cstddef>
#include <functional>
#include <limits>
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
  /// None, or called likewise with the first Progress that suggests an approximation.
  nb::object on_long_fit;
};

/// Its resources, without its progress and signals.
Context context_of(const Call& call);

/// The count of operations for work that must not be begun twice, or whose size is hard to foresee.
constexpr double long_work = std::numeric_limits<double>::infinity();

/// Estimates the multiply-adds that it takes to evaluate an expansion on so many rows.
inline double operations(std::size_t rows, const Rows& centres, std::size_t functions = 1) {
  constexpr std::size_t per_kernel_value = 50;
  return static_cast<double>(rows) *
         static_cast<double>(stored_values(centres).size() +
                             centres.size() * (per_kernel_value + functions));
}

/// Runs `work` without the GIL, and raises what a signal handler raises meanwhile. `cost` is
/// a rough count of its multiply-adds. The work may be cancelled and begun again.
void run_work(const Call& call, double cost, const std::function<void(const Context&)>& work);

/// run_work() for work with a result.
template <class Work>
auto run(const Call& call, double cost, const Work& work) {
  std::optional<decltype(work(Context{}))> result;
  run_work(call, cost, [&](const Context& context) { result.emplace(work(context)); });
  return std::move(*result);
}

}  // namespace gramian::python

#endif
