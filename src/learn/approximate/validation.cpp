#include "learn/approximate/validation.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "data/arrays.h"
#include "data/row_storage.h"
#include "evaluate/calibration.h"
#include "learn/training_set.h"
#include "model/logistic_model.h"
#include "model/votes.h"

namespace gramian {
namespace {

constexpr std::size_t probability_folds = 5;
/// A sigmoid has two parameters. So one fold is enough if it holds out so many rows of each class.
constexpr double fewest_rows_for_one_fold = 200;
/// More held-out rows than these would cost time, and hardly change the sigmoids.
constexpr double most_held_out_per_class = 10000;
constexpr double most_held_out_in_all = 100000;
constexpr std::size_t most_pair_values_at_once = std::size_t{1} << 22;

double loss_of_row(const ApproximateProblem& problem, std::span<const double> targets,
                   std::span<const double> values) {
  if (problem.classifies()) {
    const std::size_t own = problem.place_of(targets[0]);
    if (problem.machine == MachineKind::logistic) return -values[own];
    return most_voted(values, problem.classes.size()) == own ? 0 : 1;
  }
  if (problem.machine == MachineKind::svm) return std::abs(values[0] - targets[0]);
  double squares = 0;
  for (std::size_t t = 0; t < targets.size(); ++t) {
    squares += std::pow((values[t] - targets[t]) / problem.target_scales[t], 2);
  }
  return squares;
}

/// The rows that each fold holds out.
std::vector<RowFilter> held_out_folds(const RowSummary& summary) {
  constexpr double fold_share = 1.0 / probability_folds;
  const auto is_large = [](const auto& entry) {
    return static_cast<double>(entry.second.rows) * fold_share >= fewest_rows_for_one_fold;
  };
  std::vector<RowFilter> folds(std::ranges::all_of(summary.groups, is_large) ? 1
                                                                             : probability_folds);
  const double per_class = std::min(
      most_held_out_per_class, most_held_out_in_all / static_cast<double>(summary.groups.size()));
  for (std::size_t fold = 0; fold < folds.size(); ++fold) {
    // The high draws come first, since samples take the low ones.
    const double end = 1 - static_cast<double>(fold) * fold_share;
    for (const auto& [label, group] : summary.groups) {
      const double most = per_class / static_cast<double>(folds.size() * group.rows);
      folds[fold].windows.push_back({end - std::min(fold_share, most), end});
    }
  }
  return folds;
}

/// For each row and each other class, the value of the pair of that class and the row's own. The
/// values of all pairs grow with the square of the classes, so only a batch of them is held.
Matrix own_pair_values(const ApproximateProblem& problem, const Expansion& functions,
                       const Dataset& data, const Context& context) {
  const std::size_t classes = problem.classes.size();
  const std::size_t batch = most_pair_values_at_once / problem.model_functions();
  const std::vector<Index> ids = all_indices(data.rows.size());
  Matrix kept = zeros(ids.size(), classes);
  for (std::size_t first = 0; first < ids.size(); first += batch) {
    const auto some = std::span(ids).subspan(first, std::min(batch, ids.size() - first));
    const Matrix values = functions(data.rows.select(some), context);
    for (std::size_t k = 0; k < some.size(); ++k) {
      const std::size_t own = problem.place_of(data.targets[first + k]);
      for (std::size_t other = 0; other < classes; ++other) {
        if (other == own) continue;
        const ClassPair pair = {std::min(own, other), std::max(own, other)};
        kept(first + k, other) = values(k, pair_number(pair, classes));
      }
    }
  }
  return kept;
}

}  // namespace

double validation_loss(const ApproximateProblem& problem, const Expansion& functions,
                       const Dataset& rows, const Context& context) {
  Matrix values = functions(rows.rows, context);
  if (problem.machine == MachineKind::logistic) values = logistic_log_probabilities(values);
  const DataPart part(problem, rows);
  double loss = 0;
  for (std::size_t row = 0; row < values.rows; ++row) {
    loss += rows.weights[row] *
            loss_of_row(problem, part.targets_of(static_cast<Index>(row)), row_of(values, row));
  }
  return loss / std::reduce(rows.weights.begin(), rows.weights.end());
}

void add_probability_model(ModelData& model, const ApproximateProblem& problem,
                           const RowSummary& summary, const FunctionsFitter& fit, RowSource& source,
                           const Context& context) {
  const std::vector<RowFilter> folds = held_out_folds(summary);
  const auto is_tiny = [](const auto& entry) {
    return std::cmp_less(entry.second.rows, probability_folds);
  };
  if (std::ranges::any_of(summary.groups, is_tiny)) {
    model.warnings.push_back(
        {Warning::Kind::probability,
         "there are too few rows to cross-validate, so some probabilities are not to be trusted"});
  }
  Matrix decisions;
  std::vector<double> truth, weights;
  for (const RowFilter& fold : folds) {
    const Dataset held_out = source.collect(problem, {fold});
    const Expansion functions = fit(fold.others());
    append(problem.classifies() ? own_pair_values(problem, functions, held_out, context)
                                : functions(held_out.rows, context),
           decisions);
    append(held_out.targets, truth);
    append(held_out.weights, weights);
  }
  for (double& weight : weights) weight /= static_cast<double>(folds.size());
  if (!problem.classifies()) {
    model.probability_a = {laplace_scale(decisions.values, truth, weights)};
    return;
  }
  for (std::size_t row = 0; row < truth.size(); ++row) {
    // Class weights set the cost of errors; they do not make a class more probable.
    weights[row] /= class_weight_of(truth[row], problem.options);
    truth[row] = static_cast<double>(problem.place_of(truth[row]));
  }
  const auto decision = [&](std::size_t row, ClassPair pair) {
    const bool is_first = static_cast<std::size_t>(truth[row]) == pair.first;
    return decisions(row, is_first ? pair.second : pair.first);
  };
  Predictor classifier = {Model(model), problem.classes};
  classifier.set_sigmoids(fit_pair_sigmoids(problem.classes.size(), decision, truth, weights));
  model = std::get<Model>(classifier.model).data();
}

int probability_fits(const RowSummary& summary) {
  return static_cast<int>(held_out_folds(summary).size());
}

double value_at_share(const Expansion& functions, const Dataset& rows, double share,
                      const Context& context) {
  const Matrix values = functions(rows.rows, context);
  std::vector<Index> order = all_indices(values.rows);
  std::ranges::stable_sort(order, {}, [&values](Index row) { return values(row, 0); });
  double left = share * std::reduce(rows.weights.begin(), rows.weights.end());
  for (std::size_t k = 0; k + 1 < order.size(); ++k) {
    left -= rows.weights[order[k]];
    if (left >= 0) continue;
    // This row, and any that are equal to it, must come out above the value.
    const double value = values(order[k], 0);
    return value - 1e-9 * std::abs(value - functions.offsets()[0]);
  }
  return values(order.back(), 0);
}

}  // namespace gramian
