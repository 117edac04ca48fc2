#include "gramian/learn_kernel.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "data/arrays.h"
#include "gramian/error.h"
#include "learn/learned/kernel_learning.h"
#include "learn/training_set.h"

namespace gramian {
namespace {

/// The time of a step grows with the features.
constexpr std::size_t most_features_to_weigh = 10000;
/// A batch must have several rows of every class.
constexpr std::size_t most_classes_in_a_batch = 200;

void check_learning_data(const Dataset& data, const KernelLearningOptions& options,
                         const Runtime& runtime) {
  const Rows& rows = data.rows;
  if (rows.is_text()) throw InputError("a kernel can be learnt only for rows of numbers");
  check_training_rows(data, Kernel::linear(), runtime);
  if (rows.columns() == 0 || rows.columns() > most_features_to_weigh) {
    throw InputError(fmt::format("a kernel can be learnt for 1 to {} features, and there are {}",
                                 most_features_to_weigh, rows.columns()));
  }
  const auto check_count = [&](std::size_t count, std::string_view name) {
    if (count == rows.size()) return;
    throw InputError(fmt::format("there are {} rows but {} {}", rows.size(), count, name));
  };
  check_count(data.targets.size(), "targets");
  if (!options.groups.empty()) check_count(options.groups.size(), "groups");
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (!std::isfinite(data.targets[row]))
      throw InputError(fmt::format("the target of row {} is not finite", row));
  }
}

template <class T>
bool all_alike(const std::vector<T>& values) {
  return std::ranges::adjacent_find(values, std::not_equal_to()) == values.end();
}

/// Replaces the labels by 0, 1, 2 and so on, and gives their number.
std::size_t number_classes(std::vector<double>& labels) {
  const std::set distinct(labels.begin(), labels.end());
  if (distinct.size() > most_classes_in_a_batch) {
    throw InputError(fmt::format("a kernel can be learnt for up to {} classes, and there are {}",
                                 most_classes_in_a_batch, distinct.size()));
  }
  const std::vector classes(distinct.begin(), distinct.end());
  for (double& label : labels)
    label = static_cast<double>(std::ranges::lower_bound(classes, label) - classes.begin());
  return classes.size();
}

}  // namespace

Kernel learn_kernel(const Dataset& data, const KernelLearningOptions& options,
                    const Context& context) {
  const Runtime runtime(context);
  check_learning_data(data, options, runtime);
  std::vector<Index> rows;
  for (std::size_t row = 0; row < data.rows.size(); ++row) {
    if (data.weights.empty() || data.weights[row] > 0) rows.push_back(static_cast<Index>(row));
  }
  Dataset counted = rows.size() == data.rows.size() ? data : gather(data, rows);
  LearningPlan plan = {.groups = gather(options.groups, rows), .seed = options.seed};
  if (all_alike(counted.targets))
    throw InputError("a kernel cannot be learnt from targets that are all the same");
  if (!plan.groups.empty() && all_alike(plan.groups))
    throw InputError("a kernel cannot be learnt from one group, since each is left out in turn");
  if (options.classifies) plan.classes = number_classes(counted.targets);
  return fit_kernel(counted, plan, runtime).kernel;
}

}  // namespace gramian
