#include "gram/cpu/measure_store.h"

#include <algorithm>
#include <vector>

#include "data/row_storage.h"
#include "gram/cpu/tiled_columns.h"
#include "gram/pick.h"

namespace gramian {
namespace {

struct StoredMatrix {
  const float* values;
  std::size_t width;
};

class StoredMeasureColumns final : public MeasureColumns<float> {
 public:
  StoredMeasureColumns(StoredMatrix matrix, std::span<const Index> ids)
      : matrix_(matrix), ids_(ids) {}

  void fill(const PackedRows<float>& rows, std::size_t first_column,
            Tile<float> tile) const override {
    const auto ids = ids_.subspan(first_column, std::min(tile.columns, ids_.size() - first_column));
    for (std::size_t r = 0; r < tile.rows; ++r) {
      const float* stored = matrix_.values + rows.source.ids[r] * matrix_.width;
      float* out = tile.row(r);
      pick(stored, ids, out);
      std::fill(out + ids.size(), out + tile.columns, 0.0F);
    }
  }

 private:
  StoredMatrix matrix_;
  std::span<const Index> ids_;
};

class StoredMeasure final : public Measure {
 public:
  StoredMeasure(std::unique_ptr<Measure> source, StoredMatrix matrix)
      : source_(std::move(source)), matrix_(matrix) {}

  [[nodiscard]] MeasureTraits traits() const override { return source_->traits(); }
  void bound(RowSet rows, const Rounding& rounding, std::span<ErrorBound> out) const override {
    source_->bound(rows, rounding, out);
  }

 private:
  [[nodiscard]] AnyMeasureColumns make_columns(Precision precision, std::span<const Index> ids,
                                               const Runtime& runtime) const override {
    if (precision == Precision::in_double) return source_->columns<double>(ids, runtime);
    return std::make_unique<StoredMeasureColumns>(matrix_, ids);
  }

  std::unique_ptr<Measure> source_;
  StoredMatrix matrix_;
};

/// Whether a measure is fully described by its kind, its columns and their weights.
bool is_on_features(MeasureKind kind) { return kind <= MeasureKind::intersection; }

Buffer<float> compute_matrix(std::unique_ptr<Measure>& measure, const Rows& rows,
                             const Runtime& runtime) {
  TilePlan plan = {{.measures = {MeasureSpec()}, .steps = {}, .registers = 1}};
  plan.entry_cost = measure->traits().entry_cost;
  plan.wide_tiles = measure->traits().wide_tiles;
  plan.measures.push_back(std::move(measure));
  const std::vector<Index> ids = all_indices(rows.size());
  const std::size_t width = padded_width(ids.size());
  Buffer<float> matrix(ids.size() * width);
  std::get<0>(make_tiled_columns(Precision::in_float, plan, ids, runtime))
      ->block_into({&rows, ids}, matrix.data(), width, runtime);
  measure = std::move(plan.measures[0]);
  return matrix;
}

}  // namespace

std::unique_ptr<Measure> MeasureStore::share(const MeasureSpec& spec,
                                             std::unique_ptr<Measure> measure, const Rows& rows,
                                             const Runtime& runtime) {
  if (!is_on_features(spec.kind) || measure->traits().entry_cost <= least_cost_to_cache) {
    return measure;
  }
  const std::lock_guard lock(mutex_);
  const std::tuple key(spec.kind, spec.columns, spec.weights);
  if (!matrices_.contains(key)) {
    if (matrix_bytes(rows.size()) > room_) return measure;
    matrices_.emplace(key, compute_matrix(measure, rows, runtime));
    room_ -= matrix_bytes(rows.size());
  }
  const StoredMatrix matrix = {matrices_.at(key).data(), padded_width(rows.size())};
  return std::make_unique<StoredMeasure>(std::move(measure), matrix);
}

}  // namespace gramian
