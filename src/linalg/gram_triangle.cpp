#include "linalg/gram_triangle.h"

#include <algorithm>
#include <vector>

#include "base/time_estimate.h"
#include "data/row_storage.h"
#include "linalg/product.h"

namespace gramian {
namespace {

/// So many columns of a Gram are packed at a time. That is enough to repay packing the rows again
/// for each such band.
constexpr std::size_t band_columns = 1024;

}  // namespace

// A Gram writes rows, and a SymmetricMatrix holds columns. So the Gram's rows name its columns.
template <class T>
SymmetricMatrix<T> gram_triangle(const Gram& gram, const Runtime& runtime) {
  constexpr std::size_t panel = SymmetricMatrix<T>::panel_columns;
  SymmetricMatrix<T> matrix(gram.size());
  const std::vector<Index> ids = all_indices(gram.size());
  const auto fill = [&](std::size_t top, std::size_t bottom, std::size_t left, std::size_t right) {
    std::vector<T*> starts;
    for (std::size_t c = left; c < right; ++c) starts.push_back(matrix.from(top, c).data);
    if (starts.empty()) return;
    gram.columns<T>(std::span(ids).subspan(top, bottom - top), Reuse::unlikely, runtime)
        ->block(gram.own_rows(ids).slice(left, right), starts, runtime);
  };
  for (std::size_t band = 0; band < ids.size(); band += band_columns) {
    const std::size_t end = std::min(ids.size(), band + band_columns);
    // Where the band meets the diagonal, it is filled in steps of one panel.
    runtime.for_each(1 + divide_up(end - band, panel), [&](std::size_t task) {
      if (task == 0) return fill(band, end, 0, band);
      const std::size_t top = band + (task - 1) * panel;
      fill(top, matrix.panel_end(top), band, matrix.panel_end(top));
      // A user's function or matrix may be slightly off symmetry.
      const MatrixView<T> block = matrix.from(top, top);
      for (std::size_t c = 0; c < block.columns; ++c) {
        for (std::size_t r = 0; r < c; ++r) block(r, c) = block(c, r);
      }
    });
  }
  return matrix;
}

template <class T>
void add_gram_product(MatrixView<T> out, const Gram& gram, ReadView<T> vectors,
                      const Runtime& runtime) {
  // A block of this many rows stays in the second-level cache while it is used twice.
  constexpr std::size_t block_rows = rows_per_sum * sizeof(double) / sizeof(T);
  constexpr std::size_t most_tasks = 64;
  constexpr std::size_t step = band_columns + 64 / sizeof(T);
  const std::vector<Index> ids = all_indices(gram.size());
  const std::size_t count = vectors.columns;
  WorkMeter meter(runtime.time_estimate());
  for (std::size_t band = 0; band < ids.size(); band += band_columns) {
    const double side = static_cast<double>(band) / static_cast<double>(ids.size());
    meter.report(side * side);
    const std::size_t end = std::min(ids.size(), band + band_columns);
    const std::size_t width = end - band;
    const auto columns =
        gram.columns<T>(std::span(ids).subspan(band, width), Reuse::unlikely, runtime);
    // The entries above the band's own rows count for their mirror images too. Each task sums those
    // apart, and the tasks are few enough that their sums take no more memory than the vectors.
    const std::size_t tasks = std::clamp<std::size_t>(ids.size() / band_columns, 8, most_tasks);
    const std::size_t share = round_up(divide_up(end, tasks), block_rows);
    std::vector<std::vector<T>> mirrored(divide_up(end, share));
    runtime.for_ranges(end, share, [&](std::size_t begin, std::size_t last) {
      std::vector<T>& sums = mirrored[begin / share];
      if (begin < band) sums.resize(width * count);
      const Buffer<T> entries(std::min(block_rows, last - begin) * step);
      for (std::size_t top = begin; top < last; top += block_rows) {
        const std::size_t bottom = std::min(last, top + block_rows);
        columns->block_into(gram.own_rows(ids).slice(top, bottom), entries.data(), step, runtime);
        const ReadView<T> block = {entries.data(), bottom - top, width, step, 1};
        add_product(out.row_range(top, bottom), 1, block, vectors.row_range(band, end));
        if (top >= band) continue;
        const std::size_t above = std::min(bottom, band) - top;
        add_product(MatrixView<T>{sums.data(), width, count, count, 1}, 1,
                    block.row_range(0, above).transposed(), vectors.row_range(top, top + above));
      }
    });
    runtime.for_ranges(width, 1 + 4096 / count, [&](std::size_t begin, std::size_t last) {
      for (const std::vector<T>& sums : mirrored) {
        for (std::size_t row = begin; row < last && !sums.empty(); ++row) {
          for (std::size_t v = 0; v < count; ++v) out(band + row, v) += sums[row * count + v];
        }
      }
    });
  }
}

template SymmetricMatrix<float> gram_triangle(const Gram&, const Runtime&);
template SymmetricMatrix<double> gram_triangle(const Gram&, const Runtime&);
template void add_gram_product(MatrixView<float>, const Gram&, ReadView<float>, const Runtime&);
template void add_gram_product(MatrixView<double>, const Gram&, ReadView<double>, const Runtime&);

}  // namespace gramian
