#include "os/deferred_termination.h"

#include <atomic>
#include <csignal>

#include "os/windows/system.h"

namespace gramian::os {
namespace {

std::atomic<int> holders = 0;
std::atomic<bool> is_waiting = false;

/// Windows calls this on a new thread. It waits for the holders, and then lets the next handler end
/// the process.
BOOL WINAPI hold_back(DWORD event) {
  // A program that handles Ctrl-C itself, as Python does, is left alone.
  if (event == CTRL_C_EVENT && std::signal(SIGINT, SIG_GET) != SIG_DFL) return FALSE;
  is_waiting = true;
  while (holders > 0) ::Sleep(1);
  is_waiting = false;
  return FALSE;
}

}  // namespace

DeferredTermination::DeferredTermination() {
  // The handler is never removed, since that would wait for it while it waits for the holders.
  [[maybe_unused]] static const BOOL is_added = ::SetConsoleCtrlHandler(hold_back, TRUE);
  ++holders;
}

DeferredTermination::~DeferredTermination() {
  const bool was_interrupted = is_waiting;
  // The process is about to end, so this thread should not go on to report a failed write.
  constexpr DWORD milliseconds_to_end = 1000;
  if (--holders == 0 && was_interrupted) ::Sleep(milliseconds_to_end);
}

bool DeferredTermination::is_pending() { return is_waiting; }

}  // namespace gramian::os
