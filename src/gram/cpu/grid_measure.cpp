#include "gram/cpu/grid_measure.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <stdexcept>
#include <utility>

#include "data/row_storage.h"

namespace gramian {
namespace {

/// Faster than std::rint, which is a call on the baseline instruction set.
double nearest_whole(double value) {
  constexpr double rounder = 0x1.8p52;
  return (value + rounder) - rounder;
}

std::size_t rows_per_task(const Rows& rows) { return 1 + (std::size_t{1} << 20) / rows.columns(); }

/// Rows as pairs of 16-bit integers, each pair in the place of one float.
struct GridRows {
  GridRows(MeasureKind measure, Rows source, Grid grid, const Runtime& runtime)
      : kind(measure),
        table(std::move(source)),
        depth(divide_up(table.columns(), 2)),
        scale(grid.step * grid.step),
        pairs(table.size() * depth),
        rows(table.size()) {
    runtime.for_ranges(table.size(), rows_per_task(table), [&](std::size_t begin, std::size_t end) {
      runtime.check_stop();
      std::vector<std::int16_t> levels(2 * depth);
      for (std::size_t row = begin; row < end; ++row) {
        std::fill(levels.begin(), levels.end(), std::int16_t{0});
        table.storage().for_each_stored(row, [out = levels.data(), per_step = 1 / grid.step](
                                                 std::size_t column, double value) {
          out[column] =
              static_cast<std::int16_t>(static_cast<std::int32_t>(nearest_whole(value * per_step)));
        });
        std::int32_t squares = 0;
        for (const std::int16_t level : levels) squares += level * level;
        std::memcpy(&pairs[row * depth], levels.data(), depth * sizeof(std::int32_t));
        rows[row] = {&pairs[row * depth], nullptr, 0, 0,
                     kind == MeasureKind::squared_distance ? squares : 0};
      }
    });
  }

  MeasureKind kind;
  Rows table;
  std::size_t depth;
  double scale;
  Buffer<std::int32_t> pairs;
  std::vector<TileRow<std::int32_t>> rows;
};

class GridColumns final : public MeasureColumns<float> {
 public:
  GridColumns(const GridRows& source, std::span<const Index> ids, const Runtime& runtime)
      : source_(source),
        values_(padded_width(ids.size()) * source.depth),
        terms_(padded_width(ids.size())) {
    runtime.for_ranges(ids.size(), panel_width, [&](std::size_t begin, std::size_t end) {
      TileRow<std::int32_t> panel[panel_width];
      for (std::size_t c = 0; c < panel_width; ++c) {
        panel[c] = source.rows[ids[std::min(begin + c, end - 1)]];
        terms_[begin + c] = panel[c].term;
      }
      ops_.pack_strips(panel, source.depth, source.kind == MeasureKind::squared_distance ? -2 : 1,
                       &values_[begin * source.depth]);
    });
  }

  [[nodiscard]] PackedRows<float> pack(RowSet rows) const override {
    if (&rows.rows->storage() != &source_.table.storage()) {
      throw std::logic_error("a training Gram in float takes only its own rows");
    }
    return {rows};
  }

  void fill(const PackedRows<float>& rows, std::size_t first_column,
            Tile<float> tile) const override {
    TileRow<std::int32_t> chosen[rows_per_sum];
    for (std::size_t r = 0; r < tile.rows; ++r) chosen[r] = source_.rows[rows.source.ids[r]];
    ops_.product(
        {chosen, &values_[first_column * source_.depth], &terms_[first_column], source_.depth},
        static_cast<float>(source_.scale), tile);
  }

 private:
  const GridOps& ops_ = *grid_ops();
  const GridRows& source_;
  Buffer<std::int32_t> values_;
  Buffer<std::int32_t> terms_;
};

class GridMeasure final : public Measure {
 public:
  GridMeasure(MeasureKind kind, const Rows& rows, Grid grid, std::unique_ptr<Measure> general,
              const Runtime& runtime)
      : rows_(kind, rows, grid, runtime),
        deviation_(grid.deviation),
        general_(std::move(general)) {}

  [[nodiscard]] MeasureTraits traits() const override {
    MeasureTraits traits = general_->traits();
    traits.entry_cost = static_cast<double>(rows_.depth);
    traits.bound.error +=
        std::sqrt(traits.bound.magnitude) * deviation_ / std::numeric_limits<float>::epsilon();
    return traits;
  }

 private:
  [[nodiscard]] std::unique_ptr<MeasureColumns<float>> float_columns(
      std::span<const Index> ids, const Runtime& runtime) const override {
    return std::make_unique<GridColumns>(rows_, ids, runtime);
  }
  [[nodiscard]] std::unique_ptr<MeasureColumns<double>> double_columns(
      std::span<const Index> ids, const Runtime& runtime) const override {
    return general_->columns<double>(ids, runtime);
  }

  GridRows rows_;
  double deviation_;
  std::unique_ptr<Measure> general_;
};

}  // namespace

std::optional<Grid> find_grid(const Rows& rows, const Runtime& runtime) {
  const RowStorage& storage = rows.storage();
  if (grid_ops() == nullptr || rows.columns() < 64 || rows.size() < 256 ||
      6 * storage.stored_values() < rows.size() * rows.columns()) {
    return std::nullopt;
  }
  // The step is guessed from a sample, and then checked on every row.
  constexpr std::size_t samples = 128;
  double least = std::numeric_limits<double>::infinity();
  double greatest = 0;
  std::size_t nonzeros = 0;
  for (std::size_t s = 0; s < samples; ++s) {
    storage.for_each_nonzero(s * rows.size() / samples, [&](std::size_t, double value) {
      least = std::min(least, std::abs(value));
      greatest = std::max(greatest, std::abs(value));
      ++nonzeros;
    });
  }
  // A squared distance must fit 31 bits.
  const double top_level = std::sqrt(0x1p29 / static_cast<double>(rows.columns())) - 1;
  if (6 * nonzeros < samples * rows.columns() || greatest / least > top_level || least < 1e-12 ||
      greatest > 1e12) {
    return std::nullopt;
  }
  const double step = greatest / nearest_whole(greatest / least);
  const double allowed = 1e-6 * greatest / step;
  const std::size_t share = rows_per_task(rows);
  std::vector<double> deviations(divide_up(rows.size(), share));
  runtime.for_ranges(rows.size(), share, [&](std::size_t begin, std::size_t end) {
    runtime.check_stop();
    double worst = 0;
    for (std::size_t row = begin; row < end && worst <= allowed; ++row) {
      storage.for_each_stored(
          row, [&worst, top_level, per_step = 1 / step](std::size_t, double value) {
            const double level = std::abs(value) * per_step;
            const double off = std::abs(level - nearest_whole(std::min(level, top_level)));
            if (off > worst) worst = off;
          });
    }
    deviations[begin / share] = worst;
  });
  const double worst = *std::max_element(deviations.begin(), deviations.end());
  return worst <= allowed ? std::optional(Grid{step, worst * step}) : std::nullopt;
}

std::unique_ptr<Measure> make_grid_measure(MeasureKind kind, const Rows& rows, Grid grid,
                                           std::unique_ptr<Measure> general,
                                           const Runtime& runtime) {
  return std::make_unique<GridMeasure>(kind, rows, grid, std::move(general), runtime);
}

}  // namespace gramian
