#ifndef GRAMIAN_MODEL_CENTRE_ENTRIES_H
#define GRAMIAN_MODEL_CENTRE_ENTRIES_H

#include <algorithm>
#include <memory>
#include <tuple>

#include "base/lazy.h"
#include "data/row_storage.h"
#include "gram/make_gram.h"

namespace gramian {

/// The kernel values between new rows and a model's centres. The centres are packed on first use,
/// once in each precision that is needed. Safe to use from several threads.
class CentreEntries {
 public:
  CentreEntries(const Kernel& kernel, const Rows& centres, const Runtime& runtime)
      : gram_(make_gram(kernel, centres, RowRole::support_vectors, runtime)) {}

  [[nodiscard]] const Gram& gram() const { return *gram_; }
  /// The values of two rows lie this far apart.
  [[nodiscard]] std::size_t width() const { return padded_width(gram_->size()); }

  /// Calls receive(some rows, their values) from several threads at once, with at most `group`
  /// rows each time, until all rows have been given.
  template <class T, class Receive>
  void for_each_group(RowSet rows, std::size_t group, const Receive& receive,
                      const Runtime& runtime) const {
    if (rows.size() == 0) return;
    const GramColumns<T>& columns = std::get<Lazy<GramColumns<T>>>(columns_).get(
        [&] { return gram_->columns<T>(all_indices(gram_->size()), Reuse::unlikely, runtime); });
    // A batch repays reading all the centres, and yet its values take only a few megabytes.
    const std::size_t batch =
        std::clamp((std::size_t{1} << 19) / width() / group * group, group, 4 * rows_per_sum);
    runtime.for_ranges(rows.size(), batch, [&](std::size_t first, std::size_t last) {
      const RowSet some = rows.slice(first, last);
      // TileOps::dot() may read a little past the last row.
      const Buffer<T> values(some.size() * width() + panel_width);
      std::fill_n(&values[some.size() * width()], panel_width, T{0});
      columns.block_into(some, values.data(), width(), runtime);
      runtime.for_ranges(some.size(), group, [&](std::size_t begin, std::size_t end) {
        runtime.check_stop();
        receive(some.slice(begin, end), values.data() + begin * width());
      });
    });
  }

 private:
  std::unique_ptr<Gram> gram_;
  std::tuple<Lazy<GramColumns<float>>, Lazy<GramColumns<double>>> columns_;
};

}  // namespace gramian

#endif
