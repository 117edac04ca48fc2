#include "model/combinations.h"

#include <algorithm>
#include <deque>
#include <functional>
#include <memory>

#include "model/cell_sums.h"

namespace gramian {
namespace {

/// Runs are evaluated a vector at a time, so a shorter stretch of zeros is not worth leaving out.
constexpr std::size_t least_gap_between_runs = 32;

/// Adds a function's coefficients as runs that leave out their long stretches of zeros.
void add_nonzero_runs(std::size_t function, const std::vector<double>& coefficients,
                      std::deque<std::vector<double>>& store, std::vector<KernelSums::Run>& runs) {
  for (std::size_t first = 0; first < coefficients.size(); ++first) {
    if (coefficients[first] == 0) continue;
    std::size_t last = first;
    for (std::size_t k = first; k < coefficients.size() && k <= last + least_gap_between_runs;
         ++k) {
      if (coefficients[k] != 0) last = k;
    }
    store.emplace_back(&coefficients[first], &coefficients[last] + 1);
    runs.push_back({function, first, store.back()});
    first = last;
  }
}

Expansion combine_runs(const KernelSums& sums, std::span<const Combination> combinations,
                       std::vector<double> offsets) {
  std::vector<std::vector<const KernelSums::Run*>> runs_of(sums.offsets.size());
  for (const KernelSums::Run& run : sums.runs) runs_of[run.function].push_back(&run);
  KernelSums combined = {sums.kernel, sums.centres, {}, std::move(offsets), sums.approximation};
  const auto store = std::make_shared<std::deque<std::vector<double>>>();
  for (std::size_t c = 0; c < combinations.size(); ++c) {
    if (combinations[c].factors.empty()) continue;
    std::vector<double> coefficients(sums.centres.size());
    for (const auto& [function, factor] : combinations[c].factors) {
      for (const KernelSums::Run* run : runs_of[function]) {
        for (std::size_t k = 0; k < run->coefficients.size(); ++k) {
          coefficients[run->first_centre + k] += factor * run->coefficients[k];
        }
      }
    }
    add_nonzero_runs(c, coefficients, *store, combined.runs);
  }
  return {std::move(combined), store};
}

}  // namespace

Expansion combine_functions(const Expansion& functions, std::span<const Combination> combinations) {
  const KernelSums& sums = functions.evaluator().sums();
  std::vector<double> offsets;
  for (const Combination& combination : combinations) {
    offsets.push_back(combination.constant);
    for (const auto& [function, factor] : combination.factors) {
      offsets.back() += factor * sums.offsets[function];
    }
  }
  if (!sums.cells) return combine_runs(sums, combinations, std::move(offsets));
  std::vector<Combination> in_cell(combinations.begin(), combinations.end());
  for (Combination& combination : in_cell) combination.constant = 0;
  CellSums cells = {sums.cells->tree, {}};
  for (const Expansion& cell : sums.cells->cells) {
    cells.cells.push_back(combine_functions(cell, in_cell));
  }
  if (cells.cells.size() == 1) return join_cells(std::move(cells), std::move(offsets));
  KernelSums combined = {sums.kernel, sums.centres, {}, std::move(offsets), sums.approximation};
  combined.cells = std::make_shared<const CellSums>(std::move(cells));
  return {std::move(combined), nullptr};
}

Expansion shift_functions(const Expansion& functions, std::span<const double> constants) {
  KernelSums sums = functions.evaluator().sums();
  std::ranges::transform(sums.offsets, constants, sums.offsets.begin(), std::plus());
  return {std::move(sums), std::make_shared<const Expansion>(functions)};
}

Expansion constant_functions(const Kernel& kernel, const Rows& like, std::vector<double> values) {
  KernelSums sums = {kernel, like.select({}), {}, {}};
  sums.offsets = std::move(values);
  return {std::move(sums), nullptr};
}

Expansion as_low_rank(const Expansion& functions) {
  KernelSums sums = functions.evaluator().sums();
  sums.approximation = ApproximateMethod::low_rank;
  return {std::move(sums), std::make_shared<const Expansion>(functions)};
}

}  // namespace gramian
