#include "learn/approximate/data_part.h"

#include <fmt/format.h>

#include <cmath>

#include "analysis/kernel_sample.h"
#include "data/arrays.h"
#include "data/concatenate.h"
#include "gramian/error.h"
#include "kernel/binding.h"
#include "learn/training_set.h"

namespace gramian {
namespace {

/// The output function of Steele, Lea and Flood's SplitMix64.
std::uint64_t scrambled(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

}  // namespace

void DataPart::check_sizes() const {
  if (rows().is_text() || is_precomputed(problem_.options.kernel)) {
    throw InputError(
        "an approximate fit needs rows of numbers, so it takes no strings and no precomputed "
        "kernel");
  }
  if (!problem_.is_one_class() && data_.targets.size() != size() * problem_.target_columns()) {
    throw InputError(fmt::format("there are {} rows but {} targets", size(), data_.targets.size()));
  }
  if (!data_.weights.empty() && data_.weights.size() != size()) {
    throw InputError(fmt::format("there are {} rows but {} weights", size(), data_.weights.size()));
  }
}

RowSummary DataPart::summarise() const {
  check_sizes();
  const std::size_t numbers = problem_.classifies() ? 0 : problem_.target_columns();
  RowSummary summary = {{}, std::vector<double>(numbers), std::vector<double>(numbers)};
  for (std::size_t row = 0; row < size(); ++row) {
    const std::span<const double> targets = targets_of(static_cast<Index>(row));
    const std::int64_t place = first_row_ + static_cast<std::int64_t>(row);
    if (!all_finite(targets)) {
      throw InputError(fmt::format("the target of row {} is not finite", place));
    }
    if (!data_.weights.empty()) check_row_weight(data_.weights[row], place);
    const double weight = full_weight(row);
    if (weight == 0) {
      if (problem_.classifies() && problem_.options.class_weights.contains(targets[0])) {
        summary.weightless_labels.insert(targets[0]);
      }
      continue;
    }
    // Adding zero turns a label of -0 into 0.
    RowSummary::Group& group = summary.groups[problem_.classifies() ? targets[0] + 0.0 : 0];
    check_class_count(summary.groups.size());
    ++group.rows;
    group.weight += weight;
    for (std::size_t t = 0; t < numbers; ++t) {
      summary.target_sums[t] += weight * targets[t];
      summary.target_squares[t] += weight * targets[t] * targets[t];
    }
  }
  check_domain(with_unit_weights(problem_.options.kernel), rows(), rows());
  return summary;
}

double DataPart::full_weight(std::size_t row) const {
  const double own = data_.weights.empty() ? 1 : data_.weights[row];
  return problem_.classifies() ? own * class_weight_of(data_.targets[row], problem_.options) : own;
}

double DataPart::weight_of(Index row, const RowFilter& filter) const {
  const double weight = full_weight(static_cast<std::size_t>(row));
  return filter.windows.empty() ? weight : weight * filter.weight_factor(group_of(row));
}

double DataPart::draw_of(Index row, std::uint64_t stream) const {
  constexpr std::uint64_t odd_step = 0x9e3779b97f4a7c15;
  const std::uint64_t start = scrambled(problem_.options.seed + odd_step * (stream + 1));
  const auto place = static_cast<std::uint64_t>(first_row_ + row);
  return static_cast<double>(scrambled(start + odd_step * place) >> 11) * 0x1p-53;
}

std::vector<Index> DataPart::taken(const RowFilter& filter, std::size_t begin,
                                   std::size_t end) const {
  // Most rows are outside a small sample whatever their class, which then need not be looked up.
  double highest_draw = filter.windows.empty() || filter.is_inverted ? 1 : 0;
  for (const RowFilter::Window& window : filter.windows) {
    highest_draw = std::max(highest_draw, window.to);
  }
  std::vector<Index> ids;
  for (std::size_t place = begin; place < end; ++place) {
    const auto row = static_cast<Index>(place);
    const double draw = draw_of(row);
    if (draw >= highest_draw || full_weight(place) == 0) continue;
    const std::size_t group = group_of(row);
    // A part that was computed again, by a function that is not repeatable, may have changed.
    if (problem_.classifies() && group == problem_.classes.size()) {
      throw InputError("the labels changed during the fit");
    }
    if (filter.takes(group, draw)) ids.push_back(row);
  }
  return ids;
}

Dataset DataPart::copy(std::span<const Index> ids, const RowFilter& filter) const {
  Dataset chosen = {rows().select(ids)};
  for (const Index row : ids) {
    for (const double target : targets_of(row)) chosen.targets.push_back(target);
    chosen.weights.push_back(weight_of(row, filter));
  }
  return chosen;
}

Dataset join_datasets(std::span<const Dataset> parts) {
  if (parts.size() == 1) return parts[0];
  std::vector<Rows> rows;
  Dataset all;
  for (const Dataset& part : parts) {
    rows.push_back(part.rows);
    if (!can_concatenate(rows.front(), part.rows)) {
      throw InputError("the parts of the data do not all have the same number of columns");
    }
    append(part.targets, all.targets);
    append(part.weights, all.weights);
  }
  all.rows = concatenate(rows);
  return all;
}

}  // namespace gramian
