#include "gram/cpu/integer_ops.h"

#include <span>

#include "base/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gram/cpu/integer_ops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "gram/cpu/strips-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gramian::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR

const IntegerOps* integer_loops() { return nullptr; }

#else

using Word = std::int32_t;

struct PairTerm {
  /// Each product needs a register of its own before it is added.
  static constexpr std::size_t height = patch_vectors == 4 ? patch_height : 4;

  static HWY_INLINE Vector<Word> add(Vector<Word> x, Vector<Word> z, Vector<Word> sum) {
    const Tag<Word> d;
    const hn::Repartition<std::int16_t, Tag<Word> > halves;
    auto high = hn::Zero(d);
    const auto low = hn::ReorderWidenMulAccumulate(d, hn::BitCast(halves, x),
                                                   hn::BitCast(halves, z), hn::Zero(d), high);
    return hn::Add(sum, hn::RearrangeToOddPlusEven(low, high));
  }
};

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3

/// AVX-512 VNNI multiplies and adds four bytes in one instruction. Highway 1.0 does not offer it.
struct ByteTerm {
  static constexpr std::size_t height = patch_height;

  static HWY_INLINE Vector<Word> add(Vector<Word> x, Vector<Word> z, Vector<Word> sum) {
    asm("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(x.raw), "v"(z.raw));
    return sum;
  }
};

inline bool multiplies_bytes() { return __builtin_cpu_supports("avx512vnni") != 0; }

#else

using ByteTerm = PairTerm;

inline bool multiplies_bytes() { return false; }

#endif

/// Turns `Count` dot products of one row into entries.
template <std::size_t Count, class T, class Dot>
HWY_INLINE void write_entries(const IntegerProduct& product, std::size_t row, std::size_t column,
                              const Dot* HWY_RESTRICT dots, T* HWY_RESTRICT out) {
  const Word row_term = product.operands.rows[row].term;
  const Word* column_terms = product.operands.column_terms + column;
  const auto scale = static_cast<T>(product.scale);
  if (!product.is_distance) {
    for (std::size_t c = 0; c < Count; ++c) out[c] = scale * static_cast<T>(row_term + dots[c]);
    return;
  }
  for (std::size_t c = 0; c < Count; ++c) {
    out[c] = scale * static_cast<T>(row_term + column_terms[c] - 2 * dots[c]);
  }
}

/// The dot products of `Height` rows with `Width` vectors of columns. `ahead` is fetched meanwhile.
template <class Term, std::size_t Height, std::size_t Width>
HWY_NOINLINE void multiply_words(const Word* const* rows, const Word* strips, std::size_t depth,
                                 std::size_t ahead, Word* dots) {
  const Tag<Word> d;
  const std::size_t strip_size = depth * strip_width<Word>;
  Vector<Word> sums[Height][Width];
  GRAMIAN_UNROLL
  for (std::size_t k = 0; k < Height * Width; ++k) sums[k / Width][k % Width] = hn::Zero(d);
  for (std::size_t k = 0; k < depth; ++k, strips += strip_width<Word>) {
    Vector<Word> z[Width];
    GRAMIAN_UNROLL
    for (std::size_t v = 0; v < Width; ++v) {
      z[v] = hn::Load(d, strips + v / 2 * strip_size + v % 2 * lanes<Word>);
    }
    GRAMIAN_UNROLL
    for (std::size_t r = 0; r < Height; ++r) {
      const auto x = hn::Set(d, rows[r][k]);
      GRAMIAN_UNROLL
      for (std::size_t v = 0; v < Width; ++v) sums[r][v] = Term::add(x, z[v], sums[r][v]);
    }
    __builtin_prefetch(strips + ahead, 0, 2);
  }
  GRAMIAN_UNROLL
  for (std::size_t r = 0; r < Height; ++r) {
    GRAMIAN_UNROLL
    for (std::size_t v = 0; v < Width; ++v) {
      hn::Store(sums[r][v], d, dots + (r * Width + v) * lanes<Word>);
    }
  }
}

template <class Term, std::size_t Height, std::size_t Width, class T>
HWY_INLINE void fill_rows(const IntegerProduct& product, Tile<T> tile, std::size_t begin,
                          std::size_t end) {
  constexpr std::size_t columns = Width * lanes<Word>;
  const ProductOperands<Word>& in = product.operands;
  HWY_ALIGN Word dots[Height * columns];
  for (std::size_t column = 0; column < tile.columns; column += columns) {
    for (std::size_t row = begin; row < end; row += Height) {
      const Word* rows[Height];
      for (std::size_t r = 0; r < Height; ++r) rows[r] = in.rows[std::min(row + r, end - 1)].values;
      // Long columns come from memory. So each patch fetches one vector's worth of the next ones.
      const std::size_t v = Width + row / Height % Width;
      const std::size_t ahead = v / 2 * in.depth * strip_width<Word> + v % 2 * lanes<Word>;
      multiply_words<Term, Height, Width>(rows, in.column_values + column * in.depth, in.depth,
                                          ahead, dots);
      for (std::size_t r = row; r < std::min(row + Height, end); ++r) {
        write_entries<columns>(product, r, column, dots + (r - row) * columns,
                               tile.row(r) + column);
      }
    }
  }
}

template <class Term, class T>
void fill_from_words(const IntegerProduct& product, Tile<T> tile) {
  // One or two rows left over are cheaper alone than as a padded patch.
  const std::size_t left_over = tile.rows % Term::height;
  const std::size_t grouped = left_over <= 2 ? tile.rows - left_over : tile.rows;
  fill_rows<Term, Term::height, patch_vectors>(product, tile, 0, grouped);
  fill_rows<Term, 1, row_vectors<Word> >(product, tile, grouped, tile.rows);
}

/// A dot product of flags is a count, so one addition of bytes serves a whole vector of columns.
template <class T>
void fill_from_flags(const IntegerProduct& source, Tile<T> tile) {
  using Byte = std::uint8_t;
  constexpr std::size_t width = panel_width / lanes<Byte>;
  const Tag<Byte> d;
  const IntegerProduct product = source;  // A local copy cannot alias the tile.
  const ProductOperands<Word>& in = product.operands;
  const std::size_t panel_size = in.depth * sizeof(Word) * panel_width;
  HWY_ALIGN Byte counts[rows_per_sum][panel_width];
  for (std::size_t column = 0; column < tile.columns; column += panel_width) {
    const auto* panel = reinterpret_cast<const Byte*>(in.column_values + column * in.depth);
    for (std::size_t r = 0; r < tile.rows; ++r) {
      // The reads of a panel are in no order, so the next panel is fetched while this is in use.
      for (std::size_t at = r * panel_width; at < panel_size; at += tile.rows * panel_width) {
        __builtin_prefetch(panel + panel_size + at);
      }
      Vector<Byte> sums[width];
      GRAMIAN_UNROLL
      for (auto& sum : sums) sum = hn::Zero(d);
      for (const Word word : std::span(in.rows[r].values, in.rows[r].size)) {
        const auto both = static_cast<std::uint32_t>(word);
        const Byte* first = panel + (both & 0xffffU);
        const Byte* second = panel + (both >> 16U);
        GRAMIAN_UNROLL
        for (std::size_t v = 0; v < width; ++v) {
          sums[v] = hn::Add(sums[v], hn::Add(hn::Load(d, first + v * lanes<Byte>),
                                             hn::Load(d, second + v * lanes<Byte>)));
        }
      }
      GRAMIAN_UNROLL
      for (std::size_t v = 0; v < width; ++v) hn::Store(sums[v], d, counts[r] + v * lanes<Byte>);
    }
    for (std::size_t r = 0; r < tile.rows; ++r) {
      write_entries<panel_width>(product, r, column, counts[r], tile.row(r) + column);
    }
  }
}

template <class T>
void fill_entries(const IntegerProduct& product, Tile<T> tile) {
  switch (product.packing) {
    case IntegerPacking::pairs:
      return fill_from_words<PairTerm>(product, tile);
    case IntegerPacking::bytes:
      return fill_from_words<ByteTerm>(product, tile);
    case IntegerPacking::flags:
      return fill_from_flags(product, tile);
  }
}

const IntegerOps* integer_loops() {
  static const IntegerOps loops = {multiplies_bytes(), pack_strips<Word>, fill_entries<float>,
                                   fill_entries<double>};
  return &loops;
}

#endif

}  // namespace gramian::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gramian {

HWY_EXPORT(integer_loops);

const IntegerOps* integer_ops() { return HWY_DYNAMIC_DISPATCH(integer_loops)(); }

}  // namespace gramian
#endif
