#ifndef GRAMIAN_GRAM_DEVICE_DEVICE_ROWS_H
#define GRAMIAN_GRAM_DEVICE_DEVICE_ROWS_H

#include <memory>
#include <vector>

#include "gram/cpu/feature_layout.h"
#include "gram/cpu/measure.h"
#include "gram/device/device_array.h"

namespace gramian::device {

/// One measure of a tile program, and the form in which a device holds rows for it.
struct MeasureFormat {
  /// With `differences`, a distance is computed without norms, whose rounding could swamp it.
  /// Throws InputError for a measure that only the CPU computes.
  MeasureFormat(const MeasureSpec& spec, const Rows& rows, bool differences,
                const Runtime& runtime);

  /// Whether weights are applied to differences, since scaling the rows would round them. Only the
  /// job for rare features can do that, so all features then count as rare.
  [[nodiscard]] bool weighs_differences() const { return by_differences && layout->is_weighted(); }
  [[nodiscard]] std::size_t common_slots() const;
  [[nodiscard]] std::size_t depth() const;
  [[nodiscard]] std::size_t rare_slots() const;
  /// About how many values one row takes.
  [[nodiscard]] std::size_t row_size() const;
  /// Whether the common features are so many that a BLAS beats the fused tiles.
  [[nodiscard]] bool suits_blas() const { return term == Term::product && depth() > 64; }

  MeasureKind kind;
  bool by_differences;
  Term term = Term::product;
  double factor = 1;
  /// Null if the measure depends only on one number of each row. `outer` then gives those numbers.
  std::shared_ptr<const FeatureLayout> layout;
  std::shared_ptr<const Measure> outer;
};

/// Rows in the memory of an accelerator.
template <class T>
class DeviceRows {
 public:
  DeviceRows(const MeasureFormat& format, RowSet rows, DeviceMemory& memory, Queue& queue,
             const Runtime& runtime);

  [[nodiscard]] RowsView<T> view() const {
    return {dense_.data(), depth_,         terms_.data(),  offsets_.data(),
            slots_.data(), values_.data(), weights_.data()};
  }

 private:
  unsigned depth_;
  DeviceArray<T> dense_;
  DeviceArray<T> terms_;
  DeviceArray<std::int64_t> offsets_;
  DeviceArray<std::uint32_t> slots_;
  DeviceArray<T> values_;
  DeviceArray<T> weights_;
};

}  // namespace gramian::device

#endif
