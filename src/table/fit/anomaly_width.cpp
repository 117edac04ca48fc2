#include <algorithm>
#include <cmath>
#include <functional>

#include "data/arrays.h"
#include "data/row_storage.h"
#include "table/fit/encoded_problem.h"
#include "tune/cross_validation.h"

namespace gramian {
namespace {

constexpr std::size_t most_trained_rows = 4000;
constexpr std::size_t most_probed_rows = 1000;

/// The tenth of the rows that are nearest to their √n-th neighbour.
std::vector<Index> densest_rows(const Kernel& kernel, const Rows& rows, const Context& context) {
  Matrix gram = kernel(rows, rows, context);
  const auto neighbour = static_cast<std::ptrdiff_t>(std::sqrt(rows.size()));
  std::vector<double> nearness;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const std::span own(&gram(row, 0), gram.columns);
    std::ranges::nth_element(own, own.begin() + neighbour, std::greater());
    nearness.push_back(own[neighbour]);
  }
  std::vector<Index> order = all_indices(rows.size());
  std::ranges::stable_sort(order, std::greater(), [&](Index row) { return nearness[row]; });
  order.resize(1 + rows.size() / 10);
  return order;
}

/// Whether the densest rows lie less deep inside than the typical row, or reach the boundary.
bool is_hollow(const Model& model, const Rows& rows, const Context& context) {
  const std::vector<double> depths =
      model.evaluate(rows, {.decision_values = true}, context).decision_values.values;
  const std::vector<double> densest =
      gather(depths, densest_rows(model.data().kernel, rows, context));
  return median_of(densest) < median_of(depths) ||
         std::ranges::min(densest) <= model.data().tolerance;
}

bool flags_too_many(const EncodedProblem& problem, const Options& options, int folds,
                    const Context& context) {
  auto rows = static_cast<double>(problem.data.rows.size());
  std::vector<double> labels;
  if (!problem.links.empty()) {
    const std::vector<Split> splits = problem.splits(static_cast<std::size_t>(folds), options.seed);
    // The earliest rows of a series are never tested.
    if (!problem.links.times.empty()) {
      rows = 0;
      for (const Split& split : splits) rows += static_cast<double>(split.test.size());
    }
    if (splits.empty()) return false;
    const SplitSource source = {splits.size(), [&splits](std::size_t k) { return splits[k]; }};
    labels =
        cross_validate(svm_learner(), problem.data, options, source, Runtime(context)).predictions;
  } else {
    labels = cross_validate(problem.data, options, folds, context).predictions;
  }
  // On few rows even a wide kernel's support vectors are more than nu of them.
  return static_cast<double>(std::ranges::count(labels, -1.0)) >
         1.25 * options.nu * rows + std::sqrt(rows) / 2;
}

}  // namespace

double choose_anomaly_gamma(const EncodedProblem& problem, const Options& options, double typical,
                            int folds, const Context& context) {
  const EncodedProblem sample = problem.sample(most_trained_rows, options.seed);
  const Rows probed = problem.sample(most_probed_rows, options.seed).data.rows;
  constexpr int narrowest = 2;
  constexpr int widest = -3;
  for (int doublings = narrowest; doublings > widest; --doublings) {
    const double gamma = std::ldexp(typical, doublings);
    Options trial = options;
    trial.kernel = options.kernel.with_defaults(gamma, 1, 3);
    if (!flags_too_many(sample, trial, folds, context) &&
        !is_hollow(train(sample.data, trial, context), probed, context)) {
      return gamma;
    }
  }
  return std::ldexp(typical, widest);
}

}  // namespace gramian
