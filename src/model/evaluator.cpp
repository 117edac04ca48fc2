#include "model/evaluator.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <utility>

#include "data/row_storage.h"
#include "gram/make_gram.h"
#include "gramian/error.h"
#include "kernel/binding.h"
#include "kernel/kernel_node.h"
#include "model/cell_sums.h"
#include "model/centre_entries.h"
#include "model/float_sums.h"
#include "model/weight_vectors.h"

namespace gramian {
namespace {

/// A row that costs fewer multiply-adds than this is as quick in double as in float with a bound.
constexpr double least_cost_for_float = 2e4;

std::size_t columns_read(const Rows& centres) {
  std::size_t columns = 0;
  for (std::size_t c = 0; c < centres.size(); ++c) {
    const double column = centres.columns() == 1 ? centres.storage().at(c, 0) : -1;
    if (column < 0 || column > std::numeric_limits<Index>::max() || column != std::floor(column)) {
      throw InputError("with a precomputed kernel, each stored row must be one column number");
    }
    columns = std::max(columns, static_cast<std::size_t>(column) + 1);
  }
  return columns;
}

/// With many functions their values dwarf the rows, so only a batch of them is held.
std::size_t batch_size(std::size_t functions) {
  const std::size_t preferred =
      std::min<std::size_t>(round_up(1 + 65536 / (functions + 1), rows_per_sum), 3072);
  return std::min(preferred, 1 + (std::size_t{1} << 20) / (functions + 1));
}

}  // namespace

KernelSums full_sums(Kernel kernel, Rows centres, std::span<const double> coefficients,
                     std::vector<double> offsets) {
  std::vector<KernelSums::Run> runs(offsets.size());
  for (std::size_t f = 0; f < runs.size(); ++f) {
    runs[f] = {f, 0, coefficients.subspan(f * centres.size(), centres.size())};
  }
  return {std::move(kernel), std::move(centres), std::move(runs), std::move(offsets)};
}

Rows rows_to_keep(const Kernel& kernel, const Rows& rows, std::span<const Index> ids) {
  return is_precomputed(kernel) ? Rows::dense({ids.begin(), ids.end()}, 1) : rows.select(ids);
}

/// The centres on one device, packed once in each precision that is needed.
class Evaluator::OnDevice {
 public:
  OnDevice(const KernelSums& sums, const Runtime& runtime)
      : sums_(sums),
        gram_(make_gram(sums.kernel, sums.centres, RowRole::support_vectors, runtime)) {}

  /// Returns the rows that are left for double.
  std::vector<Index> evaluate_in_float(const Rows& rows, std::vector<Index> ids,
                                       const Accuracy& accuracy, const Receiver& receive,
                                       const Runtime& runtime) const {
    const GramTraits& traits = gram_->traits();
    const double row_cost = static_cast<double>(sums_.centres.size()) * traits.counted_cost();
    if (!accuracy.accepts || !traits.fits_float || row_cost <= least_cost_for_float) return ids;
    const FloatSums& sums =
        in_float_.get([&] { return std::make_unique<FloatSums>(sums_, *gram_, runtime); });
    if (!(sums.typical_error() <= accuracy.useful_error)) return ids;

    std::vector<char> accepted(ids.size());
    const bool has_all = ids.size() == rows.size();
    const auto place_of = [&](Index row) {
      return has_all ? row : std::ranges::lower_bound(ids, row) - ids.begin();
    };
    const auto accept_if_safe = [&](Index row, std::span<const double> values,
                                    std::span<const double> errors) {
      if (!accuracy.accepts(values, errors)) return;
      accepted[place_of(row)] = 1;
      receive(row, values);
    };
    runtime.for_ranges(
        ids.size(), batch_size(sums_.offsets.size()), [&](std::size_t begin, std::size_t end) {
          sums.evaluate(RowSet{&rows, ids}.slice(begin, end), accept_if_safe, runtime);
        });
    std::vector<Index> doubtful;
    for (std::size_t k = 0; k < ids.size(); ++k) {
      if (accepted[k] == 0) doubtful.push_back(ids[k]);
    }
    return doubtful;
  }

  void evaluate_in_double(RowSet rows, const Receiver& receive, const Runtime& runtime) const {
    if (rows.size() == 0) return;
    const std::size_t functions = sums_.offsets.size();
    const PackedSums<double>& packed = in_double_.get(
        [&] { return std::make_unique<PackedSums<double>>(sums_, functions, *gram_, runtime); });
    // Of several rows that overflow, the error names the first, whatever the timing.
    const std::size_t batch = batch_size(functions);
    const std::size_t jobs = divide_up(rows.size(), batch);
    runtime.for_each_job(jobs, jobs, [&](std::size_t job) {
      const RowSet some = rows.slice(job * batch, std::min(rows.size(), (job + 1) * batch));
      std::vector<double> all(some.size() * functions);
      packed.columns->project(some, packed.weights, all, runtime);
      for (std::size_t r = 0; r < some.size(); ++r) {
        const std::span<double> values = std::span(all).subspan(r * functions, functions);
        if (!add_offsets(sums_, values)) {
          throw InputError(fmt::format(
              "overflow: the kernel's values for row {} do not fit a double; is it scaled as the "
              "training data was?",
              some.ids[r]));
        }
        receive(some.ids[r], values);
      }
    });
  }

 private:
  const KernelSums& sums_;
  std::unique_ptr<Gram> gram_;
  Lazy<FloatSums> in_float_;
  Lazy<PackedSums<double>> in_double_;
};

Evaluator::Evaluator(KernelSums sums) : sums_(std::move(sums)) {
  if (is_precomputed(sums_.kernel)) precomputed_columns_ = columns_read(sums_.centres);
}

Evaluator::~Evaluator() = default;

const CentreEntries& Evaluator::entries_for(const Rows& rows, const Runtime& runtime) const {
  check_rows(rows);
  return entries_.get(
      [&] { return std::make_unique<CentreEntries>(sums_.kernel, sums_.centres, runtime); });
}

void Evaluator::check_rows(const Rows& rows) const {
  const Rows& centres = sums_.centres;
  check_domain(sums_.kernel, rows, centres);
  if (rows.size() == 0) return;
  if (rows.columns() < precomputed_columns_) {
    throw InputError(
        fmt::format("the rows hold {} precomputed kernel values, but the model needs column {}",
                    rows.columns(), precomputed_columns_ - 1));
  }
  if (is_precomputed(sums_.kernel) || rows.is_sparse() || centres.is_sparse()) return;
  if (centres.columns() == 0 || rows.columns() == centres.columns()) return;
  throw InputError(fmt::format("the rows have {} columns, but the model was trained on {}",
                               rows.columns(), centres.columns()));
}

void Evaluator::evaluate(const Rows& rows, const Accuracy& accuracy, const Receiver& receive,
                         const Runtime& runtime) const {
  check_rows(rows);
  if (sums_.cells) return evaluate_cells(sums_, rows, accuracy, receive, runtime);
  if (sums_.kernel.node().op == KernelOp::linear && runtime.context().device == Device::cpu) {
    const WeightVectors& vectors =
        weight_vectors_.get([&] { return std::make_unique<WeightVectors>(sums_, runtime); });
    if (vectors.exist()) return vectors.evaluate(rows, receive, runtime);
  }
  evaluate_some(rows, all_indices(rows.size()), accuracy, receive, runtime);
}

void Evaluator::evaluate_some(const Rows& rows, std::vector<Index> ids, const Accuracy& accuracy,
                              const Receiver& receive, const Runtime& runtime) const {
  const OnDevice& device = devices_[runtime.context().device == Device::cpu ? 0 : 1].get(
      [&] { return std::make_unique<OnDevice>(sums_, runtime); });
  if (sums_.offsets.empty()) {
    for (const Index row : ids) receive(row, {});
    return;
  }
  const std::vector<Index> doubtful =
      device.evaluate_in_float(rows, std::move(ids), accuracy, receive, runtime);
  device.evaluate_in_double({&rows, doubtful}, receive, runtime);
}

}  // namespace gramian
