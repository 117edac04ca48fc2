#include "linalg/symmetric_matrix.h"

#include "linalg/matrix_ops.h"
#include "linalg/product.h"

namespace gramian {
namespace {

/// Columns of a panel lie an odd number of cache lines apart, so that the entries of a row do not
/// compete for one set of the cache.
template <class T>
std::size_t panel_step(std::size_t rows) {
  return round_up(rows, 64) + 64 / sizeof(T);
}

}  // namespace

template <class T>
SymmetricMatrix<T>::SymmetricMatrix(std::size_t size)
    : size_(size), values_(bytes(size) / sizeof(T)) {
  std::size_t offset = 0;
  for (std::size_t first = 0; first < size; first += panel_columns) {
    offsets_.push_back(offset);
    offset += panel_step<T>(size - first) * panel_columns;
  }
}

template <class T>
SymmetricMatrix<T>::SymmetricMatrix(ReadView<T> lower) : SymmetricMatrix(lower.rows) {
  for (std::size_t column = 0; column < size_; ++column) {
    const std::size_t top = panel_start(column);
    T* out = view(top, column).data;
    for (std::size_t row = top; row < column; ++row) *out++ = lower(column, row);
    if (lower.row_step == 1) {
      std::copy_n(&lower(column, column), size_ - column, out);
    } else {
      for (std::size_t row = column; row < size_; ++row) *out++ = lower(row, column);
    }
  }
}

template <class T>
std::size_t SymmetricMatrix<T>::bytes(std::size_t size) {
  std::size_t count = 0;
  for (std::size_t first = 0; first < size; first += panel_columns)
    count += panel_step<T>(size - first) * std::min(panel_columns, size - first);
  return count * sizeof(T);
}

template <class T>
MatrixView<T> SymmetricMatrix<T>::view(std::size_t row, std::size_t column) const {
  const std::size_t first = panel_start(column);
  const MatrixView<T> panel = {values_.data() + offsets_[column / panel_columns], size_ - first,
                               panel_end(column) - first, 1, panel_step<T>(size_ - first)};
  return panel.block(row - first, column - first, size_ - row, panel_end(column) - column);
}

template <class T>
void SymmetricMatrix<T>::add_product(MatrixView<T> out, ReadView<T> vectors,
                                     const Runtime& runtime) const {
  if (out.columns == 1 && out.row_step == 1 && vectors.row_step == 1) {
    runtime.check_stop();
    return add_trailing_product(out.data, vectors.data, 0, runtime);
  }
  // The vectors of each row are put side by side, and filled up to whole SIMD vectors.
  const std::size_t count = round_up(out.columns, matrix_ops<T>().lanes);
  const Buffer<T> copies(2 * size_ * count);
  std::fill_n(copies.data(), copies.size(), T{0});
  const MatrixView<T> in = {copies.data(), size_, count, count, 1};
  const MatrixView<T> sums = {copies.data() + size_ * count, size_, count, count, 1};
  for (std::size_t row = 0; row < size_; ++row) {
    for (std::size_t v = 0; v < out.columns; ++v) in(row, v) = vectors(row, v);
  }
  // A block below the diagonal is read once, and counts for its mirror image too.
  const auto add_block = [&](std::size_t top, std::size_t left) {
    const std::size_t bottom = panel_end(top);
    // Half a block stays in the second-level cache from its first use to its second.
    for (std::size_t begin = left; begin < panel_end(left); begin += panel_columns / 2) {
      const std::size_t end = std::min(size_, begin + panel_columns / 2);
      const ReadView<T> half = from(top, begin).block(0, 0, bottom - top, end - begin);
      gramian::add_product(sums.row_range(begin, end), 1, half.transposed(),
                           in.row_range(top, bottom));
      if (top > left)
        gramian::add_product(sums.row_range(top, bottom), 1, half, in.row_range(begin, end));
    }
  };
  // Block (i, j) adds to the sums of panels i and j. The blocks with the same i + j, modulo the
  // number of panels, have no panel in common. So they can be done at the same time.
  const std::size_t panels = offsets_.size();
  for (std::size_t round = 0; round < panels; ++round) {
    runtime.for_each(panels, [&](std::size_t i) {
      runtime.check_stop();
      const std::size_t j = (round + panels - i) % panels;
      if (j <= i) add_block(i * panel_columns, j * panel_columns);
    });
  }
  for (std::size_t row = 0; row < size_; ++row) {
    for (std::size_t v = 0; v < out.columns; ++v) out(row, v) += sums(row, v);
  }
}

template <class T>
void SymmetricMatrix<T>::add_trailing_product(T* out, const T* vector, std::size_t first,
                                              const Runtime& runtime) const {
  const MatrixOps<T>& ops = matrix_ops<T>();
  const std::size_t size = size_ - first;
  // An entry below the diagonal is read once, and counts for its mirror image too.
  const auto add_strips = [&](T* sums, std::size_t begin, std::size_t end) {
    for (std::size_t at = begin; at < end; at += strip_columns) {
      const std::size_t width = std::min(strip_columns, size - at);
      const ReadView<T> strip = from(first + at, first + at).column_range(0, width);
      ops.add_columns(sums + at, 1, strip.row_range(0, width), vector + at);
      ops.add_columns_and_dots(sums + at + width, sums + at, strip.row_range(width, strip.rows),
                               vector + at, vector + at + width);
    }
  };
  constexpr std::size_t least_size_to_share = 640;
  if (size < least_size_to_share) return add_strips(out, 0, size);
  // Each task has sums of its own, and those are added up in a fixed order.
  constexpr std::size_t most_tasks = 32;
  const std::size_t share = round_up(std::max<std::size_t>(128, size / most_tasks), strip_columns);
  const std::size_t step = round_up(size, 16);
  const Buffer<T> parts(divide_up(size, share) * step);
  runtime.for_ranges(size, share, [&](std::size_t begin, std::size_t end) {
    T* sums = &parts[begin / share * step];
    std::fill(sums + begin, sums + size, T{0});
    add_strips(sums, begin, end);
  });
  const T one = 1;
  for (std::size_t begin = 0; begin < size; begin += share)
    ops.add_columns(out + begin, 1, {&parts[begin / share * step + begin], size - begin, 1}, &one);
}

template class SymmetricMatrix<float>;
template class SymmetricMatrix<double>;

}  // namespace gramian
