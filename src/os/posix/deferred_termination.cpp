#include "os/deferred_termination.h"

#include <pthread.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>

#include "os/fork.h"

namespace gramian::os {
namespace {

/// The signals that end a process by default, other than those of a crash.
constexpr std::array fatal_signals = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGPIPE,   SIGALRM,
                                      SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ, SIGVTALRM, SIGPROF};

/// Guarded by lock_against_forks().
int holders = 0;
/// 0 if there are no holders. A child inherits the handler, and tells by this that it has none.
std::atomic<pid_t> deferring_process = 0;
std::atomic<int> pending_signal = 0;

void die_of(int signal) {
  static_cast<void>(std::signal(signal, SIG_DFL));
  ::kill(::getpid(), signal);
}

void hold_back(int signal) {
  if (deferring_process == ::getpid()) pending_signal = signal;
  // Asked again, because the last holder may have just left without seeing the signal.
  if (deferring_process != ::getpid()) die_of(signal);
}

void replace_handlers(void (*from)(int), void (*to)(int)) {
  for (const int signal : fatal_signals) {
    struct sigaction current = {};
    if (::sigaction(signal, nullptr, &current) != 0 || current.sa_handler != from) continue;
    static_cast<void>(std::signal(signal, to));
  }
}

void forget_parents_holders() {
  if (holders > 0) replace_handlers(hold_back, SIG_DFL);
  holders = 0;
  deferring_process = 0;
  pending_signal = 0;
}

[[gnu::constructor]] void forget_holders_in_children() {
  ::pthread_atfork(nullptr, nullptr, forget_parents_holders);
}

}  // namespace

DeferredTermination::DeferredTermination() {
  const auto lock = lock_against_forks();
  if (holders++ > 0) return;
  deferring_process = ::getpid();
  replace_handlers(SIG_DFL, hold_back);
}

DeferredTermination::~DeferredTermination() {
  const auto lock = lock_against_forks();
  if (holders == 0 || --holders > 0) return;
  replace_handlers(hold_back, SIG_DFL);
  deferring_process = 0;
  if (const int signal = pending_signal.exchange(0)) die_of(signal);
}

bool DeferredTermination::is_pending() { return pending_signal != 0; }

}  // namespace gramian::os
