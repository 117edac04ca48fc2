#ifndef GRAMIAN_OS_DEFERRED_TERMINATION_H
#define GRAMIAN_OS_DEFERRED_TERMINATION_H

namespace gramian::os {

/// While any of these lives, a signal that would kill the process is held back, and it kills the
/// process when the last one is destroyed. A signal that the process handles or ignores is left
/// alone, so a library may use this. Blocking the signals would not do, since another thread of the
/// process would receive them. On Windows, the signals are Ctrl-C, Ctrl-Break and the closing of
/// the console.
class DeferredTermination {
 public:
  DeferredTermination();
  ~DeferredTermination();
  DeferredTermination(const DeferredTermination&) = delete;
  DeferredTermination& operator=(const DeferredTermination&) = delete;

  /// Whether a signal is waiting, so that long work should be given up.
  [[nodiscard]] static bool is_pending();
};

}  // namespace gramian::os

#endif
