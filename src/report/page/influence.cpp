#include "report/page/influence.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "analysis/explain/product_terms.h"
#include "analysis/kernel_sample.h"
#include "data/row_storage.h"
#include "gramian/error.h"
#include "gramian/front/cells.h"
#include "gramian/front/parts.h"

namespace gramian::report {
namespace {

/// In rows × background rows × centres × columns. It is work and not time, so that the page does
/// not depend on the computer.
constexpr double work_budget = 2e8;
/// How many times the work it takes if the values have no formula, and come from coalitions.
constexpr double coalition_factor = 12;
/// A model is not explained if even the fewest rows would take so many times the budget.
constexpr double largest_overrun = 100;
constexpr double most_stored_values = 2e7;
constexpr std::size_t most_explained_rows = 400;
/// A smaller background shifts every effect, so the rows are cut this far first.
constexpr std::size_t rows_before_background = 150;
constexpr std::size_t fewest_explained_rows = 40;
constexpr std::size_t most_background_rows = 16;
constexpr std::size_t fewest_background_rows = 6;

struct ExplainedCounts {
  std::size_t rows = 0;  ///< 0 if the model is too large.
  std::size_t background = 0;
};

ExplainedCounts affordable_counts(const TableModel& model) {
  const Encoder& encoder = model.data().encoder;
  const auto centres = static_cast<double>(std::max<std::size_t>(model.centres().size(), 1));
  double features = encoder.indexed ? static_cast<double>(model.features()) : 0;
  bool counts_terms = encoder.indexed.has_value();
  for (const ColumnSpec& column : encoder.columns) {
    if (column.type != ColumnType::ignored) ++features;
    counts_terms |= column.type == ColumnType::text || column.type == ColumnType::sequence;
  }
  // Where words count as columns, only those of the row and of the background row take work.
  const double entries = static_cast<double>(stored_values(model.centres()).size()) / centres;
  const double columns = counts_terms ? std::min(2 * entries, 1.0 * model.features()) : features;
  const bool has_formula = !has_several_cells(model.data().machine.expansion()) &&
                           !model.data().target_scale.squaring &&
                           product_terms(model.kernel(), model.features()).has_value();
  const double pairs =
      work_budget / (std::max(centres_per_row(model.data()), 1.0) * std::max(columns, 1.0) *
                     (has_formula ? 1 : coalition_factor));
  const double functions = static_cast<double>(std::max<std::size_t>(model.classes().size(), 1));
  const double room = most_stored_values / (features * functions);
  if (pairs * largest_overrun < fewest_explained_rows * fewest_background_rows ||
      room * 4 < fewest_explained_rows) {
    return {};
  }
  const auto within = [](double count, std::size_t fewest, std::size_t most) {
    return static_cast<std::size_t>(std::clamp<double>(count, fewest, most));
  };
  const std::size_t background =
      within(pairs / rows_before_background, fewest_background_rows, most_background_rows);
  return {within(std::min(pairs / background, room), fewest_explained_rows, most_explained_rows),
          background};
}

/// Rows at even steps through the model's answers. So few rows drawn at random could all be high.
std::vector<Index> spread_rows(const TablePredictions& predicted, std::size_t count) {
  std::vector<Index> order = all_indices(predicted.values.size());
  std::ranges::stable_sort(order, std::less(), [&predicted](Index row) {
    return predicted.probabilities.columns == 2 ? predicted.probabilities(row, 1)
                                                : predicted.values[row];
  });
  count = std::min(count, order.size());
  std::vector<Index> rows(count);
  for (std::size_t k = 0; k < count; ++k) rows[k] = order[(2 * k + 1) * order.size() / (2 * count)];
  return rows;
}

}  // namespace

std::vector<double> mean_sizes(const Explanation& explanation, std::size_t feature) {
  std::vector<double> sizes;
  for (const Matrix& values : explanation.values) {
    double& size = sizes.emplace_back();
    for (std::size_t row = 0; row < values.rows; ++row)
      size += std::abs(values(row, feature)) / static_cast<double>(values.rows);
  }
  return sizes;
}

Influence measure_influence(const Evidence& evidence, const TablePredictions& predicted,
                            const Context& context) {
  const Table& sample = evidence.sample;
  if (sample.size() < 2) return {"one row has no others to be compared with"};
  const ExplainedCounts counts = affordable_counts(evidence.model);
  if (counts.rows == 0) return {"it is so large that this would take much longer than the rest"};
  Influence influence = {
      .background = sample.select(spread_rows(predicted, counts.background)),
      .rows = sample.select(sample_of(all_indices(sample.size()), counts.rows, evidence.seed))};
  try {
    influence.explanation =
        explain(evidence.model, influence.rows,
                {.background = &influence.background, .seed = evidence.seed}, context);
  } catch (const InputError& error) {
    return {error.what()};
  }
  std::vector<double>& sizes = influence.sizes;
  for (std::size_t feature = 0; feature < influence.explanation.feature_names.size(); ++feature) {
    const std::vector<double> own = mean_sizes(influence.explanation, feature);
    sizes.push_back(std::accumulate(own.begin(), own.end(), 0.0) / static_cast<double>(own.size()));
    influence.order.push_back(feature);
  }
  const double total = std::accumulate(sizes.begin(), sizes.end(), 0.0);
  if (!std::isfinite(total)) return {"its values are too large to be added up"};
  for (const double size : sizes) influence.shares.push_back(total > 0 ? size / total : 0);
  std::ranges::stable_sort(influence.order, std::greater(),
                           [&](std::size_t f) { return sizes[f]; });
  return influence;
}

}  // namespace gramian::report
