// Takes the place of src/base/thread_pool.cpp in a shared library. It loads that same code as a
// plug-in, so that the rest of the process cannot see its oneTBB. See cmake/private_tbb.cmake.

#include <dlfcn.h>

#include <atomic>
#include <cstdio>
#include <filesystem>

#include "os/thread_pool.h"

namespace gramian {
namespace {

decltype(&gramian_new_thread_pool) new_pool_in_plug_in = nullptr;
std::atomic_flag has_warned;

/// Runs when the library is loaded, since the path that led to it may be relative.
[[gnu::constructor]] void load_plug_in() {
  Dl_info library = {};
  if (::dladdr(&has_warned, &library) == 0) return;
  // The library is often reached through a link from another folder.
  std::error_code error;
  const std::filesystem::path file = std::filesystem::canonical(library.dli_fname, error);
  if (error) return;
  void* plug_in = ::dlopen((file.parent_path() / GRAMIAN_PLUG_IN).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (plug_in == nullptr) return;
  new_pool_in_plug_in =
      reinterpret_cast<decltype(new_pool_in_plug_in)>(::dlsym(plug_in, "gramian_new_thread_pool"));
}

class CallingThread final : public ThreadPool {
 public:
  void run(std::size_t count, const std::function<void(std::size_t)>& task) override {
    for (std::size_t i = 0; i < count; ++i) task(i);
  }
};

}  // namespace

ThreadPool* gramian_new_thread_pool(std::size_t threads) {
  if (new_pool_in_plug_in != nullptr) return new_pool_in_plug_in(threads);
  if (!has_warned.test_and_set()) {
    static_cast<void>(
        std::fputs("WARNING: gramian runs on one thread, because it cannot load " GRAMIAN_PLUG_IN
                   " from the folder of its library\n",
                   stderr));
  }
  return new CallingThread();
}

}  // namespace gramian
