#include "table/fit/learned_model.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "data/arrays.h"
#include "evaluate/metrics.h"
#include "learn/learned/learned_machine.h"
#include "table/fit/batch_encoding.h"

namespace gramian {
namespace {

/// So many numbers are pixels, spectra or counts of words, which are all of one kind. A batch has
/// too few rows to weigh each of them.
constexpr std::size_t most_numbers_to_weigh = 250;
/// Rows in time are left out a period at a time, so that none is predicted from its neighbours.
constexpr std::size_t periods_to_leave_out = 10;

std::vector<Index> groups_to_leave_out(const RowLinks& links) {
  if (!links.groups.empty()) return links.groups;
  if (!links.times.empty()) return links.blocks(links.times.size(), periods_to_leave_out);
  return links.originals;
}

/// That a number is missing may say something. The flag does no harm where it does not, since its
/// weight is learnt.
void flag_missing_numbers(Encoder& encoder) {
  for (std::size_t k = 0; k < encoder.columns.size(); ++k) {
    const ColumnSpec& column = encoder.columns[k];
    encoder.codings[k].flags_missing = column.missing > 0 && (column.type == ColumnType::number ||
                                                              column.type == ColumnType::date);
  }
}

}  // namespace

std::optional<std::string> learned_kernel_obstacle(const Encoder& encoder) {
  for (const ColumnSpec& column : encoder.columns) {
    if (column.type == ColumnType::text) return "the table has a column of text";
    if (column.type == ColumnType::sequence) return "the table has a column of sequences";
  }
  std::size_t numbers = encoder.feature_count();
  for (const OneHotFeatures& category : encoder.categories()) numbers -= category.count;
  if (numbers <= most_numbers_to_weigh) return {};
  return fmt::format("over {} features are numbers, which is too many to weigh one by one",
                     most_numbers_to_weigh);
}

LearnedModel fit_learned_model(const Table& table, const std::vector<Index>& rows, Encoder encoder,
                               Dataset data, const LearnedRequest& request,
                               const Context& context) {
  flag_missing_numbers(encoder);
  Dataset sample;
  sample.rows = encode_in_batches(encoder, table, gather(rows, request.kernel_rows));
  sample.targets = gather(data.targets, request.kernel_rows);
  sample.weights = gather(data.weights, request.kernel_rows);
  const LearningPlan plan = {.classes = request.classes,
                             .is_flexible = true,
                             .categories = encoder.categories(),
                             .groups = groups_to_leave_out(request.links),
                             .seed = request.seed,
                             .deadline = request.deadline};
  LearnedKernel learned = fit_kernel(sample, plan, Runtime(context));
  encoder.warps = std::move(learned.warps);
  data.rows = sample.rows.size() == rows.size() ? warp_rows(sample.rows, encoder.warps)
                                                : encode_in_batches(encoder, table, rows);
  sample = {};
  // The kernel was scaled for weights that are 1 on average.
  if (!data.weights.empty()) {
    const double mean = moments_of(data.weights).mean;
    for (double& weight : data.weights) weight /= mean;
  }
  if (request.classes > 0) {
    Predictor machine =
        fit_learned_classifier(data, request.classes, learned, context, request.approximation);
    return {std::move(encoder), std::move(machine), {{"C", learned.logistic_c}}, {}};
  }
  const TargetScale target = standardise_targets(data, learned.squaring);
  Predictor machine = fit_learned_regressor(data, learned, context, request.approximation);
  return {std::move(encoder), std::move(machine), {{"C", 1}}, target};
}

}  // namespace gramian
