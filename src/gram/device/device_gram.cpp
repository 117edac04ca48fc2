#include "gram/device/device_gram.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "data/duplicates.h"
#include "gram/cpu/cpu_gram.h"
#include "gramian/error.h"
#include "kernel/self_values.h"

namespace gramian::device {
namespace {

/// The entries among a few rows, each row padded.
template <class T>
std::vector<T> small_tile(const Gram& gram, std::span<const Index> ids, const Runtime& runtime) {
  const std::size_t width = padded_width(ids.size());
  std::vector<T> tile(ids.size() * width);
  gram.columns<T>(ids, Reuse::unlikely, runtime)
      ->block_into(gram.own_rows(ids), tile.data(), width, runtime);
  return tile;
}

class DeviceGram final : public Gram {
 public:
  DeviceGram(const Kernel& kernel, const Rows& rows, RowRole role, QueuePool& pool,
             DeviceBudget budget, const Runtime& runtime)
      : Gram(rows),
        pool_(pool),
        floats_{compile(kernel, DotProducts::from_distances), rows},
        doubles_{compile(kernel, DotProducts::direct), rows} {
    if (floats_.program.registers > floats_.program.measures.size() + max_temporaries) {
      throw InputError(
          fmt::format("on a GPU, sums and products may nest at most {} deep", max_temporaries - 1));
    }
    host_ = make_reference_gram(kernel, rows, runtime);
    traits_ = host_->traits();
    traits_.column_size = 1;
    traits_.sums_are_cheap = false;
    traits_.remote = true;
    // A BLAS may order a product's terms by the shape of the tile.
    traits_.entries_repeat = false;
    // One thread sums a part's rows, or a band's columns, in one chain.
    traits_.accumulate_roundings = Sink<float>().rows_per_part + 2;
    traits_.project_roundings = ColumnWeights<float>::band_width + 2;
    choose_formats(runtime);
    // The solver spends most of its time in float, so the float rows get the device's memory first.
    std::size_t room = budget.rows;
    if (traits_.fits_float) upload_if_room(floats_, budget.workspace, room, runtime);
    upload_if_room(doubles_, budget.workspace, room, runtime);
    const std::vector<Index> ids = evenly_spaced(24, size());
    const std::vector<double> expected = small_tile<double>(*host_, ids, runtime);
    if (traits_.fits_float) check_tile<float>(ids, expected, runtime);
    check_tile<double>(ids, expected, runtime);
    if (role != RowRole::training) return;
    *per_row_ = {self_values(kernel, std::nullopt, rows, runtime), first_equal_rows(rows, runtime)};
  }

  ~DeviceGram() override {
    floats_.resident.clear();
    doubles_.resident.clear();
    pool_.accelerator().trim();
  }
  DeviceGram(const DeviceGram&) = delete;
  DeviceGram& operator=(const DeviceGram&) = delete;

  void bound_entries(RowSet some, const Rounding& rounding,
                     std::span<EntryBound> out) const override {
    host_->bound_entries(some, rounding, out);
  }

 private:
  void choose_formats(const Runtime& runtime) {
    const bool norms_cancel = !(traits_.error <= 1000 * traits_.magnitude);
    for (const MeasureSpec& spec : floats_.program.measures) {
      floats_.formats.emplace_back(spec, *rows_, false, runtime);
    }
    for (const MeasureSpec& spec : doubles_.program.measures) {
      doubles_.formats.emplace_back(spec, *rows_, norms_cancel && is_distance(spec.kind), runtime);
    }
  }

  template <class T>
  void upload_if_room(DevicePlan<T>& plan, std::size_t workspace, std::size_t& room,
                      const Runtime& runtime) {
    plan.workspace = workspace;
    if (size() * plan.row_bytes() > room) return;
    room -= size() * plan.row_bytes();
    const std::vector<Index> ids = all_indices(size());
    const QueuePool::Lease lease(pool_);
    for (const MeasureFormat& format : plan.formats) {
      plan.resident.emplace_back(format, own_rows(ids), pool_.accelerator(), *lease, runtime);
    }
    (*lease).wait();
  }

  template <class T>
  void check_tile(std::span<const Index> ids, std::span<const double> expected,
                  const Runtime& runtime) const {
    const std::vector<T> found = small_tile<T>(*this, ids, runtime);
    const double allowed =
        32 * (traits_.error + traits_.magnitude) * std::numeric_limits<T>::epsilon();
    // Overflow is for the caller to report.
    if (!std::isfinite(allowed)) return;
    for (std::size_t r = 0; r < ids.size(); ++r) {
      for (std::size_t c = 0; c < ids.size(); ++c) {
        const std::size_t at = r * padded_width(ids.size()) + c;
        if (std::abs(found[at] - expected[at]) <= allowed) continue;
        throw DeviceError(
            fmt::format("the GPU ({}) failed its check: for rows {} and {} it gives the kernel "
                        "value {}, and the CPU {}; use the device cpu",
                        pool_.accelerator().name(), ids[r], ids[c], found[at], expected[at]));
      }
    }
  }

  [[nodiscard]] bool takes_columns_whole(Reuse) const override { return true; }

  [[nodiscard]] AnyColumns make_columns(Precision precision, std::span<const Index> ids, Reuse,
                                        const Runtime&) const override {
    if (precision == Precision::in_float) return make_device_columns(floats_, pool_, ids);
    return make_device_columns(doubles_, pool_, ids);
  }

  QueuePool& pool_;
  DevicePlan<float> floats_;
  DevicePlan<double> doubles_;
  std::unique_ptr<Gram> host_;
};

}  // namespace

DeviceBudget share_out(std::size_t memory) {
  return {memory / 2, std::min(memory / 2 / QueuePool::max_queues, std::size_t{512} << 20)};
}

std::unique_ptr<Gram> make_device_gram(const Kernel& kernel, const Rows& rows, RowRole role,
                                       QueuePool& pool, DeviceBudget budget,
                                       const Runtime& runtime) {
  return std::make_unique<DeviceGram>(kernel, rows, role, pool, budget, runtime);
}

}  // namespace gramian::device
