#ifndef GRAMIAN_OS_THREAD_POOL_H
#define GRAMIAN_OS_THREAD_POOL_H

#include <cstddef>
#include <functional>

namespace gramian {

/// The threads behind a Runtime.
class ThreadPool {
 public:
  virtual ~ThreadPool() = default;

  /// Runs a loop as Runtime::for_each describes it.
  virtual void run(std::size_t count, const std::function<void(std::size_t)>& task) = 0;
};

/// The caller owns the result. The name is unmangled so that a shared library can look it up in a
/// plug-in; cmake/private_tbb.cmake says why.
extern "C" ThreadPool* gramian_new_thread_pool(std::size_t threads);

}  // namespace gramian

#endif
