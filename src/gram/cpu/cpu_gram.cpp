#include "gram/cpu/cpu_gram.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "data/duplicates.h"
#include "data/row_storage.h"
#include "gram/cpu/measure_factories.h"
#include "gram/cpu/measure_store.h"
#include "gram/cpu/tiled_columns.h"
#include "kernel/self_values.h"

namespace gramian {
namespace {

/// The most that any step changes for a unit change of this measure.
double sensitivity(const TileProgram& program, std::size_t measure) {
  double steepest = 0;
  for (const Step& step : program.steps) {
    if (step.x == measure) steepest = std::max(steepest, steepness(step));
  }
  return steepest;
}

std::unique_ptr<Measure> bind_measure(const TileProgram& program, std::size_t number,
                                      const Rows& rows, RowRole role, bool for_any_device,
                                      const Runtime& runtime) {
  const MeasureSpec& spec = program.measures[number];
  switch (spec.kind) {
    case MeasureKind::precomputed:
      return make_matrix_measure(rows, role);
    case MeasureKind::function:
      return make_function_measure(spec, rows);
    case MeasureKind::kmers:
      return make_kmer_measure(spec.kmers, rows, role, runtime);
    case MeasureKind::mean_self_value:
    case MeasureKind::inverse_lengths:
      return make_outer_measure(spec, rows, runtime);
    default:
      return make_feature_measure(
          spec, rows, role, {sensitivity(program, number), program.is_linear(), for_any_device},
          runtime);
  }
}

TilePlan bind_plan(TileProgram program, const Rows& rows, RowRole role, bool for_any_device,
                   const Runtime& runtime, MeasureStore* store = nullptr) {
  TilePlan plan = {std::move(program)};
  for (std::size_t m = 0; m < plan.program.measures.size(); ++m) {
    auto measure = bind_measure(plan.program, m, rows, role, for_any_device, runtime);
    if (store != nullptr && !plan.program.is_linear()) {
      measure = store->share(plan.program.measures[m], std::move(measure), rows, runtime);
    }
    plan.wide_tiles |= measure->traits().wide_tiles;
    plan.measures.push_back(std::move(measure));
  }
  return plan;
}

/// Double tiles recompute the distances that cancel most, which limits the loss to this factor.
constexpr double most_cancellation = 400;

class CpuGram final : public Gram {
 public:
  CpuGram(const Kernel& kernel, const Rows& rows, RowRole role, bool for_any_device,
          const Runtime& runtime, MeasureStore* store)
      : Gram(rows) {
    check_domain(kernel, rows, rows);
    plan_ = bind_plan(compile(kernel, DotProducts::from_distances), rows, role, for_any_device,
                      runtime, store);
    derive_traits();
    if (plan_.program.derives_dots()) {
      // The role of training would copy the rows to float, and this plan runs only in double.
      direct_plan_ = bind_plan(compile(kernel, DotProducts::direct), rows, RowRole::support_vectors,
                               for_any_device, runtime);
      direct_plan_->entry_cost = 2 * plan_.entry_cost;
    }
    if (role != RowRole::training) return;
    per_row_->diagonal = self_values(kernel, std::nullopt, rows, runtime);
    // A function's size was judged from a sample only.
    for (const double value : diagonal())
      traits_.magnitude = std::max(traits_.magnitude, std::abs(value));
    traits_.fits_float &= traits_.magnitude < 1e15;
    allow_for_long_sums();
    rank_rows(runtime);
  }

  void bound_entries(RowSet rows, const Rounding& rounding,
                     std::span<EntryBound> out) const override {
    const TilePlan& plan = rounding.is_double() ? double_plan() : plan_;
    const std::size_t measures = plan.measures.size();
    std::vector<ErrorBound> bounds(measures * rows.size());
    for (std::size_t m = 0; m < measures; ++m) {
      plan.measures[m]->bound(rows, rounding,
                              std::span(bounds).subspan(m * rows.size(), rows.size()));
    }
    std::vector<ErrorBound> registers(plan.program.registers);
    for (std::size_t r = 0; r < rows.size(); ++r) {
      for (std::size_t m = 0; m < measures; ++m) registers[m] = bounds[m * rows.size() + r];
      out[r] = bound_program(plan.program, registers, rounding);
    }
  }

 private:
  /// Double stands for exact, so it takes no short cut that loses digits.
  [[nodiscard]] const TilePlan& double_plan() const { return direct_plan_ ? *direct_plan_ : plan_; }

  /// An entry is itself a sum over the features, and a power magnifies its error. Such errors add
  /// like a random walk, so the one to expect is the root of the worst case, in epsilons.
  void allow_for_long_sums() {
    if (size() == 0) return;
    const auto longest =
        static_cast<Index>(std::ranges::max_element(diagonal()) - diagonal().begin());
    EntryBound entry;
    bound_entries(own_rows({&longest, 1}), rounding_of<double>, {&entry, 1});
    const double worst = entry.error / entry.magnitude / std::numeric_limits<double>::epsilon();
    if (std::isfinite(worst))
      traits_.double_error = std::clamp(std::sqrt(worst), traits_.double_error, most_cancellation);
  }

  void rank_rows(const Runtime& runtime) {
    const TileProgram& program = plan_.program;
    // Equal rows of a precomputed matrix are too long to be worth finding.
    const bool precomputed = program.measures[0].kind == MeasureKind::precomputed;
    per_row_->ranks = precomputed ? all_indices(size()) : first_equal_rows(*rows_, runtime);
    // A cache holds whole rows, so skipping is for kernels that are not cached.
    if (program.steps.size() != 1 || program.steps[0].kind != StepKind::decay ||
        traits_.repays_caching()) {
      return;
    }
    const std::vector<Index> order =
        plan_.measures[0]->arrange(negligible_exponent<float> / program.steps[0].a, runtime);
    if (order.empty()) return;
    plan_.skips_far_tiles = true;
    traits_.skips_far_entries = true;
    std::vector<Index> place(order.size());
    for (std::size_t k = 0; k < order.size(); ++k) place[order[k]] = static_cast<Index>(k);
    for (Index& rank : per_row_->ranks) rank = place[rank];
  }

  void derive_traits() {
    // Float must hold the squares and reciprocals that SMO forms from the entries.
    const auto in_float_range = [](double magnitude) {
      return magnitude == 0 || (magnitude > 1e-15 && magnitude < 1e15);
    };
    std::vector<ValueEstimate> estimates(plan_.program.registers);
    for (std::size_t m = 0; m < plan_.measures.size(); ++m) {
      const MeasureTraits measure = plan_.measures[m]->traits();
      traits_.entry_cost += measure.entry_cost;
      traits_.column_size += measure.column_size;
      traits_.fits_float &= in_float_range(measure.estimate.magnitude);
      traits_.fits_float &= !measure.opaque;
      traits_.calls_function |= measure.opaque;
      traits_.is_symmetric &=
          !measure.opaque && plan_.program.measures[m].kind != MeasureKind::precomputed;
      estimates[m] = measure.estimate;
    }
    for (const Step& step : plan_.program.steps) {
      estimates[step.out] = estimate_step(step, estimates[step.x], estimates[step.y]);
      traits_.fits_float &=
          in_float_range(estimates[step.out].magnitude) && in_float_range(std::abs(step.a));
      traits_.entry_cost += step.kind >= StepKind::decay && step.kind <= StepKind::tanh ? 10 : 3;
    }
    traits_.magnitude = estimates[plan_.program.result].magnitude;
    traits_.error = estimates[plan_.program.result].error;
    traits_.fits_float &= traits_.error <= 4000 * traits_.magnitude;
    if (traits_.error > 8 * traits_.magnitude) {
      traits_.double_error = std::min(most_cancellation, traits_.error / traits_.magnitude / 8);
    }
    plan_.entry_cost = traits_.entry_cost;
    traits_.sums_are_cheap = plan_.program.is_linear();
    // The linear kernel sums its rows first, and that sum is rounded differently each time.
    traits_.entries_repeat = !traits_.sums_are_cheap;
    // Each count includes one rounding for the coefficient, and one for a product that is not
    // fused. An entry that is taken as zero is smaller than one rounding of 1, so the count covers
    // it.
    constexpr std::size_t groups_per_sum = rows_per_sum / rows_per_group;
    traits_.accumulate_roundings = rows_per_group + groups_per_sum + 2;
    const auto lanes = static_cast<double>(tile_ops<float>().lanes);
    traits_.project_roundings = ColumnWeights<float>::band_width / lanes + std::log2(lanes) + 2;
  }

  [[nodiscard]] AnyColumns make_columns(Precision precision, std::span<const Index> ids, Reuse,
                                        const Runtime& runtime) const override {
    const TilePlan& plan = precision == Precision::in_float ? plan_ : double_plan();
    return make_tiled_columns(precision, plan, ids, runtime);
  }

  TilePlan plan_;
  std::optional<TilePlan> direct_plan_;  ///< Empty unless `plan_` derives dot products.
};

}  // namespace

std::unique_ptr<Gram> make_cpu_gram(const Kernel& kernel, const Rows& rows, RowRole role,
                                    const Runtime& runtime, MeasureStore* store) {
  return std::make_unique<CpuGram>(kernel, rows, role, false, runtime, store);
}

std::unique_ptr<Gram> make_reference_gram(const Kernel& kernel, const Rows& rows,
                                          const Runtime& runtime) {
  return std::make_unique<CpuGram>(kernel, rows, RowRole::support_vectors, true, runtime, nullptr);
}

}  // namespace gramian
