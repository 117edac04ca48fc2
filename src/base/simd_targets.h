#ifndef GRAMIAN_BASE_SIMD_TARGETS_H
#define GRAMIAN_BASE_SIMD_TARGETS_H

// Include this before Highway. The loops keep vectors in arrays, which sizeless vectors forbid.
// Processors with SSSE3 but not SSE4 are too rare to repay a copy of every loop.
// The same goes for the extensions of AVX-512, which are the bits below HWY_AVX3.
#define HWY_DISABLED_TARGETS \
  (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV | HWY_SSSE3 | (HWY_AVX3 - 1))

// An array of vectors stays in registers only if the loops over it are unrolled.
#define GRAMIAN_UNROLL _Pragma("GCC unroll 16")

#endif
