#include "learn/learner.h"

namespace gramian {
namespace {

class PerceptronLearner final : public Learner {
 public:
  [[nodiscard]] LearnerTraits traits() const override {
    return {.name = "perceptron",
            .fits_numbers = false,
            .most_rows = 50000,
            .most_tuning_rows = 3000,
            .approximates = false};
  }

  [[nodiscard]] bool uses(Parameter /*parameter*/, Formulation /*formulation*/) const override {
    return false;
  }

  [[nodiscard]] Predictor fit(const Dataset& data, const Options& options,
                              const Context& context) const override {
    const PerceptronModel model = train_perceptron(
        data, {.kernel = options.kernel, .epochs = 10, .seed = options.seed}, context);
    return {model, model.classes, {}, model.warnings};
  }
};

constexpr PerceptronLearner the_perceptron_learner;

}  // namespace

const Learner& perceptron_learner() { return the_perceptron_learner; }

}  // namespace gramian
