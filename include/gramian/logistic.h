#ifndef GRAMIAN_LOGISTIC_H
#define GRAMIAN_LOGISTIC_H

#include <cstdint>
#include <filesystem>
#include <map>
#include <vector>

#include "gramian/expansion.h"
#include "gramian/model.h"

namespace gramian {

struct LogisticOptions {
  Kernel kernel = Kernel::rbf();
  double c = 1;  ///< The weight of the log loss against the penalty. It must be finite.
  /// From label to a factor on the weights of that class's rows.
  std::map<double, double> class_weights = {};
  /// Training stops when the duality gap is at most this share of the objective.
  double tolerance = 1e-8;
  std::int64_t max_iterations = 100;  ///< Newton steps.
  Approximation approximate = {};
  std::uint64_t seed = 0;  ///< Draws the samples of an approximate fit.
};

struct LogisticModel {
  /// A function for each class, whose softmax gives the probabilities. Two classes have only one,
  /// which is the log odds of the second. The centres of an exact model are the rows of a weight
  /// above zero.
  Expansion decide;
  std::vector<double> classes = {};  ///< Rising.
  std::int64_t iterations = 0;       ///< Newton steps.
  /// The duality gap, as a share of the objective. It is infinite for an approximate model.
  double gap = 0;
  std::vector<Warning> warnings = {};  ///< Raised by training, and not saved.

  /// The most probable class, and the first of them in a tie.
  [[nodiscard]] std::vector<double> predict(const Rows& rows, const Context& context = {}) const;
  /// A column for each class.
  [[nodiscard]] Matrix probabilities(const Rows& rows, const Context& context = {}) const;
  /// Their logarithms, which stay finite where a probability rounds to zero.
  [[nodiscard]] Matrix log_probabilities(const Rows& rows, const Context& context = {}) const;
};

/// Minimises |f|² / 2 + C Σ weight · log loss, with intercepts that are not penalised. The result
/// depends on the memory budget to within the tolerance. Throws InputError, also unless two classes
/// have a weight above zero.
LogisticModel train_logistic(const Dataset& data, const LogisticOptions& options,
                             const Context& context = {});

/// As save_model and load_model in model_file.h.
void save_model(const LogisticModel& model, const std::filesystem::path& path);
LogisticModel load_logistic_model(const std::filesystem::path& path);

}  // namespace gramian

#endif
