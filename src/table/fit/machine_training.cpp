#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "data/arrays.h"
#include "data/row_storage.h"
#include "evaluate/folds.h"
#include "kernel/linearity.h"
#include "table/fit/encoded_problem.h"
#include "tune/cross_validation.h"

namespace gramian {
namespace {

constexpr std::size_t fewest_rows_to_calibrate = 10;
/// The folds for calibration are solved loosely, since the sigmoid's sampling error is far larger.
constexpr double calibration_tolerance = 0.1;

/// Gives a row on the boundary one half, and a row as far inside as the typical one nu.
Sigmoid anomaly_sigmoid(const Model& model, const EncodedProblem& problem, const Options& options,
                        const Context& context) {
  const Rows rows = problem.sample(1000, options.seed).data.rows;
  const Matrix decisions = model.evaluate(rows, {.decision_values = true}, context).decision_values;
  double depth = 0;
  for (const double decision : decisions.values)
    depth += std::abs(decision) / static_cast<double>(rows.size());
  // Rows far away are at -rho, and must not all round to 1 if the training rows are shallow.
  depth = std::max({depth, std::abs(model.data().rho[0]) / 8, model.data().tolerance});
  const double share = std::clamp(options.nu, 0.01, 0.25);
  return {std::log(share / (1 - share)) / depth, 0};
}

/// For a calibrated support vector machine of two classes. Its probabilities stay as they are.
void move_boundary_to_even_odds(Predictor& classifier) {
  ModelData model = std::get<Model>(classifier.model).data();
  // A flat sigmoid has no such place, so it is given a slope too slight to matter.
  model.probability_a[0] = std::min(model.probability_a[0], -1e-4);
  model.rho[0] -= model.probability_b[0] / model.probability_a[0];
  model.probability_b[0] = 0;
  classifier.model = Model(std::move(model));
}

std::size_t classes_in(const Dataset& data, std::span<const Index> rows) {
  std::set<double> classes;
  for (const Index row : rows) classes.insert(data.targets[row]);
  return classes.size();
}

}  // namespace

std::vector<std::vector<Index>> EncodedProblem::by_class() const {
  return group_rows(data.rows.size(), classes > 0 ? data.targets : std::span<const double>());
}

std::vector<Split> EncodedProblem::splits(std::size_t count, std::uint64_t seed) const {
  std::vector<Split> splits = links.splits(by_class(), count, seed);
  if (classes > 0)
    std::erase_if(splits, [this](const Split& split) { return classes_in(data, split.train) < 2; });
  return splits;
}

EncodedProblem EncodedProblem::sample(std::size_t most, std::uint64_t seed) const {
  if (data.rows.size() <= most) return *this;
  const std::vector<Index> rows = sample_groups(by_class(), most, seed);
  return {task, machine, gather(data, rows), classes, links.select(rows)};
}

Approximation as_taken_by(const Predictor& machine, Approximation approximation) {
  const Expansion& functions = machine.expansion();
  // A linear kernel's method needs no trial, and cells of the default size would bend the model.
  if (approximation.method == ApproximateMethod::automatic &&
      !gives_linear_models(functions.kernel()))
    approximation.method = functions.approximation();
  return approximation;
}

Predictor train_machine(const EncodedProblem& problem, Options options, const Context& context) {
  // The SVM's own calibration is faster, but its folds know nothing of links between rows, and it
  // would learn the balanced classes' odds. So it is used only where neither matters.
  const bool svm = problem.machine == MachineKind::svm;
  options.probability =
      svm && problem.classes > 0 && problem.links.empty() && options.class_weights.empty();
  Predictor trained = learner_of(problem.machine).fit(problem.data, options, context);
  if (problem.task == TableTask::anomaly) {
    trained.classes = class_places(2);
    trained.sigmoids = {anomaly_sigmoid(std::get<Model>(trained.model), problem, options, context)};
  } else if (problem.classes > 0 && !options.probability && !trained.fits_probabilities()) {
    // The margin of ν-SVC may be narrower than a loose tolerance.
    if (svm && options.formulation == Formulation::c_svc) options.tolerance = calibration_tolerance;
    options.approximate = as_taken_by(trained, options.approximate);
    std::vector<Split> splits;
    if (problem.data.rows.size() >= fewest_rows_to_calibrate)
      splits = problem.splits(5, options.seed + 1);
    std::erase_if(splits, [&](const Split& split) {
      return classes_in(problem.data, split.train) < problem.classes;
    });
    calibrate(trained, problem.data, options, splits, context);
    if (!options.class_weights.empty()) move_boundary_to_even_odds(trained);
  }
  return trained;
}

}  // namespace gramian
