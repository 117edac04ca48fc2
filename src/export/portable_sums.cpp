#include "export/portable_sums.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <numeric>

#include "data/arrays.h"
#include "export/precision.h"
#include "gramian/error.h"
#include "model/cell_sums.h"

namespace gramian {
namespace {

/// In dense entries. A sparse entry needs an index too, and more arithmetic.
constexpr std::size_t cost_of_sparse_entry = 4;
/// As doubles, more would pass ONNX's limit of 2 GB, and no compiler would take them.
constexpr std::size_t most_dense_entries = std::size_t{1} << 28;

/// Gathers the centres of all cells.
class CentreList {
 public:
  [[nodiscard]] std::size_t size() const { return offsets_.size() - 1; }
  [[nodiscard]] std::size_t entries() const { return values_.size(); }

  void add(std::span<const Rows::Entry> entries) {
    for (const auto [column, value] : entries) {
      columns_.push_back(column);
      values_.push_back(value);
    }
    offsets_.push_back(static_cast<std::int64_t>(values_.size()));
  }

  Rows rows(std::size_t features) && {
    return Rows::sparse(std::move(offsets_), std::move(columns_), std::move(values_), features);
  }

 private:
  std::vector<std::int64_t> offsets_ = {0};
  std::vector<Index> columns_;
  std::vector<double> values_;
};

/// A run of coefficients, in the terms of the exported functions.
struct SignedRun {
  std::size_t function;
  double sign;
  std::size_t first;
  std::span<const double> coefficients;

  [[nodiscard]] std::size_t end() const { return first + coefficients.size(); }
};

/// They are sorted by function.
std::vector<SignedRun> signed_runs(const KernelSums& sums,
                                   std::span<const SourceFunction> functions) {
  std::vector<std::size_t> place_of(functions.size());
  for (std::size_t f = 0; f < functions.size(); ++f) place_of[functions[f].source] = f;
  std::vector<SignedRun> runs;
  for (const auto& [source, first, coefficients] : sums.runs) {
    const std::size_t f = place_of[source];
    if (!coefficients.empty()) runs.push_back({f, functions[f].sign, first, coefficients});
  }
  std::ranges::stable_sort(runs, {}, &SignedRun::function);
  return runs;
}

/// Where the blocks begin and end. One block is taken if its zeros add under half to the size.
std::vector<std::size_t> block_bounds(std::span<const SignedRun> runs, std::size_t centres,
                                      std::size_t functions) {
  std::vector<std::size_t> bounds = {0, centres};
  std::size_t stored = 0;
  for (const SignedRun& run : runs) {
    bounds.insert(bounds.end(), {run.first, run.end()});
    stored += run.coefficients.size();
  }
  std::ranges::sort(bounds);
  bounds.erase(std::unique(bounds.begin(), bounds.end()), bounds.end());
  if (2 * centres * functions <= 3 * stored) return {0, centres};
  return bounds;
}

std::vector<CoefficientBlock> blocks_of(std::span<const SignedRun> runs, const PortableCell& cell) {
  const std::vector<std::size_t> bounds = block_bounds(runs, cell.centres, cell.offsets.size());
  std::vector<std::vector<const SignedRun*>> runs_in(bounds.size() - 1);
  for (const SignedRun& run : runs) {
    auto b = std::ranges::upper_bound(bounds, run.first) - bounds.begin() - 1;
    for (; bounds[b] < run.end(); ++b) runs_in[b].push_back(&run);
  }
  std::vector<CoefficientBlock> blocks;
  for (std::size_t b = 0; b < runs_in.size(); ++b) {
    CoefficientBlock block = {cell.first_centre + bounds[b], bounds[b + 1] - bounds[b]};
    for (const SignedRun* run : runs_in[b]) block.functions.push_back(run->function);
    block.functions.erase(std::unique(block.functions.begin(), block.functions.end()),
                          block.functions.end());
    // Neither format has room for an empty array.
    if (block.functions.empty()) block.functions = {0};
    const std::size_t width = block.functions.size();
    block.coefficients.resize(block.centres * width);
    for (const SignedRun* run : runs_in[b]) {
      const auto column =
          std::ranges::lower_bound(block.functions, run->function) - block.functions.begin();
      const std::size_t end = std::min(run->end(), bounds[b + 1]);
      for (std::size_t c = std::max(run->first, bounds[b]); c < end; ++c) {
        block.coefficients[(c - bounds[b]) * width + column] +=
            run->sign * run->coefficients[c - run->first];
      }
    }
    blocks.push_back(std::move(block));
  }
  return blocks;
}

/// Adds Σ coefficient · centre for each function.
void add_weight_vectors(const Rows& centres, std::span<const SignedRun> runs,
                        const PortableSums& sums, CentreList& list) {
  auto run = runs.begin();
  for (std::size_t f = 0; f < sums.functions; ++f) {
    std::vector<double> weights(sums.features);
    for (; run != runs.end() && run->function == f; ++run) {
      for (std::size_t c = run->first; c < run->end(); ++c) {
        const double coefficient = run->sign * run->coefficients[c - run->first];
        for (const auto [column, value] : centres.entries(c))
          weights[column] += coefficient * value;
      }
    }
    list.add(Rows::dense(std::move(weights), sums.features).entries(0));
  }
}

PortableCell portable_cell(const KernelSums& source, std::span<const SourceFunction> functions,
                           std::span<const double> shared_offsets, const PortableSums& sums,
                           CentreList& list) {
  PortableCell cell = {list.size()};
  for (const auto [f, sign, shift] : functions) {
    const double shared = shared_offsets.empty() ? 0 : shared_offsets[f];
    cell.offsets.push_back(sign * (source.offsets[f] + shared) + shift);
  }
  const std::vector<SignedRun> runs = signed_runs(source, functions);
  if (sums.are_weights) {
    add_weight_vectors(source.centres, runs, sums, list);
  } else {
    for (std::size_t c = 0; c < source.centres.size(); ++c) list.add(source.centres.entries(c));
    // A centre without coefficients spares the writers a case for constant functions.
    if (source.centres.size() == 0) list.add({});
  }
  cell.centres = list.size() - cell.first_centre;
  if (!sums.are_weights) cell.blocks = blocks_of(runs, cell);
  return cell;
}

}  // namespace

PortableSums portable_sums(const Expansion& expansion, std::span<const SourceFunction> functions,
                           std::size_t features) {
  const KernelSums& source = expansion.evaluator().sums();
  const std::size_t cells = source.cells ? source.cells->cells.size() : 1;
  PortableSums sums = {features, functions.size()};
  // With very many class pairs, their weight vectors would be larger than the centres.
  sums.are_weights = source.kernel.node().op == KernelOp::linear &&
                     cells * functions.size() <= std::max<std::size_t>(source.centres.size(), 1024);
  CentreList list;
  if (source.cells) {
    sums.tree = source.cells->tree;
    for (const Expansion& cell : source.cells->cells) {
      sums.cells.push_back(
          portable_cell(cell.evaluator().sums(), functions, source.offsets, sums, list));
    }
  } else {
    sums.cells.push_back(portable_cell(source, functions, {}, sums, list));
  }
  const bool mostly_zeros = cost_of_sparse_entry * list.entries() < list.size() * features;
  sums.centres = std::move(list).rows(features);
  sums.kernel = portable_kernel(source.kernel, sums.centres);
  sums.is_sparse = mostly_zeros && can_expand_distances(sums, std::vector<double>(features));
  return sums;
}

SparseArrays sparse_arrays(const Rows& rows) {
  SparseArrays arrays;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (const auto [column, value] : rows.entries(row)) {
      arrays.columns.push_back(static_cast<std::size_t>(column));
      arrays.values.push_back(value);
    }
    arrays.starts.push_back(arrays.values.size());
  }
  return arrays;
}

std::vector<double> dense_centres(const PortableSums& sums) {
  const std::size_t count = sums.centres.size();
  if (count * sums.features > most_dense_entries) {
    throw InputError(
        fmt::format("the model is too large to export, with {} centres of {} features; compress it",
                    count, sums.features));
  }
  std::vector<double> values(count * sums.features);
  for (std::size_t c = 0; c < count; ++c) {
    for (const auto [column, value] : sums.centres.entries(c)) {
      values[c * sums.features + column] = value;
    }
  }
  return values;
}

}  // namespace gramian
