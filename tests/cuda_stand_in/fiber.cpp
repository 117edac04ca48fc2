// A fiber is started with a ucontext, but switched with _longjmp. swapcontext would make a system
// call at every switch, and AddressSanitizer does not support it.
#include "fiber.h"

#include <sys/mman.h>
#include <ucontext.h>

#include <new>

#if defined(__SANITIZE_ADDRESS__)
#define GRAMIAN_ASAN
#elif defined(__SANITIZE_THREAD__)
#define GRAMIAN_TSAN
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define GRAMIAN_ASAN
#elif __has_feature(thread_sanitizer)
#define GRAMIAN_TSAN
#endif
#endif

#if defined(GRAMIAN_ASAN)
#include <sanitizer/common_interface_defs.h>
#elif defined(GRAMIAN_TSAN)
#include <sanitizer/tsan_interface.h>
#endif

namespace gramian::stand_in {
namespace {

Fiber* running_fiber = nullptr;

}  // namespace

Fiber::Fiber(void (*body)()) : body_(body) {
  // The lower half is left inaccessible, so that an overflow of the stack crashes.
  constexpr std::size_t half = std::size_t{256} << 10;
  void* memory = mmap(nullptr, 2 * half, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  void* stack = static_cast<std::byte*>(memory) + half;
  if (mprotect(stack, half, PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc();
  inside_.stack = stack;
  inside_.stack_bytes = half;
#ifdef GRAMIAN_TSAN
  inside_.sanitizer_state = __tsan_create_fiber(0);
#endif
}

// Before a jump, code with AddressSanitizer clears its marks on the stack, which is slow and which
// its own _longjmp does again.
[[gnu::no_sanitize_address]] void Fiber::resume() {
  running_fiber = this;
  if (_setjmp(outside_.registers) != 0) return complete_switch(inside_, outside_);
  if (started_) {
    announce_switch(outside_, inside_);
    _longjmp(inside_.registers, 1);
  }
  started_ = true;
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack.ss_sp = const_cast<void*>(inside_.stack);
  context.uc_stack.ss_size = inside_.stack_bytes;
  makecontext(&context, start, 0);
  announce_switch(outside_, inside_);
  setcontext(&context);
}

[[gnu::no_sanitize_address]] void Fiber::suspend() {
  if (_setjmp(running_fiber->inside_.registers) != 0)
    return complete_switch(running_fiber->outside_, running_fiber->inside_);
  announce_switch(running_fiber->inside_, running_fiber->outside_);
  _longjmp(running_fiber->outside_.registers, 1);
}

void Fiber::start() {
  complete_switch(running_fiber->outside_, running_fiber->inside_);
  running_fiber->body_();
}

// ThreadSanitizer would record the return from this function on the other fiber's call stack.
[[gnu::always_inline]] inline void Fiber::announce_switch([[maybe_unused]] Place& from,
                                                          [[maybe_unused]] const Place& to) {
#if defined(GRAMIAN_ASAN)
  __sanitizer_start_switch_fiber(&from.sanitizer_state, to.stack, to.stack_bytes);
#elif defined(GRAMIAN_TSAN)
  from.sanitizer_state = __tsan_get_current_fiber();
  __tsan_switch_to_fiber(to.sanitizer_state, 0);
#endif
}

void Fiber::complete_switch([[maybe_unused]] Place& from, [[maybe_unused]] const Place& to) {
#ifdef GRAMIAN_ASAN
  __sanitizer_finish_switch_fiber(to.sanitizer_state, &from.stack, &from.stack_bytes);
#endif
}

}  // namespace gramian::stand_in
