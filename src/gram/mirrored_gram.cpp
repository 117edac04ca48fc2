#include "gram/mirrored_gram.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>
#include <vector>

#include "data/row_storage.h"
#include "gram/cpu/tile_ops.h"

namespace gramian {
namespace {

class MirroredColumns final : public GramColumns<double> {
 public:
  MirroredColumns(const RowStorage& matrix, std::span<const Index> ids)
      : matrix_(matrix), ids_(ids.begin(), ids.end()) {}

  void block(RowSet rows, std::span<double* const> out, const Runtime& runtime) const override {
    for_each_panel(rows, runtime, [&](const Panel& panel) {
      for (std::size_t r = 0; r < panel.height; ++r) {
        std::copy_n(panel.rows[r], panel_width, out[panel.first_row + r] + panel.first_column);
      }
    });
  }

  void accumulate(RowSet rows, std::span<const double> coefficients, std::span<double> out,
                  const Runtime& runtime) const override {
    for_each_panel(rows, runtime, [&](const Panel& panel) {
      tile_ops<double>().add_rows(panel.rows, &coefficients[panel.first_row], panel.height,
                                  panel_width, &out[panel.first_column]);
    });
  }

  void project(RowSet rows, const ColumnWeights<double>& weights, std::span<double> out,
               const Runtime& runtime) const override {
    std::ranges::fill(out, 0.0);
    std::vector<double> entries(padded_width(ids_.size()));
    for (std::size_t r = 0; r < rows.size(); ++r) {
      block_into(rows.slice(r, r + 1), entries.data(), entries.size(), runtime);
      for (std::size_t band = 0; band * ColumnWeights<double>::band_width < ids_.size(); ++band) {
        for (const auto& piece : weights.band(band)) {
          const double* values = weights.values() + piece.offset;
          out[r * weights.outputs() + piece.output] +=
              std::inner_product(values, values + piece.size, &entries[piece.column], 0.0);
        }
      }
    }
  }

 private:
  struct Panel {
    std::size_t first_row;
    std::size_t first_column;
    std::size_t height;
    const double* const* rows;
  };

  /// The panels of one column come in order of their rows, on one thread.
  template <class Consume>
  void for_each_panel(RowSet rows, const Runtime& runtime, const Consume& consume) const {
    const std::size_t share = padded_width(1 + 65536 / (rows.size() + 1));
    runtime.for_ranges(ids_.size(), share, [&](std::size_t begin, std::size_t end) {
      runtime.check_stop();
      std::vector<double> entries(std::min(rows.size(), rows_per_sum) * panel_width);
      std::array<const double*, rows_per_sum> starts{};
      for (std::size_t r = 0; r * panel_width < entries.size(); ++r) {
        starts[r] = &entries[r * panel_width];
      }
      for (std::size_t column = begin; column < end; column += panel_width) {
        for (std::size_t first = 0; first < rows.size(); first += rows_per_sum) {
          const std::span<const Index> some = rows.slice(first, first + rows_per_sum).ids;
          for (std::size_t c = 0; c < std::min(panel_width, end - column); ++c) {
            for (std::size_t r = 0; r < some.size(); ++r) {
              entries[r * panel_width + c] = matrix_.at(ids_[column + c], some[r]);
            }
          }
          consume(Panel{first, column, some.size(), starts.data()});
        }
      }
    });
  }

  const RowStorage& matrix_;
  std::vector<Index> ids_;
};

class MirroredGram final : public Gram {
 public:
  explicit MirroredGram(std::unique_ptr<Gram> source) : Gram(*source), source_(std::move(source)) {}

  void bound_entries(RowSet some, const Rounding& rounding,
                     std::span<EntryBound> out) const override {
    source_->bound_entries(some, rounding, out);
    if (rounding.is_double()) return;
    // Neither term of the scale of the comparison exceeds the largest entry, but for rounding.
    const double asymmetry = 2.01 * rough_symmetry_share * traits_.magnitude;
    for (EntryBound& bound : out) bound.error += asymmetry;
  }

 private:
  [[nodiscard]] AnyColumns make_columns(Precision precision, std::span<const Index> ids,
                                        Reuse reuse, const Runtime& runtime) const override {
    if (precision == Precision::in_float) return source_->columns<float>(ids, reuse, runtime);
    return std::make_unique<MirroredColumns>(rows_->storage(), ids);
  }

  std::unique_ptr<Gram> source_;
};

}  // namespace

std::unique_ptr<Gram> with_mirrored_matrix(std::unique_ptr<Gram> source) {
  return std::make_unique<MirroredGram>(std::move(source));
}

}  // namespace gramian
