#include "gram/cpu/tiled_columns.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <optional>

#include "gram/cpu/decay_ops.h"

namespace gramian {
namespace {

/// A task has at least this many multiply-adds. They take about 50 µs, which repays waking a
/// thread.
constexpr double least_task_cost = 1.5e6;
/// A task takes at most about 20 ms, so that a stop request is seen promptly.
constexpr double greatest_task_cost = 6e8;
/// Where far tiles are skipped, a tile has this many rows. Fewer rows have a smaller bounding box.
constexpr std::size_t rows_per_box = 16;
/// Up to this many adjacent panels that are near such rows make one tile.
constexpr std::size_t panels_per_near_tile = 4;
/// A call of a user's function has a high fixed cost, so it is asked for this many entries at once.
constexpr std::size_t entries_per_call = 192 * wide_tile;

template <class T>
class TiledColumns final : public GramColumns<T> {
 public:
  TiledColumns(const TilePlan& plan, std::span<const Index> ids, const Runtime& runtime)
      : plan_(plan), ids_(ids.begin(), ids.end()), width_(padded_width(ids.size())) {
    for (const auto& measure : plan.measures) {
      measures_.push_back(measure->template columns<T>(ids_, runtime));
      if (!measure->traits().opaque || width_ == 0) continue;
      rows_per_call_ = round_up(entries_per_call / std::min(width_, wide_tile), rows_per_sum);
    }
  }

  void neglect_below(double size) override {
    // The margin allows for the rounding of the boxes, which are in float.
    constexpr double margin = 0.1;
    if (size > 0) negligible_exponent_ = std::min(negligible_exponent_, margin - std::log(size));
  }

  void block(RowSet rows, std::span<T* const> out, const Runtime& runtime) const override {
    // If the columns are few enough to stay in the cache, each task takes whole rows. Those are
    // faster to write.
    const bool by_rows = rows_for(2e5, width_) > 1;
    const std::size_t least = round_up(rows_for(least_task_cost / 2, width_), rows_per_sum);
    const std::size_t share = by_rows ? std::max(least, rows_per_call_) : rows.size();
    runtime.for_ranges(rows.size(), share, [&](std::size_t begin, std::size_t end) {
      const auto store = [&](const TileSite& site, std::size_t row) {
        if (const auto fused = decay_tile(site)) {
          return decay_ops_.store(*fused, &out[begin + row], site.column);
        }
        ops_.store(compute(site, plan_.program.steps.size()), &out[begin + row], site.column);
      };
      for_each_tile(rows.slice(begin, end), runtime, store, out.subspan(begin));
    });
  }

  void accumulate(RowSet rows, std::span<const double> coefficients, std::span<double> out,
                  const Runtime& runtime) const override {
    if (plan_.program.is_linear()) return accumulate_linear(rows, coefficients, out, runtime);
    const std::vector<T> factors(coefficients.begin(), coefficients.end());
    const std::vector<Step>& steps = plan_.program.steps;
    for_each_tile(rows, runtime, [&](const TileSite& site, std::size_t row) {
      double* sums = &out[site.column];
      if (const auto fused = decay_tile(site))
        return decay_ops_.add_rows(*fused, &factors[row], sums);
      if (plan_.program.ends_in_decay()) {
        return ops_.add_decayed_rows(steps.back().a, compute(site, steps.size() - 1), &factors[row],
                                     sums);
      }
      const Tile<T> tile = compute(site, steps.size());
      std::array<const T*, rows_per_sum> starts{};
      for (std::size_t r = 0; r < tile.rows; ++r) starts[r] = tile.row(r);
      ops_.add_rows(starts.data(), &factors[row], tile.rows, tile.columns, sums);
    });
  }

  void project(RowSet rows, const ColumnWeights<T>& weights, std::span<double> out,
               const Runtime& runtime) const override {
    std::fill(out.begin(), out.end(), 0.0);
    // Each task reads all the columns from memory, so it takes enough rows to hide that.
    const std::size_t least = round_up(rows_for(least_task_cost, width_), rows_per_sum);
    const std::size_t share =
        std::max({least, rows_per_call_, rows.size() > 2048 ? 2 * rows_per_sum : 0});
    runtime.for_ranges(rows.size(), share, [&](std::size_t begin, std::size_t end) {
      project_share(rows.slice(begin, end), weights, &out[begin * weights.outputs()], runtime);
    });
  }

 private:
  /// Each group of rows, packed once for each measure.
  using PackedGroups = std::vector<PackedRows<T>>;

  /// The rows and columns of one tile, and room to compute it.
  struct TileSite {
    const PackedRows<T>* group;  ///< The rows, packed once for each measure.
    std::size_t column;
    std::size_t width;  ///< The last tile of a row may be narrower.
    const Buffer<T>& registers;
  };

  [[nodiscard]] std::size_t rows_for(double cost, std::size_t columns) const {
    return 1 + static_cast<std::size_t>(cost / (plan_.entry_cost + 1) /
                                        static_cast<double>(std::max<std::size_t>(columns, 1)));
  }

  void pack_group(RowSet rows, std::size_t height, std::size_t group, PackedGroups& groups) const {
    const RowSet members = rows.slice(group * height, (group + 1) * height);
    for (std::size_t m = 0; m < measures_.size(); ++m) {
      groups[group * measures_.size() + m] = measures_[m]->pack(members);
    }
  }

  /// Runs the measures and the first `steps` steps. Returns the input of the next, or the result.
  Tile<T> compute(const TileSite& site, std::size_t steps) const {
    const auto& [group, column, width, room] = site;
    const Buffer<T>& registers = room;
    const TileProgram& program = plan_.program;
    const std::size_t size = registers.size() / program.registers;
    const auto at = [&](std::size_t number) { return registers.data() + number * size; };
    const std::size_t rows = group->source.size();
    const std::size_t columns = std::min(width, width_ - column);
    for (std::size_t m = 0; m < measures_.size(); ++m) {
      measures_[m]->fill(group[m], column, {at(m), rows, columns});
    }
    for (const Step& step : std::span(program.steps).first(steps)) {
      ops_.apply(step, at(step.x), at(step.y), at(step.out), rows * columns);
    }
    return {at(steps < program.steps.size() ? program.steps[steps].x : program.result), rows,
            columns};
  }

  /// The tile in the form that DecayOps takes, if the kernel and the rows suit those loops.
  [[nodiscard]] std::optional<DecayTile<T>> decay_tile(const TileSite& site) const {
    const TileProgram& program = plan_.program;
    if (program.steps.size() != 1 || !program.ends_in_decay()) return std::nullopt;
    const auto operands = measures_[0]->plain_product(*site.group, site.column);
    if (!operands) return std::nullopt;
    return DecayTile<T>{*operands, program.steps[0].a, site.group->source.size(),
                        std::min(site.width, width_ - site.column)};
  }

  [[nodiscard]] Buffer<T> make_registers(std::size_t rows, std::size_t width) const {
    const std::size_t height = rows <= 2 ? rows : round_up(rows, 2 * patch_height);
    return Buffer<T>(plan_.program.registers * height * std::min(width, width_));
  }

  /// Calls consume(site, first row) for every tile. The tiles of one column come in
  /// order of their rows, so that sums round alike on any number of threads. A tile that is
  /// skipped as negligible is set to zero in `cleared`, if that is given.
  template <class Consume>
  void for_each_tile(RowSet rows, const Runtime& runtime, const Consume& consume,
                     std::span<T* const> cleared = {}) const {
    if (rows.size() == 0 || width_ == 0) return;
    // Sums are formed from tiles of a fixed height, but tiles that are only stored may be taller.
    const std::size_t tallest = std::max(rows_per_sum, cleared.empty() ? 0 : rows_per_call_);
    // For a single row of a working set, testing a tile costs more than skipping it saves.
    const bool skip = plan_.skips_far_tiles && rows.size() * width_ > 8192;
    const std::size_t height = std::min(rows.size(), skip ? rows_per_box : tallest);
    const std::size_t panels = skip ? panels_per_near_tile : rows_per_sum / height;
    const std::size_t width = plan_.wide_tiles ? wide_tile : panels * panel_width;
    // A batch of packed rows is small enough to stay in the cache while the columns are read.
    const std::size_t batch_size =
        round_up(std::min(rows_for(greatest_task_cost, width), rows_for(4e5, 1)), tallest);
    for (std::size_t first = 0; first < rows.size(); first += batch_size) {
      const RowSet batch = rows.slice(first, first + batch_size);
      const std::size_t group_count = divide_up(batch.size(), height);
      PackedGroups groups(group_count * measures_.size());
      // Packing a row costs about as much as its entries against 256 columns.
      const std::size_t groups_per_task = rows_for(least_task_cost, height * 256);
      runtime.for_ranges(group_count, groups_per_task, [&](std::size_t begin, std::size_t end) {
        for (std::size_t g = begin; g < end; ++g) {
          if (skip) {
            groups[g] = pack_if_near(batch.slice(g * height, (g + 1) * height));
          } else {
            pack_group(batch, height, g, groups);
          }
        }
      });
      const std::size_t share =
          column_share(batch.size(), skip && width_ > 32 * wide_tile ? wide_tile : width, runtime);
      runtime.for_ranges(width_, share, [&](std::size_t begin, std::size_t end) {
        runtime.check_stop();
        const Buffer<T> registers = make_registers(height, width);
        const auto visit = [&](std::size_t g, std::size_t from, std::size_t to) {
          consume(TileSite{&groups[g * measures_.size()], from, to - from, registers},
                  first + g * height);
        };
        if (skip) {
          const auto clear = [&](std::size_t g, std::size_t from, std::size_t to) {
            if (cleared.empty()) return;
            for (T* out : cleared.subspan(first + g * height, groups[g].source.size())) {
              std::fill(out + from, out + to, T{0});
            }
          };
          return visit_near_tiles(groups, begin, end, visit, clear);
        }
        for (std::size_t column = begin; column < end; column += width) {
          for (std::size_t g = 0; g < group_count; ++g) visit(g, column, column + width);
        }
      });
    }
  }

  [[nodiscard]] bool is_far(const PackedRows<T>& rows, std::size_t column,
                            std::size_t width) const {
    return measures_[0]->least(rows, column, width) * plan_.program.steps[0].a >
           negligible_exponent_;
  }

  /// Packs some rows with their box. Rows in double are converted afresh, which is slow, so those
  /// are left unpacked if they are far from every column.
  [[nodiscard]] PackedRows<T> pack_if_near(RowSet rows) const {
    constexpr bool is_cheap = sizeof(T) == sizeof(float);
    PackedRows<T> group = is_cheap ? measures_[0]->pack(rows) : PackedRows<T>{rows};
    measures_[0]->enclose(group);
    for (std::size_t column = 0; !is_cheap && column < width_; column += wide_tile) {
      if (is_far(group, column, wide_tile)) continue;
      PackedRows<T> packed = measures_[0]->pack(rows);
      packed.box = std::move(group.box);
      return packed;
    }
    return group;
  }

  /// Calls visit(group, from, to) for the panels in [begin, end) that are near a group of rows, and
  /// skip(group, from, to) for the other columns. Most panels are ruled out a wide tile at a time.
  template <class Visit, class Skip>
  void visit_near_tiles(const PackedGroups& groups, std::size_t begin, std::size_t end,
                        const Visit& visit, const Skip& skip) const {
    std::vector<std::size_t> near;
    for (std::size_t from = begin, to = 0; from < end; from = to) {
      to = std::min(end, round_up(from + 1, wide_tile));
      near.clear();
      for (std::size_t g = 0; g < groups.size(); ++g) {
        is_far(groups[g], from, wide_tile) ? skip(g, from, to) : near.push_back(g);
      }
      constexpr std::size_t widest = panels_per_near_tile * panel_width;
      for (std::size_t column = from; column < to; column += widest) {
        for (const std::size_t g : near) {
          visit_near_panels(groups[g], column, std::min(to, column + widest),
                            std::bind_front(visit, g), std::bind_front(skip, g));
        }
      }
    }
  }

  /// The same for one group, and the columns of one tile. Adjacent near panels are visited
  /// together.
  template <class Visit, class Skip>
  void visit_near_panels(const PackedRows<T>& rows, std::size_t begin, std::size_t end,
                         const Visit& visit, const Skip& skip) const {
    std::size_t from = begin;
    for (std::size_t column = begin; column < end; column += panel_width) {
      if (!is_far(rows, column, panel_width)) continue;
      if (from < column) visit(from, column);
      from = column + panel_width;
      skip(column, from);
    }
    if (from < end) visit(from, end);
  }

  /// Σ c (x·z) is (Σ c x)·z, so one row does the work of all.
  void accumulate_linear(RowSet rows, std::span<const double> coefficients, std::span<double> out,
                         const Runtime& runtime) const {
    if (rows.size() == 0) return;
    const PackedRows<T> sum = measures_[0]->combine(rows, coefficients);
    // A single row is limited by the speed of memory, so it is counted as four.
    const std::size_t share = column_share(4, wide_tile, runtime);
    runtime.for_ranges(width_, share, [&](std::size_t begin, std::size_t end) {
      runtime.check_stop();
      const Buffer<T> registers = make_registers(1, wide_tile);
      for (std::size_t column = begin; column < end; column += wide_tile) {
        const Tile<T> tile = compute({&sum, column, wide_tile, registers}, 0);
        for (std::size_t c = 0; c < tile.columns; ++c) out[column + c] += tile.values[c];
      }
    });
  }

  [[nodiscard]] std::size_t column_share(std::size_t rows, std::size_t width,
                                         const Runtime& runtime) const {
    const std::size_t least = rows_for(least_task_cost, rows);
    if (least >= width_) return width_;
    constexpr std::size_t tasks_per_thread = 32;
    const std::size_t even = width_ / (tasks_per_thread * runtime.threads());
    return round_up(std::clamp(even, least, rows_for(greatest_task_cost, rows)), width);
  }

  void project_share(RowSet rows, const ColumnWeights<T>& weights, double* out,
                     const Runtime& runtime) const {
    constexpr std::size_t band = ColumnWeights<T>::band_width;
    const std::size_t height = std::min(rows.size(), std::max(rows_per_sum / 2, rows_per_call_));
    const std::size_t width = plan_.wide_tiles ? wide_tile : band;
    const std::size_t group_count = divide_up(rows.size(), height);
    PackedGroups groups(group_count * measures_.size());
    for (std::size_t g = 0; g < group_count; ++g) pack_group(rows, height, g, groups);
    const Buffer<T> registers = make_registers(height, width);
    for (std::size_t column = 0; column < width_; column += width) {
      runtime.check_stop();
      for (std::size_t g = 0; g < group_count; ++g) {
        project_tile({&groups[g * measures_.size()], column, width, registers}, weights,
                     out + g * height * weights.outputs());
      }
    }
  }

  void project_tile(const TileSite& site, const ColumnWeights<T>& weights, double* out) const {
    constexpr std::size_t band = ColumnWeights<T>::band_width;
    const auto values_of = [&](const auto& piece) { return weights.values() + piece.offset; };
    Tile<T> tile = {};
    if (const auto fused = decay_tile(site); fused && site.width == band) {
      const auto pieces = weights.band(site.column / band);
      const auto is_whole = [&](const auto& piece) { return piece.size == fused->columns; };
      if (!pieces.empty() && pieces.size() <= 2 && std::ranges::all_of(pieces, is_whole)) {
        double* second = pieces.size() == 2 ? out + pieces[1].output : nullptr;
        return decay_ops_.add_row_dots(*fused, {values_of(pieces[0]), values_of(pieces.back())},
                                       {out + pieces[0].output, second}, weights.outputs());
      }
      tile = {site.registers.data(), fused->rows, fused->columns};
      std::array<T*, rows_per_sum> starts{};
      for (std::size_t r = 0; r < tile.rows; ++r) starts[r] = tile.row(r);
      decay_ops_.store(*fused, starts.data(), 0);
    } else {
      tile = compute(site, plan_.program.steps.size());
    }
    for (std::size_t offset = 0; offset < tile.columns; offset += band) {
      for (const auto& piece : weights.band((site.column + offset) / band)) {
        ops_.add_row_dots(tile, piece.column - site.column, values_of(piece), piece.size,
                          out + piece.output, weights.outputs());
      }
    }
  }

  const TileOps<T>& ops_ = tile_ops<T>();
  const DecayOps<T>& decay_ops_ = decay_ops<T>();
  const TilePlan& plan_;
  std::vector<Index> ids_;
  std::size_t width_;
  double negligible_exponent_ = negligible_exponent<T>;
  std::size_t rows_per_call_ = 0;  ///< Zero unless a measure is a user's function.
  std::vector<std::unique_ptr<MeasureColumns<T>>> measures_;
};

}  // namespace

AnyColumns make_tiled_columns(Precision precision, const TilePlan& plan, std::span<const Index> ids,
                              const Runtime& runtime) {
  return make_in<GramColumns, TiledColumns>(precision, plan, ids, runtime);
}

}  // namespace gramian
