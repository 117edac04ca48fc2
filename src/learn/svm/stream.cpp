#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "data/arrays.h"
#include "data/concatenate.h"
#include "gramian/error.h"
#include "gramian/incremental.h"
#include "kernel/binding.h"
#include "kernel/kernel_node.h"
#include "learn/svm/stream_learner.h"
#include "learn/training_set.h"
#include "model/model_shape.h"

namespace gramian {
namespace {

void refuse_precomputed_stream(const Kernel& kernel) {
  if (!is_precomputed(kernel)) return;
  throw InputError("a stream cannot have a precomputed kernel, since it must compare its chunks");
}

void check_stream_labels(const std::vector<double>& labels, const std::vector<double>& classes) {
  for (std::size_t row = 0; row < labels.size(); ++row) {
    if (std::ranges::binary_search(classes, labels[row])) continue;
    throw InputError(fmt::format("the label {} of row {} is not among the classes of the stream",
                                 labels[row], row));
  }
}

/// The kept rows followed by those of the chunk, without any that have no weight.
KeptRows joined_with_chunk(KeptRows kept, const Dataset& chunk, const std::vector<double>& classes,
                           const Options& options) {
  // The chunk is checked by itself, so that an error counts its rows as the caller does.
  Options unweighted = options;
  unweighted.class_weights.clear();
  const auto is_zero = [](double weight) { return weight == 0; };
  const bool is_weightless =
      chunk.weights.size() == chunk.rows.size() && std::ranges::all_of(chunk.weights, is_zero);
  const Dataset to_check = {chunk.rows, chunk.targets,
                            is_weightless ? std::vector<double>() : chunk.weights};
  const CheckedData checked(to_check, unweighted);
  const bool classifier = is_classifier(options.formulation);
  if (classifier) check_stream_labels(chunk.targets, classes);

  Dataset& data = kept.data;
  data.rows = data.rows.size() == 0 ? chunk.rows : concatenate(data.rows, chunk.rows);
  for (Index row = 0; static_cast<std::size_t>(row) < chunk.rows.size(); ++row) {
    data.targets.push_back(options.formulation == Formulation::one_class ? 0 : chunk.targets[row]);
    data.weights.push_back(is_weightless ? 0 : checked.row_weight(row));
    kept.positions.push_back(kept.rows_seen++);
  }
  std::vector<Index> counted;
  for (std::size_t row = 0; row < data.rows.size(); ++row) {
    if (data.weights[row] == 0) continue;
    // A class weight may be raised later, and then these rows would be missed.
    if (classifier && class_weight_of(data.targets[row], options) == 0) {
      kept.is_complete = false;
      continue;
    }
    counted.push_back(static_cast<Index>(row));
  }
  if (counted.empty()) throw InputError("every row has a weight of zero");
  if (counted.size() == data.rows.size()) return kept;
  data = gather(data, counted);
  kept.positions = gather(kept.positions, counted);
  return kept;
}

/// Whether each support vector is at its bound in some decision function. It takes each vector's
/// weight with that of its class.
std::vector<bool> vectors_at_bound(const ModelData& model, const std::vector<double>& weights,
                                   const Options& options) {
  std::vector<bool> at_bound(weights.size());
  const auto mark = [&](std::size_t row, std::size_t begin, std::size_t end, double unit) {
    for (std::size_t v = begin; v < end; ++v) {
      const double size = std::abs(model.coefficients(row, v));
      if (size > 0 && size >= (1 - 1e-9) * unit * weights[v]) at_bound[v] = true;
    }
  };
  if (!is_classifier(model.formulation)) {
    mark(0, 0, weights.size(), is_regression(model.formulation) ? options.c : 1);
    return at_bound;
  }
  const std::vector<std::size_t> starts = class_starts(model);
  std::size_t function = 0;
  for (const auto [first, second] : class_pairs(model.classes.size())) {
    const double unit = model.formulation == Formulation::c_svc
                            ? options.c
                            : std::abs(model.reports[function++].equivalent_parameter);
    mark(second - 1, starts[first], starts[first + 1], unit);
    mark(first, starts[second], starts[second + 1], unit);
  }
  return at_bound;
}

/// Gives the weight of the rows that a model lacks to its free support vectors, which leaves the
/// solution as it is. Those rows lay beyond the margin and held the boundary in place. Without
/// their weight, a few new rows could turn it over, and ν would be a share of too little. `totals`
/// has the weight of each class, or of all rows.
void carry_missing_weight(const ModelData& model, const std::vector<double>& totals,
                          const Options& options, Dataset& kept) {
  const bool classifier = is_classifier(model.formulation);
  std::vector<double> weighted = kept.weights;
  for (std::size_t v = 0; classifier && v < weighted.size(); ++v) {
    weighted[v] *= class_weight_of(kept.targets[v], options);
  }
  const std::vector<bool> at_bound = vectors_at_bound(model, weighted, options);
  const std::vector<std::size_t> starts =
      classifier ? class_starts(model) : std::vector<std::size_t>{0, weighted.size()};
  for (std::size_t c = 0; c < totals.size(); ++c) {
    double all = 0;
    double free = 0;
    for (std::size_t v = starts[c]; v < starts[c + 1]; ++v) {
      all += kept.weights[v];
      if (!at_bound[v]) free += kept.weights[v];
    }
    // More weight on a bounded vector would move the solution. Only ν is worth that.
    const bool has_nu =
        model.formulation != Formulation::c_svc && model.formulation != Formulation::epsilon_svr;
    if (free == 0 && !has_nu) continue;
    const double missing = std::max(totals[c] - all, 0.0);
    for (std::size_t v = starts[c]; v < starts[c + 1]; ++v) {
      if (free > 0 && at_bound[v]) continue;
      kept.weights[v] += missing * (kept.weights[v] / (free > 0 ? free : all));
    }
  }
}

void warn_of_calibration(SvmStream& stream) {
  ModelData model = stream.model.data();
  model.warnings.push_back(
      {Warning::Kind::probability,
       "of the rows before this chunk only the support vectors are left, so the probabilities are "
       "not to be trusted; give all the rows in chunks instead"});
  stream.model = Model(std::move(model));
}

}  // namespace

void check_stream(const SvmStream& stream) {
  const ModelData& model = stream.model.data();
  const KeptRows& kept = stream.kept;
  const Dataset& data = kept.data;
  const std::size_t size = model.support_vectors.size() + data.rows.size();
  const auto is_position = [&](std::int64_t row) { return row >= 0 && row < kept.rows_seen; };
  const bool agrees =
      data.targets.size() == size && data.weights.size() == size && kept.positions.size() == size &&
      all_finite(data.targets) && all_finite(data.weights) &&
      std::ranges::all_of(kept.positions, is_position) &&
      std::ranges::all_of(data.weights, [](double weight) { return weight > 0; }) &&
      kept.rows_seen > 0 && kept.rows_seen < std::numeric_limits<std::int64_t>::max() / 2 &&
      kept.dilution >= 1 && std::isfinite(kept.dilution) && std::ranges::is_sorted(model.classes) &&
      can_concatenate(data.rows, model.support_vectors);
  if (!agrees) throw InputError("the rows that the stream keeps do not agree with its model");
  if (is_classifier(model.formulation)) check_stream_labels(data.targets, model.classes);
}

SvmStream start_stream(const Dataset& chunk, std::vector<double> classes, const Options& options,
                       const Context& context) {
  refuse_precomputed_stream(options.kernel);
  validate(options);
  if (!is_classifier(options.formulation)) classes.clear();
  if (!all_finite(classes)) throw InputError("the classes of a stream must be finite");
  std::ranges::sort(classes);
  classes.erase(std::unique(classes.begin(), classes.end()), classes.end());
  if (is_classifier(options.formulation) && (classes.size() < 2 || classes.size() > max_classes)) {
    throw InputError(fmt::format("a stream needs from 2 to {} classes, but was given {}",
                                 max_classes, classes.size()));
  }
  const Runtime runtime(context);
  return learn_within_budget(joined_with_chunk({}, chunk, classes, options), {}, classes, options,
                             runtime);
}

SvmStream continue_stream(const SvmStream& stream, const Dataset& chunk, const Options& options,
                          const Context& context) {
  require_support_vectors(stream.model.data(), "a stream");
  check_stream(stream);
  const ModelData& earlier = stream.model.data();
  refuse_precomputed_stream(earlier.kernel);
  if (options.formulation != earlier.formulation) {
    throw InputError("the formulation must stay the same throughout a stream");
  }
  const Rows& kept = stream.kept.data.rows;
  if (chunk.rows.size() > 0 && !can_concatenate(kept, chunk.rows)) {
    const auto describe = [](const Rows& rows) {
      return rows.is_text() ? std::string("strings") : fmt::format("{} columns", rows.columns());
    };
    throw InputError(fmt::format("the chunk has {}, but the earlier ones had {}",
                                 describe(chunk.rows), describe(kept)));
  }
  Options fixed = options;
  fixed.kernel = earlier.kernel;
  validate(fixed);
  check_domain(fixed.kernel, chunk.rows, earlier.support_vectors);
  const Runtime runtime(context);
  KeptRows all = stream.kept;
  all.data.rows = concatenate(earlier.support_vectors, kept);
  all = joined_with_chunk(std::move(all), chunk, earlier.classes, fixed);
  SvmStream next = learn_within_budget(std::move(all), earlier, earlier.classes, fixed, runtime);
  const bool follows_training = stream.is_exact && !stream.kept.is_complete && kept.size() == 0;
  if (follows_training && options.probability) warn_of_calibration(next);
  return next;
}

SvmStream stream_after_training(const Model& model, std::size_t rows,
                                std::span<const double> targets, std::span<const double> weights,
                                const Options& options) {
  require_support_vectors(model.data(), "a stream");
  const Model sorted = model.with_sorted_classes();
  const ModelData& data = sorted.data();
  refuse_precomputed_stream(data.kernel);
  const Formulation kind = data.formulation;
  const bool has_targets = kind != Formulation::one_class;
  const auto is_row = [rows](Index row) { return static_cast<std::size_t>(row) < rows; };
  if (kind != options.formulation || (has_targets && targets.size() != rows) ||
      (!weights.empty() && weights.size() != rows) || data.reports.size() != data.rho.size() ||
      data.support_indices.size() != data.support_vectors.size() ||
      !std::ranges::all_of(data.support_indices, is_row)) {
    throw InputError("the model was not trained on these rows with these options");
  }
  const auto weight_at = [&](std::size_t row) { return weights.empty() ? 1.0 : weights[row]; };
  KeptRows kept;
  kept.data.rows = data.support_vectors.select({});
  kept.rows_seen = static_cast<std::int64_t>(rows);
  for (const Index row : data.support_indices) {
    kept.data.targets.push_back(has_targets ? targets[row] : 0);
    kept.data.weights.push_back(weight_at(row));
    kept.positions.push_back(row);
  }
  kept.is_complete = kept.positions.size() == rows;
  std::vector<double> totals(std::max<std::size_t>(data.classes.size(), 1));
  for (std::size_t row = 0; row < rows; ++row) {
    if (!is_classifier(kind)) {
      totals[0] += weight_at(row);
      continue;
    }
    const auto found = std::ranges::lower_bound(data.classes, targets[row]);
    if (found == data.classes.end() || *found != targets[row]) continue;
    totals[found - data.classes.begin()] += weight_at(row);
  }
  carry_missing_weight(data, totals, options, kept.data);
  return {sorted, std::move(kept)};
}

}  // namespace gramian
