#include "model/weight_vectors.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/buffer.h"
#include "data/arrays.h"
#include "data/row_storage.h"
#include "gramian/error.h"
#include "solver/linear/vector_ops.h"

namespace gramian {
namespace {

/// The vectors may always take this many doubles. Beyond that they may take twice as many as the
/// centres and the coefficients do, which is about what packing those for the tiles would take.
constexpr std::size_t free_weights = 1 << 18;

/// A task has about this many multiply-adds.
constexpr std::size_t weights_per_task = 1 << 20;

/// The runs of each function.
std::vector<std::vector<KernelSums::Run>> runs_by_function(const KernelSums& sums) {
  std::vector<std::vector<KernelSums::Run>> runs(sums.offsets.size());
  for (const KernelSums::Run& run : sums.runs) runs[run.function].push_back(run);
  return runs;
}

/// The weights of the first `columns` columns, times a sparse row.
double sparse_dot(const RowStorage& rows, std::size_t row, const double* weights,
                  std::size_t columns) {
  double sum = 0;
  rows.for_each_stored(row, [&](std::size_t column, double value) {
    if (column < columns) sum += value * weights[column];
  });
  return sum;
}

}  // namespace

WeightVectors::WeightVectors(const Matrix& weights, std::span<const double> offsets)
    : offsets_(offsets), columns_(weights.columns), dense_(weights.values) {}

WeightVectors::WeightVectors(const KernelSums& sums, const Runtime& runtime)
    : offsets_(sums.offsets), columns_(sums.centres.columns()) {
  std::size_t held = sums.centres.storage().stored_values();
  if (held == 0 || offsets_.empty()) return;
  for (const KernelSums::Run& run : sums.runs) held += run.coefficients.size();
  const std::size_t allowed = std::max(free_weights, 2 * held);
  if (columns_ <= allowed / offsets_.size()) {
    make_dense(sums, runtime);
  } else if (sums.centres.is_sparse()) {
    make_sparse(sums, allowed, runtime);
  }
}

void WeightVectors::make_dense(const KernelSums& sums, const Runtime& runtime) {
  const RowStorage& centres = sums.centres.storage();
  const std::vector<Index> ids = all_indices(centres.size);
  const std::vector<double> origin(centres.is_sparse() ? 0 : columns_);
  const DenseView view = {centres.floats.empty() ? centres.doubles.data() : nullptr,
                          centres.floats.data(), columns_, ids.data(), origin.data()};
  const auto runs = runs_by_function(sums);
  std::vector<double> weights(runs.size() * columns_);
  const std::size_t grain = 1 + weights_per_task / centres.stored_values();
  runtime.for_ranges(runs.size(), grain, [&](std::size_t begin, std::size_t end) {
    runtime.check_stop();
    for (std::size_t f = begin; f < end; ++f) {
      double* out = &weights[f * columns_];
      for (const auto& [function, first, coefficients] : runs[f]) {
        if (!centres.is_sparse()) {
          add_dense_rows(view, std::span(ids).subspan(first, coefficients.size()),
                         coefficients.data(), out);
          continue;
        }
        for (std::size_t k = 0; k < coefficients.size(); ++k) {
          const double coefficient = coefficients[k];
          if (coefficient == 0) continue;
          centres.for_each_stored(first + k, [=](std::size_t column, double value) {
            out[column] += coefficient * value;
          });
        }
      }
    }
  });
  if (!all_finite(weights)) return;
  own_dense_ = std::move(weights);
  dense_ = own_dense_;
}

void WeightVectors::make_sparse(const KernelSums& sums, std::size_t most_weights,
                                const Runtime& runtime) {
  const RowStorage& centres = sums.centres.storage();
  // Every term is listed before equal places are added up, so it is the terms that must fit.
  std::size_t terms = 0;
  for (const auto& [function, first, coefficients] : sums.runs) {
    for (std::size_t k = 0; k < coefficients.size(); ++k) {
      if (coefficients[k] == 0) continue;
      terms +=
          static_cast<std::size_t>(centres.offsets[first + k + 1] - centres.offsets[first + k]);
    }
    if (terms > most_weights) return;
  }
  std::vector<Weight> listed;
  listed.reserve(terms);
  for (const auto& runs : runs_by_function(sums)) {
    for (const KernelSums::Run& run : runs) {
      for (std::size_t k = 0; k < run.coefficients.size(); ++k) {
        if (run.coefficients[k] == 0) continue;
        centres.for_each_stored(run.first_centre + k, [&](std::size_t column, double value) {
          listed.push_back({static_cast<Index>(column), static_cast<Index>(run.function),
                            run.coefficients[k] * value});
        });
      }
    }
  }
  runtime.check_stop();
  std::ranges::stable_sort(listed, {}, &Weight::column);
  for (const Weight& term : listed) {
    if (used_columns_.empty() || used_columns_.back() != term.column) {
      used_columns_.push_back(term.column);
      starts_.push_back(sparse_.size());
    } else if (sparse_.back().function == term.function) {
      sparse_.back().value += term.value;
      continue;
    }
    sparse_.push_back(term);
  }
  starts_.push_back(sparse_.size());
  const auto finite = [](const Weight& weight) { return std::isfinite(weight.value); };
  if (!std::ranges::all_of(sparse_, finite)) starts_.clear();
}

void WeightVectors::multiply_sparse(const RowStorage& rows, std::size_t row,
                                    std::span<double> values) const {
  std::ranges::fill(values, 0);
  auto next = used_columns_.begin();
  rows.for_each_nonzero(row, [&](std::size_t column, double value) {
    next = std::lower_bound(next, used_columns_.end(), static_cast<Index>(column));
    if (next == used_columns_.end() || *next != static_cast<Index>(column)) return;
    const auto place = static_cast<std::size_t>(next - used_columns_.begin());
    for (std::size_t k = starts_[place]; k < starts_[place + 1]; ++k) {
      values[sparse_[k].function] += value * sparse_[k].value;
    }
  });
}

void WeightVectors::evaluate(const Rows& rows, const Evaluator::Receiver& receive,
                             const Runtime& runtime) const {
  if (rows.size() == 0) return;
  const RowStorage& storage = rows.storage();
  const std::size_t functions = offsets_.size();
  const bool all_dense = !dense_.empty() && !rows.is_sparse();
  const std::vector<Index> ids = all_indices(all_dense ? functions : 0);
  const std::vector<double> origin(all_dense ? columns_ : 0);
  const DenseView view = {dense_.data(), nullptr, columns_, ids.data(), origin.data()};
  const std::size_t row_work = functions * (8 + storage.stored_values() / rows.size());
  const std::size_t batch = 1 + weights_per_task / row_work;
  // Of several rows that overflow, the error names the first, whatever the timing.
  const std::size_t batches = divide_up(rows.size(), batch);
  runtime.for_each_job(batches, batches, [&](std::size_t job) {
    std::vector<double> values(functions);
    std::vector<double> copy = origin;
    for (std::size_t row = job * batch; row < std::min(rows.size(), (job + 1) * batch); ++row) {
      if (dense_.empty()) {
        multiply_sparse(storage, row, values);
      } else if (rows.is_sparse()) {
        for (std::size_t f = 0; f < functions; ++f)
          values[f] = sparse_dot(storage, row, &dense_[f * columns_], columns_);
      } else if (storage.floats.empty() && storage.columns == columns_) {
        dense_dots(view, ids, &storage.doubles[row * columns_], values.data());
      } else {
        storage.for_each_stored(row, [&](std::size_t column, double value) {
          if (column < columns_) copy[column] = value;
        });
        dense_dots(view, ids, copy.data(), values.data());
      }
      for (std::size_t f = 0; f < functions; ++f) values[f] += offsets_[f];
      if (!all_finite(values)) {
        throw InputError(fmt::format(
            "overflow: the kernel's values for row {} do not fit a double; is it scaled as the "
            "training data was?",
            row));
      }
      receive(row, values);
    }
  });
}

}  // namespace gramian
