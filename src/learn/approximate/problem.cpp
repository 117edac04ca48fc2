#include "learn/approximate/problem.h"

#include <algorithm>

namespace gramian {

ApproximateProblem ApproximateProblem::of(const Options& options) {
  return {MachineKind::svm, options};
}

ApproximateProblem ApproximateProblem::of(const LogisticOptions& options) {
  ApproximateProblem problem = {MachineKind::logistic};
  problem.options.kernel = options.kernel;
  problem.options.c = options.c;
  problem.options.tolerance = options.tolerance;
  problem.options.class_weights = options.class_weights;
  problem.options.max_iterations = options.max_iterations;
  problem.options.seed = options.seed;
  problem.options.approximate = options.approximate;
  return problem;
}

ApproximateProblem ApproximateProblem::of(const RidgeOptions& options, std::size_t targets) {
  ApproximateProblem problem = {MachineKind::ridge};
  problem.options.formulation = Formulation::epsilon_svr;
  problem.options.kernel = options.kernel;
  problem.options.tolerance = options.tolerance;
  problem.options.max_iterations = options.max_iterations;
  problem.options.seed = options.seed;
  problem.options.approximate = options.approximate;
  problem.alpha = options.alpha;
  problem.alpha.resize(targets, options.alpha.front());
  return problem;
}

std::size_t ApproximateProblem::target_columns() const {
  if (machine == MachineKind::ridge) return alpha.size();
  return is_one_class() ? 0 : 1;
}

std::size_t ApproximateProblem::model_functions() const {
  if (!classifies()) return std::max<std::size_t>(target_columns(), 1);
  const std::size_t count = classes.size();
  return machine == MachineKind::svm || count == 2 ? count * (count - 1) / 2 : count;
}

std::size_t ApproximateProblem::place_of(double label) const {
  const auto found = std::ranges::lower_bound(classes, label);
  if (found == classes.end() || *found != label) return classes.size();
  return static_cast<std::size_t>(found - classes.begin());
}

}  // namespace gramian
