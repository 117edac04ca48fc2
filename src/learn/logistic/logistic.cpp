#include "gramian/logistic.h"

#include <utility>

#include "base/time_estimate.h"
#include "data/row_storage.h"
#include "gramian/error.h"
#include "learn/approximate/approximate.h"
#include "learn/could_be_approximate.h"
#include "learn/logistic/logistic_solver.h"
#include "learn/training_set.h"
#include "model/warnings.h"

namespace gramian {

void check_logistic_options(const LogisticOptions& options) {
  if (options.max_iterations < 1) throw InputError("max_iterations must be at least 1");
}

LogisticModel train_logistic(const Dataset& data, const LogisticOptions& options,
                             const Context& context) {
  check_logistic_options(options);
  const Runtime runtime(context);
  if (options.approximate.is_wanted()) {
    return std::get<LogisticModel>(
        train_approximate(ApproximateProblem::of(options), data, runtime));
  }
  const Options as_classifier = {.kernel = options.kernel,
                                 .c = options.c,
                                 .tolerance = options.tolerance,
                                 .class_weights = options.class_weights};
  CheckedData checked(data, as_classifier);
  check_training_rows(data, options.kernel, runtime);
  const std::vector<Index> all = all_indices(data.rows.size());
  LogisticTargets targets(data, all, options.class_weights);
  const Kernel kernel = checked.prepared_kernel(as_classifier, data.rows, all, runtime);
  const auto gram = make_training_gram(kernel, data.rows, runtime);

  const TimedFit timed(runtime.time_estimate(),
                       could_be_approximate(data.rows, options.kernel, checked.classes.size()));
  LogisticSolver solver(*gram, std::move(targets), runtime.memory_budget(), runtime);
  solver.solve(options.c, {options.tolerance, options.max_iterations});
  LogisticModel model = solver.model(kernel, data.rows);
  add_warnings(std::exchange(model.warnings, checked.warnings), model.warnings);
  return model;
}

}  // namespace gramian
