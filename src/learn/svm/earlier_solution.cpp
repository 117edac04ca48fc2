#include "learn/svm/earlier_solution.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <span>
#include <utility>

#include "base/time_estimate.h"
#include "data/concatenate.h"
#include "data/duplicates.h"
#include "data/row_storage.h"
#include "gramian/incremental.h"
#include "gramian/train.h"
#include "kernel/kernel_node.h"
#include "learn/could_be_approximate.h"
#include "learn/svm/assembly.h"
#include "learn/svm/trainer.h"
#include "solver/variables.h"

namespace gramian {
namespace {

/// While more than this share of the support vectors are at their bound, a solution grows with C.
constexpr double bounded_share_to_grow = 0.3;
/// If C grows by more than this, most of those leave their bound, and scaling them overshoots.
constexpr double most_growth_with_c = 10;

/// The rows that equal some support vectors.
struct VectorCopies {
  std::vector<Index> first_vector;       ///< For each vector, the first vector that equals it.
  std::vector<std::vector<Index>> rows;  ///< For each such first vector.
};

VectorCopies copies_of_vectors(const Rows& vectors, const CheckedData& set,
                               const Runtime& runtime) {
  const std::size_t count = vectors.size();
  VectorCopies copies = {{}, std::vector<std::vector<Index>>(count)};
  // The rows are compared in batches, so that there is never a second copy of them all.
  const std::size_t batch_size = std::max<std::size_t>(2 * count, 4096);
  const std::span<const Index> counted = set.counted_rows;
  for (std::size_t begin = 0; begin < counted.size(); begin += batch_size) {
    const auto batch = counted.subspan(begin, std::min(batch_size, counted.size() - begin));
    std::vector<Index> first =
        first_equal_rows(concatenate(vectors, set.data.rows.select(batch)), runtime);
    for (std::size_t k = 0; k < batch.size(); ++k) {
      const auto vector = static_cast<std::size_t>(first[count + k]);
      if (vector < count) copies.rows[vector].push_back(batch[k]);
    }
    first.resize(count);
    copies.first_vector = std::move(first);
  }
  return copies;
}

/// The support vectors of a precomputed kernel hold the numbers of their rows.
std::vector<Index> find_vectors_by_position(const Rows& vectors, const CheckedData& set) {
  std::vector<Index> rows(vectors.size(), not_found);
  for (std::size_t v = 0; v < rows.size(); ++v) {
    const double position = vectors.storage().at(v, 0);
    const auto found = std::lower_bound(set.counted_rows.begin(), set.counted_rows.end(), position);
    if (found != set.counted_rows.end() && *found == position) rows[v] = *found;
  }
  return rows;
}

}  // namespace

std::vector<Index> find_support_vectors(const ModelData& model, const CheckedData& set,
                                        const Options& options, const Runtime& runtime) {
  const Rows& vectors = model.support_vectors;
  std::vector<Index> rows(vectors.size(), not_found);
  const Formulation kind = options.formulation;
  const bool precomputed = is_precomputed(options.kernel);
  if (rows.empty() || model.formulation != kind || is_precomputed(model.kernel) != precomputed) {
    return rows;
  }
  if (precomputed) return vectors.columns() == 1 ? find_vectors_by_position(vectors, set) : rows;
  if (!can_concatenate(vectors, set.data.rows)) return rows;

  VectorCopies copies = copies_of_vectors(vectors, set, runtime);
  const auto target_of = [&](Index row) {
    return kind == Formulation::one_class ? 0.0 : set.data.targets[row];
  };
  for (std::vector<Index>& equal : copies.rows) std::ranges::stable_sort(equal, {}, target_of);
  // Equal vectors take equal rows one by one. A classifier's take those of their own label. In
  // regression, the largest coefficients belong to the highest targets, or if negative the lowest.
  std::vector<Index> order = all_indices(rows.size());
  if (is_regression(kind)) {
    std::ranges::stable_sort(order, {},
                             [&](Index v) { return -std::abs(model.coefficients(0, v)); });
  }
  const std::vector<std::size_t> starts = class_starts(model);
  std::map<std::pair<Index, std::size_t>, std::size_t> taken;
  std::size_t own_class = 0;
  for (const Index vector : order) {
    const auto v = static_cast<std::size_t>(vector);
    std::span<const Index> choice = copies.rows[copies.first_vector[v]];
    if (choice.empty()) continue;
    if (is_classifier(kind)) {
      while (v >= starts[own_class + 1]) ++own_class;
      const auto begin = std::ranges::lower_bound(choice, model.classes[own_class], {}, target_of);
      const auto end = std::ranges::upper_bound(choice, model.classes[own_class], {}, target_of);
      if (begin != end) choice = std::span<const Index>(begin, end);
    }
    const bool from_top = is_regression(kind) && model.coefficients(0, v) > 0;
    const std::size_t side = from_top ? 1 : own_class;
    const std::size_t k = std::min(taken[{copies.first_vector[v], side}]++, choice.size() - 1);
    rows[v] = choice[from_top ? choice.size() - 1 - k : k];
  }
  return rows;
}

EarlierSolution::EarlierSolution(const ModelData& model, std::vector<Index> rows,
                                 const CheckedData& set, const Options& options)
    : model_(model),
      rows_(std::move(rows)),
      set_(set),
      options_(options),
      unit_(bound_per_weight(options)),
      starts_(class_starts(model)),
      earlier_class_(set.classes.size(), not_found),
      class_sizes_(std::max<std::size_t>(set.classes.size(), 1)),
      place_in_class_(set.data.rows.size()) {
  for (const Index row : set.counted_rows) {
    place_in_class_[row] = class_sizes_[set.classes.empty() ? 0 : set.class_of[row]]++;
  }
  if (!set.classes.empty()) match_classes();
}

/// A class continues the earlier class of which it has the most support vectors. Labels would not
/// tell, since a front end may number its classes afresh when a new one appears.
void EarlierSolution::match_classes() {
  std::vector<std::size_t> most(set_.classes.size());
  for (std::size_t earlier = 0; earlier + 1 < starts_.size(); ++earlier) {
    std::map<Index, std::size_t> counts;
    for (std::size_t v = starts_[earlier]; v < starts_[earlier + 1]; ++v) {
      if (rows_[v] != not_found) ++counts[set_.class_of[rows_[v]]];
    }
    for (const auto& [present, count] : counts) {
      if (count <= most[present]) continue;
      most[present] = count;
      earlier_class_[present] = static_cast<Index>(earlier);
    }
  }
}

void EarlierSolution::add_side(ClassPair pair, bool is_first,
                               std::vector<double>& coefficients) const {
  const std::size_t present = is_first ? pair.first : pair.second;
  const auto own = static_cast<std::size_t>(earlier_class_[present]);
  const auto other = static_cast<std::size_t>(earlier_class_[is_first ? pair.second : pair.first]);
  const std::size_t offset = is_first ? 0 : class_sizes_[pair.first];
  for (std::size_t v = starts_[own]; v < starts_[own + 1]; ++v) {
    const Index row = rows_[v];
    if (row == not_found || static_cast<std::size_t>(set_.class_of[row]) != present) continue;
    const double size = std::abs(model_.coefficients(other < own ? other : other - 1, v));
    coefficients[offset + place_in_class_[row]] += is_first ? size : -size;
  }
}

double EarlierSolution::growth(const std::vector<double>& coefficients,
                               const Subproblem& subproblem, std::size_t earlier_function) const {
  const Formulation kind = options_.formulation;
  const bool has_c = kind != Formulation::nu_svc && kind != Formulation::one_class;
  const FitReport report = model_.reports.empty() ? FitReport() : model_.reports[earlier_function];
  if (report.bounded_support_vectors == 0 ||
      report.bounded_support_vectors > report.support_vectors) {
    // Without a C, ν fixes the sum of the variables' sizes.
    return has_c ? 1 : options_.nu * mass_of(subproblem.weights) / mass_of(coefficients);
  }
  const double bounded_share = static_cast<double>(report.bounded_support_vectors) /
                               static_cast<double>(report.support_vectors);
  if (has_c && bounded_share <= bounded_share_to_grow) return 1;
  // A model records neither its C nor its weights. But the coefficients that were at their bound
  // are the largest for their weight, so the middle one of those shows where the bound was.
  std::vector<double> per_weight;
  for (std::size_t k = 0; k < coefficients.size(); ++k) {
    if (coefficients[k] == 0) continue;
    per_weight.push_back(std::abs(coefficients[k]) / subproblem.weights[k]);
  }
  const auto middle =
      per_weight.begin() +
      static_cast<std::ptrdiff_t>(bounded_share * static_cast<double>(per_weight.size()) / 2);
  std::ranges::nth_element(per_weight, middle, std::greater());
  const double factor = unit_ / *middle;
  return has_c && factor > most_growth_with_c ? 1 : factor;
}

Restart EarlierSolution::start_for(ClassPair pair, const Subproblem& subproblem) const {
  std::vector<double> coefficients(subproblem.rows.size());
  std::size_t earlier_function = 0;
  if (set_.classes.empty()) {
    for (std::size_t v = 0; v < rows_.size(); ++v) {
      if (rows_[v] != not_found)
        coefficients[place_in_class_[rows_[v]]] += model_.coefficients(0, v);
    }
  } else {
    const auto [low, high] = std::minmax(earlier_class_[pair.first], earlier_class_[pair.second]);
    if (low == not_found || low == high) return {};
    earlier_function = pair_number({static_cast<std::size_t>(low), static_cast<std::size_t>(high)},
                                   model_.classes.size());
    add_side(pair, true, coefficients);
    add_side(pair, false, coefficients);
  }
  if (mass_of(coefficients) == 0) return {};
  const double factor = growth(coefficients, subproblem, earlier_function);
  for (std::size_t k = 0; k < coefficients.size(); ++k) {
    double& coefficient = coefficients[k];
    coefficient *= factor;
    // A variable that rounding leaves just short of its bound would cost the solver a step.
    const double bound = unit_ * subproblem.weights[k];
    if (std::abs(std::abs(coefficient) / bound - 1) < 1e-9) {
      coefficient = std::copysign(bound, coefficient);
    }
  }
  if (!std::isfinite(mass_of(coefficients))) return {};
  return {std::move(coefficients), {}};
}

Model train_from(const Model& earlier, const Dataset& data, const Options& options,
                 const Context& context) {
  // An approximate model neither gives nor takes a solution of the dual problem.
  if (options.approximate.is_wanted() || earlier.data().functions)
    return train(data, options, context);
  const Runtime runtime(context);
  const TrainingSet set(data, options, runtime);
  const TimedFit timed(runtime.time_estimate(),
                       could_be_approximate(data.rows, options.kernel, set.classes.size()));
  const EarlierSolution solution(
      earlier.data(), find_support_vectors(earlier.data(), set, options, runtime), set, options);
  const FitHooks hooks = {.start = std::bind_front(&EarlierSolution::start_for, &solution)};
  ModelData model = fit_svm(set, set.counted_rows, options, {}, runtime, hooks);
  Rows vectors = rows_to_keep(options.kernel, data.rows, model.support_indices);
  return complete_svm(std::move(model), set, std::move(vectors));
}

}  // namespace gramian
