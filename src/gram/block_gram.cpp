#include "gram/block_gram.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "data/row_storage.h"
#include "gram/cpu/tile_ops.h"
#include "gram/pick.h"

namespace gramian {
namespace {

template <class T>
class StoredColumns final : public GramColumns<T> {
 public:
  StoredColumns(const Gram& source, const StoredBlock<T>& block, std::span<const Index> ids)
      : source_(source), block_(block), ids_(ids.begin(), ids.end()), places_(ids.size()) {
    for (std::size_t c = 0; c < ids.size(); ++c) {
      places_[c] = block.place(ids[c]);
      in_order_ = in_order_ && static_cast<std::size_t>(places_[c]) == c;
    }
  }

  void block(RowSet rows, std::span<T* const> out, const Runtime&) const override {
    const std::size_t count = places_.size();
    for (std::size_t r = 0; r < rows.size(); ++r) {
      const T* stored = block_.row(rows.ids[r]);
      if (in_order_) {
        std::copy_n(stored, count, out[r]);
      } else {
        pick(stored, places_, out[r]);
      }
      std::fill(out[r] + count, out[r] + padded_width(count), T{0});
    }
  }

  void accumulate(RowSet rows, std::span<const double> coefficients, std::span<double> out,
                  const Runtime&) const override {
    const std::vector<T> factors(coefficients.begin(), coefficients.end());
    // Summing whole rows is faster than picking their columns.
    std::vector<double> sums(block_.width());
    // Starting from `out` rounds the sums as the source would.
    for (std::size_t c = 0; c < places_.size(); ++c) sums[places_[c]] = out[c];
    std::array<const T*, rows_per_sum> starts{};
    for (std::size_t first = 0; first < rows.size(); first += rows_per_sum) {
      const std::size_t count = std::min(rows_per_sum, rows.size() - first);
      for (std::size_t r = 0; r < count; ++r) starts[r] = block_.row(rows.ids[first + r]);
      tile_ops<T>().add_rows(starts.data(), &factors[first], count, sums.size(), sums.data());
    }
    for (std::size_t c = 0; c < places_.size(); ++c) out[c] = sums[places_[c]];
  }

  void project(RowSet rows, const ColumnWeights<T>& weights, std::span<double> out,
               const Runtime& runtime) const override {
    source_.columns<T>(ids_, Reuse::unlikely, runtime)->project(rows, weights, out, runtime);
  }

 private:
  const Gram& source_;
  const StoredBlock<T>& block_;
  std::vector<Index> ids_;
  std::vector<Index> places_;
  bool in_order_ = true;
};

template <class T>
class BlockGram final : public Gram {
 public:
  /// `owner` is null, or holds the source.
  BlockGram(const Gram& source, std::span<const Index> ids, const Runtime& runtime,
            std::unique_ptr<Gram> owner = nullptr)
      : Gram(source), owner_(std::move(owner)), source_(source), block_(source) {
    block_.reset(ids);
    source.columns<T>(ids, Reuse::unlikely, runtime)
        ->block_into(source.own_rows(ids), block_.entries(), block_.width(), runtime);
  }

  void bound_entries(RowSet some, const Rounding& rounding,
                     std::span<EntryBound> out) const override {
    source_.bound_entries(some, rounding, out);
  }

 private:
  [[nodiscard]] AnyColumns make_columns(Precision precision, std::span<const Index> ids,
                                        Reuse reuse, const Runtime& runtime) const override {
    if (precision == precision_of<T>)
      return std::make_unique<StoredColumns<T>>(source_, block_, ids);
    if (precision == Precision::in_double) return source_.columns<double>(ids, reuse, runtime);
    return source_.columns<float>(ids, reuse, runtime);
  }

  std::unique_ptr<Gram> owner_;
  const Gram& source_;
  StoredBlock<T> block_;
};

class DoubleBlockGram final : public Gram {
 public:
  DoubleBlockGram(const Gram& source, const StoredBlock<double>& block,
                  std::span<const EntryBound> bounds)
      : Gram(source), source_(source), block_(block), bounds_(bounds) {
    constexpr double copy_cost = 4;
    traits_.entry_cost = copy_cost;
    traits_.fits_float = false;
    traits_.sums_are_cheap = false;
    traits_.entries_repeat = true;
  }

  void bound_entries(RowSet some, const Rounding& rounding,
                     std::span<EntryBound> out) const override {
    if (!rounding.is_double() || !some.is_from(*rows_)) {
      return source_.bound_entries(some, rounding, out);
    }
    for (std::size_t r = 0; r < some.size(); ++r) out[r] = bounds_[some.ids[r]];
  }

 private:
  [[nodiscard]] AnyColumns make_columns(Precision precision, std::span<const Index> ids,
                                        Reuse reuse, const Runtime& runtime) const override {
    if (precision == Precision::in_float) return source_.columns<float>(ids, reuse, runtime);
    return std::make_unique<StoredColumns<double>>(source_, block_, ids);
  }

  const Gram& source_;
  const StoredBlock<double>& block_;
  std::span<const EntryBound> bounds_;
};

}  // namespace

std::unique_ptr<Gram> with_stored_block(const Gram& source, std::span<const Index> ids,
                                        const Runtime& runtime) {
  return std::make_unique<BlockGram<float>>(source, ids, runtime);
}

std::unique_ptr<Gram> with_stored_doubles(std::unique_ptr<Gram> source, const Runtime& runtime) {
  const Gram& gram = *source;
  return std::make_unique<BlockGram<double>>(gram, all_indices(gram.size()), runtime,
                                             std::move(source));
}

std::unique_ptr<Gram> with_double_block(const Gram& source, const StoredBlock<double>& block,
                                        std::span<const EntryBound> bounds) {
  return std::make_unique<DoubleBlockGram>(source, block, bounds);
}

}  // namespace gramian
