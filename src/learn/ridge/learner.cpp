#include "learn/learner.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <utility>

#include "data/arrays.h"
#include "evaluate/metrics.h"
#include "gramian/error.h"
#include "kernel/kernel_node.h"
#include "learn/ridge/ridge_solver.h"
#include "learn/ridge/split_system.h"
#include "learn/subset_gram.h"
#include "model/combinations.h"
#include "model/votes.h"

namespace gramian {
namespace {

/// The SplitSystem of so many rows is within the memory that each fold of a search may take.
constexpr std::size_t most_rows_to_factorise = 1800;
/// Searches pass tolerances that are meant for the gap of a support vector machine.
constexpr double loosest_ridge_tolerance = 1e-3;

/// Classes become targets of ±1. The means are taken out, and become the model's offsets.
struct CentredTargets {
  CentredTargets(const Dataset& data, const Options& options)
      : classes(classes_to_learn(data, options)),
        values(zeros(data.targets.size(), classes.size() > 2 ? classes.size() : 1)),
        means(values.columns) {
    for (std::size_t f = 0; f < means.size(); ++f) {
      std::vector<double> column = data.targets;
      if (!classes.empty()) {
        const double positive = classes.size() == 2 ? classes[1] : classes[f];
        for (double& target : column) target = target == positive ? 1 : -1;
      }
      means[f] = moments_of(column, data.weights).mean;
      for (std::size_t row = 0; row < values.rows; ++row) values(row, f) = column[row] - means[f];
    }
  }

  /// The answers that the functions' values give, means included.
  [[nodiscard]] HeldOut held_out(Matrix scores) const {
    return {{},
            classes.empty() ? scores.values : gather(classes, leading_classes(scores)),
            classes,
            std::move(scores)};
  }

  std::vector<double> classes;
  Matrix values;
  std::vector<double> means;
};

/// A split that is too large for a SplitSystem. Its solver keeps the matrix and the preconditioner
/// from one alpha to the next, as far as they fit in a fold's budget.
class LargeRidgeSplit {
 public:
  LargeRidgeSplit(const TrainingSet& set, Split split, const std::vector<double>& weights,
                  CentredTargets targets, const Options& options, const Runtime& runtime)
      : source_(*set.gram),
        runtime_(runtime),
        split_(std::move(split)),
        targets_(std::move(targets)),
        // The preconditioner is made for the least alpha, and those to come are not known yet.
        options_{.alpha = {0}, .tolerance = std::min(options.tolerance, loosest_ridge_tolerance)},
        scales_(weights.empty()
                    ? Eigen::VectorXd::Ones(split_.train.size()).eval()
                    : Eigen::VectorXd::Map(weights.data(), weights.size()).cwiseSqrt().eval()),
        gram_(subset_gram(source_, split_.train)),
        solver_(*gram_, scales_, options_, runtime, fold_budget(set, runtime)) {}

  HeldOut fit(const Options& candidate) {
    const Matrix& values = targets_.values;
    const RowMajorMatrix sides =
        scales_.asDiagonal() *
        RowMajorMatrix::Map(values.values.data(), values.rows, values.columns);
    std::vector<Warning> warnings;
    const RowMajorMatrix coefficients =
        scales_.asDiagonal() * solver_.solve(sides, 1 / candidate.c, warnings).vectors;
    Matrix scores = expansion_values(source_, split_.train, coefficients, targets_.means,
                                     split_.test, runtime_);
    if (!all_finite(scores.values))
      throw InputError("overflow: the model's values are not all finite");
    HeldOut held_out = targets_.held_out(std::move(scores));
    held_out.warnings = std::move(warnings);
    return held_out;
  }

 private:
  const Gram& source_;
  const Runtime& runtime_;
  const Split split_;
  const CentredTargets targets_;
  const RidgeOptions options_;
  const Eigen::VectorXd scales_;
  const std::unique_ptr<Gram> gram_;
  RidgeSolver solver_;
};

/// Ridge regression with alpha = 1 / C.
class RidgeLearner final : public Learner {
 public:
  [[nodiscard]] LearnerTraits traits() const override { return {.name = "ridge"}; }

  [[nodiscard]] bool uses(Parameter parameter, Formulation /*formulation*/) const override {
    return parameter == c_axis;
  }

  [[nodiscard]] Predictor fit(const Dataset& data, const Options& options,
                              const Context& context) const override {
    const CentredTargets targets(data, options);
    RidgeModel model = train_ridge(data.rows, targets.values, data.weights,
                                   {.kernel = options.kernel,
                                    .alpha = {1 / options.c},
                                    .tolerance = options.tolerance,
                                    .approximate = options.approximate,
                                    .seed = options.seed},
                                   context);
    model.predict = shift_functions(model.predict, targets.means);
    return {model, targets.classes, {}, model.warnings};
  }

  [[nodiscard]] SplitFitter split_fitter(const TrainingSet& set, Split split,
                                         const Options& options, Rigour rigour,
                                         const Runtime& runtime) const override {
    SplitFitter afresh = Learner::split_fitter(set, split, options, rigour, runtime);
    const std::vector<double> weights =
        set.data.weights.empty() ? set.data.weights : gather(set.data.weights, split.train);
    // A fit learns its ? weights from the centred targets, and so has a kernel of its own.
    if (split.train.empty() || contains(options.kernel, KernelOp::learned)) return afresh;
    CentredTargets targets({{}, gather(set.data.targets, split.train), weights}, options);
    // A split with one class, or with no mean, is left to the checks of a whole fit.
    if (targets.classes.size() == 1 || !std::isfinite(targets.means[0])) return afresh;
    if (split.train.size() + split.test.size() > most_rows_to_factorise ||
        !set.gram->traits().can_cache_rows()) {
      return std::bind_front(&LargeRidgeSplit::fit, std::make_shared<LargeRidgeSplit>(
                                                        set, std::move(split), weights,
                                                        std::move(targets), options, runtime));
    }
    auto system = std::make_shared<SplitSystem>(*set.gram, split, weights, targets.values, runtime);
    return [&runtime, afresh = std::move(afresh), targets = std::move(targets),
            system = std::move(system)](const Options& candidate) -> HeldOut {
      std::optional<Matrix> scores = system->test_values(1 / candidate.c, runtime);
      if (!scores) return afresh(candidate);
      for (std::size_t k = 0; k < scores->values.size(); ++k)
        scores->values[k] += targets.means[k % scores->columns];
      return targets.held_out(std::move(*scores));
    };
  }
};

constexpr RidgeLearner the_ridge_learner;

}  // namespace

const Learner& ridge_learner() { return the_ridge_learner; }

}  // namespace gramian
