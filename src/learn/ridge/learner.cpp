#include "learn/learner.h"

#include <cmath>
#include <memory>
#include <utility>

#include "data/arrays.h"
#include "evaluate/metrics.h"
#include "kernel/kernel_node.h"
#include "learn/ridge/split_system.h"
#include "model/votes.h"

namespace gramian {
namespace {

/// The SplitSystem of so many rows is within the memory that each fold of a search may take.
constexpr std::size_t most_rows_to_share = 1800;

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

  std::vector<double> classes;
  Matrix values;
  std::vector<double> means;
};

/// Ridge regression with alpha = 1 / C.
class RidgeLearner final : public Learner {
 public:
  [[nodiscard]] LearnerTraits traits() const override {
    return {.name = "ridge", .most_rows = 25000, .most_tuning_rows = 1250};
  }

  [[nodiscard]] bool uses(Parameter parameter, Formulation /*formulation*/) const override {
    return parameter == c_axis;
  }

  [[nodiscard]] Predictor fit(const Dataset& data, const Options& options,
                              const Context& context) const override {
    const CentredTargets targets(data, options);
    RidgeModel model = train_ridge(
        data.rows, targets.values, data.weights,
        {.kernel = options.kernel, .alpha = {1 / options.c}, .tolerance = options.tolerance},
        context);
    const Expansion& centred = model.predict;
    model.predict =
        Expansion(centred.kernel(), centred.centres(), centred.coefficients(), targets.means);
    return {model, targets.classes, {}, model.warnings};
  }

  [[nodiscard]] SplitFitter split_fitter(const TrainingSet& set, Split split,
                                         const Options& options, Rigour rigour,
                                         const Runtime& runtime) const override {
    SplitFitter afresh = Learner::split_fitter(set, split, options, rigour, runtime);
    const std::vector<double> weights =
        set.data.weights.empty() ? set.data.weights : gather(set.data.weights, split.train);
    // A fit learns its ? weights from the centred targets, and so has a kernel of its own.
    if (split.train.size() + split.test.size() > most_rows_to_share || split.train.empty() ||
        contains(options.kernel, KernelOp::learned) || !set.gram->traits().can_cache_rows()) {
      return afresh;
    }
    CentredTargets targets({{}, gather(set.data.targets, split.train), weights}, options);
    // A split with one class, or with no mean, is left to the checks of a whole fit.
    if (targets.classes.size() == 1 || !std::isfinite(targets.means[0])) return afresh;
    auto system = std::make_shared<SplitSystem>(*set.gram, split, weights, targets.values, runtime);
    return [&runtime, afresh = std::move(afresh), targets = std::move(targets),
            system = std::move(system)](const Options& candidate) -> HeldOut {
      std::optional<Matrix> scores = system->test_values(1 / candidate.c, runtime);
      if (!scores) return afresh(candidate);
      for (std::size_t k = 0; k < scores->values.size(); ++k)
        scores->values[k] += targets.means[k % scores->columns];
      return {{},
              targets.classes.empty() ? scores->values
                                      : gather(targets.classes, leading_classes(*scores)),
              targets.classes,
              std::move(*scores)};
    };
  }
};

constexpr RidgeLearner the_ridge_learner;

}  // namespace

const Learner& ridge_learner() { return the_ridge_learner; }

}  // namespace gramian
