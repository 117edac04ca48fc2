// How columns are packed for the micro-kernels. Included once for each SIMD target.
#if defined(GRAMIAN_GRAM_CPU_STRIPS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef GRAMIAN_GRAM_CPU_STRIPS_INL_H
#undef GRAMIAN_GRAM_CPU_STRIPS_INL_H
#else
#define GRAMIAN_GRAM_CPU_STRIPS_INL_H
#endif

#include "gram/cpu/tile_math-inl.h"
#include "gram/cpu/tile_ops.h"
#include "gram/gram.h"

HWY_BEFORE_NAMESPACE();
namespace gramian::HWY_NAMESPACE {

template <class T>
constexpr std::size_t strip_width = 2 * lanes<T>;

/// Vectors of one row worked on at once: enough to hide the latency of a multiply-add.
template <class T>
constexpr std::size_t row_vectors = std::min<std::size_t>(8, panel_width / lanes<T>);

/// Vectors of columns in a patch of several rows. AVX-512 and NEON have 32 registers, and the other
/// targets 16.
inline constexpr std::size_t patch_vectors = HWY_ARCH_ARM_A64 || HWY_MAX_BYTES == 64 ? 4 : 2;

template <class T>
void pack_strips(const TileRow<T>* rows, std::size_t depth, T* out) {
  constexpr std::size_t strip = strip_width<T>;
  for (std::size_t first = 0; first < panel_width; first += strip, out += strip * depth) {
    const T* from[strip];
    for (std::size_t c = 0; c < strip; ++c) from[c] = rows[first + c].values;
    std::size_t k = 0;
#if HWY_TARGET != HWY_SCALAR
    if constexpr (sizeof(T) == sizeof(float)) {
      // Transposes four features of four columns at a time.
      const hn::Full128<T> d;
      for (; k + 4 <= depth; k += 4) {
        for (std::size_t c = 0; c < strip; c += 4) {
          hn::Vec<decltype(d)> in[4];
          GRAMIAN_UNROLL
          for (std::size_t i = 0; i < 4; ++i) in[i] = hn::LoadU(d, from[c + i] + k);
          const auto low02 = hn::InterleaveLower(d, in[0], in[2]);
          const auto low13 = hn::InterleaveLower(d, in[1], in[3]);
          const auto high02 = hn::InterleaveUpper(d, in[0], in[2]);
          const auto high13 = hn::InterleaveUpper(d, in[1], in[3]);
          T* to = out + k * strip + c;
          hn::Store(hn::InterleaveLower(d, low02, low13), d, to);
          hn::Store(hn::InterleaveUpper(d, low02, low13), d, to + strip);
          hn::Store(hn::InterleaveLower(d, high02, high13), d, to + 2 * strip);
          hn::Store(hn::InterleaveUpper(d, high02, high13), d, to + 3 * strip);
        }
      }
    }
#endif
    for (; k < depth; ++k) {
      for (std::size_t c = 0; c < strip; ++c) out[k * strip + c] = from[c][k];
    }
  }
}

template <class T, std::size_t Width>
HWY_INLINE void add_to_doubles(const Vector<T> (&sums)[Width], double* out) {
  HWY_ALIGN T values[Width * lanes<T>];
  GRAMIAN_UNROLL
  for (std::size_t v = 0; v < Width; ++v) hn::Store(sums[v], Tag<T>(), values + v * lanes<T>);
  for (std::size_t c = 0; c < Width * lanes<T>; ++c) out[c] += values[c];
}

}  // namespace gramian::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
