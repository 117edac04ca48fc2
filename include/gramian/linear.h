#ifndef GRAMIAN_LINEAR_H
#define GRAMIAN_LINEAR_H

#include <cstdint>
#include <filesystem>
#include <map>
#include <vector>

#include "gramian/context.h"
#include "gramian/data.h"
#include "gramian/model.h"

namespace gramian {

/// The first three are for classes, and the last two for regression.
enum class LinearLoss {
  hinge,           ///< max(0, 1 - y f(x)), for each class against the rest.
  squared_hinge,   ///< The square of that.
  crammer_singer,  ///< The hinge on a class's lead over its best rival, for all classes at once.
  epsilon_insensitive,         ///< max(0, |y - f(x)| - ε).
  squared_epsilon_insensitive  ///< The square of that.
};

enum class LinearPenalty {
  l2,  ///< |w|² / 2.
  l1   ///< Σ|w|, which sets many weights to zero. It requires the squared hinge.
};

struct LinearOptions {
  LinearLoss loss = LinearLoss::squared_hinge;
  LinearPenalty penalty = LinearPenalty::l2;
  double c = 1;
  double epsilon = 0;
  /// The intercept is learnt and penalised as the weight of one more feature, which has this value
  /// in every row. With 0 there is no intercept.
  double intercept_scaling = 1;
  /// From label to a factor on C. With more than two classes against the rest, a class's factor
  /// counts only in its own function.
  std::map<double, double> class_weights = {};
  double tolerance = 1e-4;             ///< The largest duality gap, as a share of the objective.
  std::int64_t max_iterations = 1000;  ///< For each function.
  std::uint64_t seed = 0;              ///< For the order in which rows are visited.
};

/// The functions f(x) = weights · x + intercept. There is one for each class. Two classes have only
/// one, which is positive for the second, and so has regression.
struct LinearModel {
  Matrix weights = {};  ///< A row for each function, and a column for each feature.
  std::vector<double> intercepts = {};
  std::vector<double> classes = {};  ///< Rising. Empty for regression.
  std::int64_t iterations = 0;       ///< The most that any function took.
  /// No function's objective is above its optimum by more than this share of that objective.
  double duality_gap = 0;
  std::vector<Warning> warnings = {};  ///< Raised by training, and not saved.

  /// A column for each function. Sparse rows may have more or fewer columns than the weights.
  /// Throws InputError if the rows do not suit the model, or if a value overflows.
  [[nodiscard]] Matrix decision_values(const Rows& rows, const Context& context = {}) const;

  /// The regression value, or the class of the largest function, and the first of them in a tie.
  [[nodiscard]] std::vector<double> predict(const Rows& rows, const Context& context = {}) const;
};

/// Minimises penalty(w) + C Σ weight · loss on the CPU. The model has a convergence warning unless
/// its duality gap is within the tolerance. Throws InputError.
LinearModel train_linear(const Dataset& data, const LinearOptions& options,
                         const Context& context = {});

/// As save_model and load_model in model_file.h.
void save_model(const LinearModel& model, const std::filesystem::path& path);
LinearModel load_linear_model(const std::filesystem::path& path);

}  // namespace gramian

#endif
