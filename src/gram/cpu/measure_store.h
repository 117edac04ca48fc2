#ifndef GRAMIAN_GRAM_CPU_MEASURE_STORE_H
#define GRAMIAN_GRAM_CPU_MEASURE_STORE_H

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <tuple>
#include <vector>

#include "gram/cpu/measure.h"

namespace gramian {

/// Whole float matrices of costly measures, such as the distances that RBF kernels of every gamma
/// need. All its users must have the same rows. It changes no entry, not even in the last bit.
class MeasureStore {
 public:
  explicit MeasureStore(std::size_t budget) : room_(budget) {}

  static std::size_t matrix_bytes(std::size_t rows) {
    return rows * padded_width(rows) * sizeof(float);
  }

  /// Returns a measure that reads from a stored matrix, if that pays and there is room. Otherwise
  /// it returns `measure`. The first to ask for a matrix computes it.
  std::unique_ptr<Measure> share(const MeasureSpec& spec, std::unique_ptr<Measure> measure,
                                 const Rows& rows, const Runtime& runtime);

 private:
  std::mutex mutex_;
  std::size_t room_;
  std::map<std::tuple<MeasureKind, ColumnScope, std::vector<double>>, Buffer<float>> matrices_;
};

}  // namespace gramian

#endif
