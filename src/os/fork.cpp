#include "os/fork.h"

#include <Eigen/Core>
#include <atomic>

namespace gramian {
namespace {

std::mutex fork_mutex;
std::atomic<bool> threads_started = false;
std::atomic<bool> threads_lost = false;

void before_fork() { fork_mutex.lock(); }

void after_fork_in_parent() { fork_mutex.unlock(); }

void after_fork_in_child() {
  threads_lost = threads_started.load();
  fork_mutex.unlock();
}

[[gnu::constructor]] void prepare_for_forks() {
  os::watch_forks(before_fork, after_fork_in_parent, after_fork_in_child);
  // Eigen keeps the cache sizes in a function's static variable, which its first product would set.
  Eigen::l1CacheSize();
}

}  // namespace

std::unique_lock<std::mutex> lock_against_forks() { return std::unique_lock(fork_mutex); }

void note_threads_started() { threads_started = true; }

bool forked_from_threads() { return threads_lost; }

}  // namespace gramian
