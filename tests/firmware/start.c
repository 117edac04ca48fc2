/* Starts a bare Cortex-M, runs a model's self-test, and gives the emulator the result. */

#include <stdint.h>

#include "model.h"

/* The linker script defines these. */
extern uint32_t data_in_flash[], data_start[], data_end[], bss_end[], stack_top[];

/* Arm's semihosting call SYS_EXIT. Only the reason ApplicationExit counts as a success. */
static void finish(int passed) {
  register uint32_t operation __asm__("r0") = 0x18;
  register uint32_t reason __asm__("r1") = passed ? 0x20026 : 0x20023;
  for (;;) __asm__ volatile("bkpt 0xab" : : "r"(operation), "r"(reason) : "memory");
}

static void fault(void) { finish(0); }

void reset(void) {
#ifdef __ARM_FP
  /* The register CPACR switches the floating-point unit on. */
  *(volatile uint32_t*)0xE000ED88 |= 0xFu << 20;
  __asm__ volatile("dsb; isb");
#endif
  const uint32_t* source = data_in_flash;
  for (volatile uint32_t* word = data_start; word < bss_end; ++word) {
    *word = word < data_end ? *source++ : 0;
  }
  finish(model_self_test() == 0);
}

__attribute__((section(".vectors"), used)) static const struct {
  uint32_t* stack;
  void (*handlers[3])(void);
} vectors = {stack_top, {reset, fault, fault}};
