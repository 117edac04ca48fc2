#ifndef GRAMIAN_TESTS_CUDA_STAND_IN_FIBER_H
#define GRAMIAN_TESTS_CUDA_STAND_IN_FIBER_H

#include <csetjmp>
#include <cstddef>

namespace gramian::stand_in {

/// A function on a stack of its own, which can stop in the middle and go on later. A fiber and its
/// stack last as long as the process. Only one may run at a time.
class Fiber {
 public:
  /// `body` must never return.
  explicit Fiber(void (*body)());
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;

  /// Runs the body until it calls suspend().
  void resume();
  /// Goes back to the caller of resume().
  static void suspend();

 private:
  /// Where one side of a switch stopped, and what the sanitizers know of its stack.
  struct Place {
    std::jmp_buf registers;
    const void* stack = nullptr;
    std::size_t stack_bytes = 0;
    void* sanitizer_state = nullptr;
  };

  static void start();
  static void announce_switch(Place& from, const Place& to);
  static void complete_switch(Place& from, const Place& to);

  void (*body_)();
  bool started_ = false;
  Place inside_;
  Place outside_;
};

}  // namespace gramian::stand_in

#endif
