#include "os/fork.h"

#include <gtest/gtest.h>

#include <chrono>
#include <latch>
#include <optional>
#include <thread>

#include "base/runtime.h"
#include "child_process.h"

namespace gramian {
namespace {

TEST(Fork, AChildCanTakeTheLockThatAnotherThreadHeld) {
  std::latch is_locked(1);
  bool is_finished = false;
  const std::jthread holder([&] {
    const auto lock = lock_against_forks();
    is_locked.count_down();
    // Long enough for a fork that did not wait to come first.
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    is_finished = true;
  });
  is_locked.wait();
  const auto take_lock = [&] {
    const auto lock = lock_against_forks();
    if (!is_finished) std::abort();
  };
  EXPECT_EQ(run_in_child(take_lock), EXIT_SUCCESS);
}

TEST(Fork, AChildCanUseAndDestroyARuntimeThatHasThreads) {
  std::optional<Runtime> runtime(Context{.threads = 2});
  runtime->for_each(100, [](std::size_t) {});
  const auto use_and_destroy = [&] {
    std::size_t sum = 0;
    runtime->for_each(100, [&sum](std::size_t i) { sum += i; });
    if (runtime->threads() != 1 || sum != 4950) std::abort();
    runtime.reset();
  };
  EXPECT_EQ(run_in_child(use_and_destroy), EXIT_SUCCESS);
  EXPECT_EQ(runtime->threads(), 2U);
}

}  // namespace
}  // namespace gramian
